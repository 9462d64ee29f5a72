"""The window's process up to its first paint. It imports as little as it can."""

import gc
import os
import sys
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QEventLoop, QMessageLogContext, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from treadle.installation import DESKTOP_NAME
from treadle.ui.desktop.geometry import remember_geometry
from treadle.ui.frame import Frame
from treadle.ui.single_window import SingleWindow
from treadle_engine.client.data_folder import default_home

# A desktop may open the window out of sight, where it never paints.
_PAINT_MILLISECONDS = 250
_NO_DISPLAY = (
    "Treadle cannot open its window, because it found no display that it can use. "
    "Start it from a desktop, or see `treadle --help` for the commands that need none."
)


def run_window(folder: Path | None) -> int:
    """Show the window until the user quits, and return the exit status."""
    # From here on, `process.py` collects garbage, on this thread only.
    gc.disable()
    home = default_home()
    folder = folder.absolute() if folder else None
    app = _create_application()
    single = SingleWindow(home, app)
    # The engine meets the same fault of the data folder, and the window then shows its refusal.
    with suppress(OSError):
        try:
            if not single.claim(folder):
                return 0
        except TimeoutError:
            print("Treadle is already open, but its window does not answer.", file=sys.stderr)
            return 1
    frame = Frame()
    remember_geometry(frame, "main")
    _show_and_paint(frame)

    from treadle.ui.process import run_until_quit

    return run_until_quit(app, frame, single, home, folder)


def _show_and_paint(frame: Frame) -> None:
    waiting = QEventLoop()
    frame.painted.connect(waiting.quit)
    QTimer.singleShot(_PAINT_MILLISECONDS, waiting.quit)
    frame.show()
    waiting.exec()


def _create_application() -> QApplication:
    said: list[str] = []

    def leave_instead_of_aborting(kind: QtMsgType, _: QMessageLogContext, message: str) -> None:
        if kind == QtMsgType.QtFatalMsg:
            print(_NO_DISPLAY, *said, sep="\n  Qt says: ", file=sys.stderr, flush=True)
            os._exit(1)
        said.append(message)

    qInstallMessageHandler(leave_instead_of_aborting)
    app = QApplication(["treadle"])
    qInstallMessageHandler(None)
    app.setApplicationName("Treadle")
    app.setDesktopFileName(DESKTOP_NAME)
    # Otherwise the event loop would stop before the drafts are saved and the engine has ended.
    app.setQuitOnLastWindowClosed(False)
    return app
