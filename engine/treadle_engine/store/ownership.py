"""One engine owns a data folder, by a file lock that dies with its process."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from treadle_engine.contracts.errors import Code, TreadleError


@contextmanager
def owning(lock_file: Path) -> Iterator[None]:
    home = lock_file.parent
    with ExitStack() as held:
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            home.chmod(0o700)
            lock = os.open(lock_file, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
            held.callback(os.close, lock)
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # A child between its fork and its exec would hold the lock past the close.
            held.callback(fcntl.flock, lock, fcntl.LOCK_UN)
        except BlockingIOError:
            message = f"An engine is already running for {home}. `treadle shutdown` stops it."
            raise TreadleError(Code.ENGINE_RUNNING, message) from None
        except OSError as error:
            message = f"The data folder {home} cannot be used: {error.strerror}."
            raise TreadleError(Code.STORE_FAILED, message) from error
        yield
