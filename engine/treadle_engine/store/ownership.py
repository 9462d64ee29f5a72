"""One engine owns a data folder, by a file lock that dies with its process."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from treadle_engine.contracts.errors import Code, TreadleError


@contextmanager
def owning(lock_file: Path) -> Iterator[None]:
    home, lock = lock_file.parent, filelock.FileLock(lock_file, mode=0o600)
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        home.chmod(0o700)
        lock.acquire(blocking=False)
    except filelock.Timeout:
        message = f"An engine is already running for {home}. `treadle shutdown` stops it."
        raise TreadleError(Code.ENGINE_RUNNING, message) from None
    except OSError as error:
        message = f"The data folder {home} cannot be used: {error.strerror}."
        raise TreadleError(Code.STORE_FAILED, message) from error
    try:
        yield
    finally:
        lock.release()
