"""One window for a data folder. A later launch leaves a request there for the first to take."""

import os
import time
from pathlib import Path

from PySide6.QtCore import QFileSystemWatcher, QLockFile, QObject, Signal

_HAND_OVER_SECONDS = 15
_LOOK_MILLISECONDS = 50


class SingleWindow(QObject):
    launched = Signal(object)
    """Treadle was launched again, with this folder or with None."""

    def __init__(self, home: Path, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._home = home
        self._answering = False
        self._requests = home / "launches"
        self._lock = QLockFile(str(home / "window.lock"))
        # Stale only once its process has gone, however old it is.
        self._lock.setStaleLockTime(0)

    def claim(self, folder: Path | None) -> bool:
        """Become the window, or pass `folder` to the one there is and return False.

        Raises `TimeoutError` when that window does not answer.
        """
        self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._requests.mkdir(mode=0o700, exist_ok=True)
        if not self._lock.tryLock(0) and self._hand_over(folder):
            return False
        watcher = QFileSystemWatcher([str(self._requests)], self)
        watcher.directoryChanged.connect(self._take_requests)
        return True

    def start_answering(self) -> None:
        self._answering = True
        self._take_requests()

    def stop_answering(self) -> None:
        """A launch from now on waits for `release`, and then becomes the window."""
        self._answering = False

    def release(self) -> None:
        self._lock.unlock()

    def _take_requests(self) -> None:
        if not self._answering:
            return
        for request in self._requests.glob("*.request"):
            folder = os.fsdecode(request.read_bytes())
            request.unlink(missing_ok=True)
            self.launched.emit(Path(folder) if folder else None)

    def _hand_over(self, folder: Path | None) -> bool:
        """False when the first window ended meanwhile, and this one now holds the lock."""
        unfinished = self._requests / os.urandom(16).hex()
        unfinished.write_bytes(os.fsencode(folder or ""))
        request = unfinished.rename(unfinished.with_suffix(".request"))
        deadline = time.monotonic() + _HAND_OVER_SECONDS
        try:
            while request.exists():
                if self._lock.tryLock(_LOOK_MILLISECONDS):
                    return False
                if time.monotonic() > deadline:
                    raise TimeoutError
            return True
        finally:
            request.unlink(missing_ok=True)
