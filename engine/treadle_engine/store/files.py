"""Files that are either whole or absent, whenever the process dies."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from treadle_engine.contracts.errors import Code, TreadleError


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """Yield an empty private file to fill. It takes `path`'s place once it is on the disk."""
    partial = path.with_name(f".{path.name}.partial")
    partial.unlink(missing_ok=True)
    partial.touch(mode=0o600)
    try:
        yield partial
        sync(partial)
        partial.replace(path)
        sync(path.parent)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def writing_for_user(name: str, *, overwrite: bool) -> Iterator[Path]:
    """The same for a file that the user named, with refusals that say what is wrong."""
    path = Path(name)
    if not path.is_absolute():
        raise TreadleError(Code.INVALID, f"“{path}” is not an absolute path.")
    try:
        if path.exists() and not overwrite:
            raise TreadleError(
                Code.CONFLICT, f"{path} exists. Name a new file, or ask to overwrite it."
            )
        if path.exists() and not path.is_file():
            raise TreadleError(Code.INVALID, f"{path} is not a plain file. Name another.")
        with writing(path.resolve()) as partial:
            yield partial
    except OSError as error:
        message = f"{path} could not be written: {error.strerror}."
        raise TreadleError(Code.INVALID, message) from error


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
