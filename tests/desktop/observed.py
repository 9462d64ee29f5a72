"""`treadle` itself, which on SIGUSR1 also prints what it shows. It is only looked at this way."""

import json
import signal
import sys

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QWidget

from treadle.__main__ import main
from treadle.ui.lifetime import Lifetime


def middle(widget, rectangle=None):
    return widget.mapToGlobal((rectangle or widget.rect()).center()).toTuple()


def describe(lifetime):
    from treadle.ui.narrative.documents import plain_text

    frame, bench, tray = lifetime.parent(), lifetime.workbench, lifetime.presence.tray
    labels = [each.text() for each in frame.findChildren(QLabel) if each.isVisible()]
    rows = [plain_text(row.body) for row in bench.page.narrative.visible_rows()]
    buttons = [each for each in frame.findChildren(QAbstractButton) if each.isVisible()]
    return {
        "visible": frame.isVisible(),
        "active": frame.isActiveWindow(),
        "focused": QApplication.focusWindow() is not None,
        "title": frame.windowTitle(),
        "size": frame.size().toTuple(),
        "middle": middle(frame),
        "text": "\n".join(labels + rows),
        "buttons": {each.text(): middle(each) for each in buttons if each.isEnabled()},
        "names": [
            each.accessibleName() for each in frame.findChildren(QWidget) if each.isVisible()
        ],
        "unread": [each.title for each in bench.overview.threads.values() if each.unread],
        "tray": tray.icon and tray.icon.toolTip(),
        "menu": {
            action.text(): middle(tray.menu, tray.menu.actionGeometry(action))
            for action in tray.menu.actions()
            if tray.menu.isVisible()
        },
    }


def report():
    lifetimes = (each.findChild(Lifetime) for each in QApplication.topLevelWidgets())
    lifetime = next(filter(None, lifetimes))
    shown = None
    try:
        shown = lifetime.presence and describe(lifetime)
    finally:
        print(json.dumps(shown), flush=True)


if __name__ == "__main__":
    signal.signal(signal.SIGUSR1, lambda *_: QTimer.singleShot(0, report))
    sys.exit(main())
