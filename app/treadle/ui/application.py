"""The window's process: its display, signals, garbage collection and event loop."""

import asyncio
import gc
import logging
import os
import signal
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

import qasync  # type: ignore[import-untyped]
from PySide6.QtCore import (
    QMessageLogContext,
    QSocketNotifier,
    QTimer,
    QtMsgType,
    qInstallMessageHandler,
)
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from treadle.installation import DESKTOP_NAME
from treadle.ui.desktop.geometry import remember_geometry
from treadle.ui.desktop.icons import icon_path
from treadle.ui.frame import Frame
from treadle.ui.lifetime import Lifetime
from treadle.ui.single_window import SingleWindow
from treadle.ui.theme import theme
from treadle_engine.client.data_folder import default_home

log = logging.getLogger(__name__)

LOG_FILE = "window.log"
_COLLECT_MILLISECONDS = 1000
_NO_DISPLAY = (
    "Treadle cannot open its window, because it found no display that it can use. "
    "Start it from a desktop, or see `treadle --help` for the commands that need none."
)


def run_window(folder: Path | None) -> int:
    """Show the window until the user quits, and return the exit status."""
    home = default_home()
    folder = folder.absolute() if folder else None
    app = _create_application()
    single = SingleWindow(home, app)
    try:
        if not single.claim(folder):
            return 0
        _log_to(home / LOG_FILE)
    except TimeoutError:
        print("Treadle is already open, but its window does not answer.", file=sys.stderr)
        return 1
    except OSError as error:
        # The engine meets the same fault, and the window then shows its refusal.
        log.info("The data folder cannot be used: %s", error)

    _collect_garbage_on_this_thread(app)
    theme()
    frame = Frame()
    remember_geometry(frame, "main")
    frame.show()
    _show_faults_in(frame)
    lifetime = Lifetime(frame, home)
    lifetime.ending.connect(single.stop_answering)
    single.launched.connect(lifetime.open_folder)
    lifetime.open_folder(folder)
    single.take_requests()
    with _on_ending_signals(lifetime.quit), qasync.QEventLoop(app) as loop:
        asyncio.set_event_loop(loop)
        status: int = loop.run_until_complete(lifetime.run())
    single.release()
    return status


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
    app.setWindowIcon(QIcon(icon_path()))
    # Otherwise the event loop would stop before the drafts are saved and the engine has ended.
    app.setQuitOnLastWindowClosed(False)
    return app


def _log_to(path: Path) -> None:
    handler = RotatingFileHandler(path, maxBytes=2**20, backupCount=1, encoding="utf-8", delay=True)
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    for name in ("treadle", "qasync"):
        logging.getLogger(name).addHandler(handler)


def _show_faults_in(frame: Frame) -> None:
    def show(kind: type[BaseException], error: BaseException, _: TracebackType | None) -> None:
        log.error("Unexpected failure in the window", exc_info=error)
        frame.banner.say(f"Treadle could not finish that because of a fault of its own: {error}")

    sys.excepthook = show


def _collect_garbage_on_this_thread(app: QApplication) -> None:
    """A collection that began on the engine's thread would destroy Qt objects there, and crash."""

    def collect() -> None:
        allocations, young_collections, middle_collections = gc.get_count()
        if allocations > 700:
            gc.collect(2 if middle_collections > 5 else 1 if young_collections > 5 else 0)

    gc.disable()
    timer = QTimer(app, interval=_COLLECT_MILLISECONDS)
    timer.timeout.connect(collect)
    timer.start()


@contextmanager
def _on_ending_signals(end: Callable[[], None]) -> Iterator[None]:
    """Python handles a signal only when it next runs, so a socket wakes Qt's loop for it."""
    reader, writer = socket.socketpair()
    with reader, writer:
        writer.setblocking(False)
        notifier = QSocketNotifier(reader.fileno(), QSocketNotifier.Type.Read)
        notifier.activated.connect(lambda: reader.recv(64))
        signal.set_wakeup_fd(writer.fileno())
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: QTimer.singleShot(0, end))
        try:
            yield
        finally:
            signal.set_wakeup_fd(-1)
            notifier.setEnabled(False)
