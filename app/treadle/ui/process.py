"""The window's process once it has painted: its log, signals, garbage collection and event loop."""

import asyncio
import gc
import logging
import signal
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

import qasync  # type: ignore[import-untyped]
from PySide6.QtCore import QSocketNotifier, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from treadle.ui.desktop.icons import icon_path
from treadle.ui.frame import Frame
from treadle.ui.lifetime import Lifetime
from treadle.ui.single_window import SingleWindow
from treadle.ui.theme import theme

log = logging.getLogger(__name__)

LOG_FILE = "window.log"
_COLLECT_MILLISECONDS = 1000
# A frame asks for the GIL several times, and a busy engine would keep it for 5 ms each time.
_GIL_TURN_SECONDS = 0.001


def run_until_quit(
    app: QApplication, frame: Frame, single: SingleWindow, home: Path, folder: Path | None
) -> int:
    sys.setswitchinterval(_GIL_TURN_SECONDS)
    _log_to(home / LOG_FILE)
    app.setWindowIcon(QIcon(icon_path()))
    theme()
    _show_faults_in(frame)
    lifetime = Lifetime(frame, home)
    lifetime.loaded.connect(_garbage_collector(app).start)
    lifetime.ending.connect(single.stop_answering)
    single.launched.connect(lifetime.open_folder)
    lifetime.open_folder(folder)
    single.start_answering()
    with _on_ending_signals(lifetime.quit), qasync.QEventLoop(app) as loop:
        asyncio.set_event_loop(loop)
        status: int = loop.run_until_complete(lifetime.run())
    single.release()
    return status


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


def _garbage_collector(app: QApplication) -> QTimer:
    """A collection that began on the engine's thread would destroy Qt objects there, and crash."""

    def collect() -> None:
        allocations, young_collections, middle_collections = gc.get_count()
        if allocations > 700:
            gc.collect(2 if middle_collections > 5 else 1 if young_collections > 5 else 0)

    timer = QTimer(app, interval=_COLLECT_MILLISECONDS)
    timer.timeout.connect(collect)
    return timer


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
