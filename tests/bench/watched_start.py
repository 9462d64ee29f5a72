"""`treadle` itself, which also reports its first paint, and then when it is usable.

Usable is when the sidebar lists threads, the narrative has rows on screen, and a key that was
sent to whatever has the focus is in the composer.
"""

import json
import sys
import time

# PySide builds a class when it is first named, so those that are needed later are named later.
from PySide6 import QtCore, QtGui
from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QApplication, QMainWindow

from treadle.__main__ import main


def report(**facts):
    print(json.dumps({"at": time.monotonic(), "cpu": time.process_time(), **facts}), flush=True)


def press(key, text=""):
    event = QtGui.QKeyEvent(QEvent.Type.KeyPress, key, QtCore.Qt.KeyboardModifier.NoModifier, text)
    QApplication.sendEvent(QApplication.focusWidget(), event)


class Watcher(QObject):
    def __init__(self, frame):
        super().__init__(frame)
        self.frame = frame
        self.looks = QTimer(self, interval=5)
        self.looks.timeout.connect(self.look)
        frame.installEventFilter(self)

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint:
            self.frame.removeEventFilter(self)
            report()
            QApplication.instance().focusChanged.connect(self.start_looking)
        return False

    def start_looking(self, _, focused):
        if focused and (focused.inherits("QPlainTextEdit") or focused.inherits("QTextEdit")):
            QApplication.instance().focusChanged.disconnect(self.start_looking)
            self.looks.start()

    def look(self):
        from treadle.ui.workbench import Workbench

        bench = self.frame.findChild(Workbench)
        listed = [row for row in bench.sidebar.threads.rows.rows if row.thread]
        shown = bench.page.narrative.isVisible() and bench.page.narrative.visible_rows()
        if not (listed and shown):
            return
        self.looks.stop()
        press(QtCore.Qt.Key.Key_X, "x")
        # Whatever has changed and is not yet on screen is painted now.
        QApplication.sendPostedEvents()
        report(
            threads=len(bench.overview.threads),
            listed=len(listed),
            open=bench.desk.thread_id,
            rows=len(shown),
            typed=bench.page.composer.draft.text,
        )
        press(QtCore.Qt.Key.Key_Backspace)


def show_and_watch(frame):
    del QMainWindow.show
    Watcher(frame)
    frame.show()


if __name__ == "__main__":
    QMainWindow.show = show_and_watch
    sys.exit(main())
