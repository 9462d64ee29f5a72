"""`treadle` itself, which prints its modules once the open thread has been read, and quits."""

import json
import sys

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QMainWindow

from treadle.__main__ import main


def look(frame):
    lifetime = sys.modules.get("treadle.ui.lifetime")
    lifetime = lifetime and frame.findChild(lifetime.Lifetime)
    page = lifetime and lifetime.workbench and lifetime.workbench.page
    if page and page.dock and page.dock.watch.preflight and page.narrative.visible_rows():
        print(json.dumps(list(sys.modules)), flush=True)
        lifetime.quit()
    else:
        QTimer.singleShot(20, lambda: look(frame))


def show_and_look(frame):
    del QMainWindow.show
    frame.show()
    QTimer.singleShot(0, lambda: look(frame))


if __name__ == "__main__":
    QMainWindow.show = show_and_look
    sys.exit(main())
