"""Work on whole folders. These functions block."""

import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path

_BLOCK_BYTES = 512


def remove_path(path: Path) -> None:
    """A link is removed, and never followed."""
    if path.is_symlink() or not path.is_dir():
        with suppress(FileNotFoundError, NotADirectoryError):
            path.unlink()
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        _make_writable(path)
        shutil.rmtree(path)


def _make_writable(folder: Path) -> None:
    """Package caches keep their folders read-only."""
    folder.chmod(stat.S_IRWXU)
    for parent, folders, _ in os.walk(folder):
        for inner in (Path(parent, name) for name in folders):
            if not inner.is_symlink():
                inner.chmod(stat.S_IRWXU)


def is_behind_link(root: Path, name: str) -> bool:
    return any((root / parent).is_symlink() for parent in Path(name).parents[:-1])


def size_on_disk(root: Path) -> int:
    size = 0
    for parent, _, files in os.walk(root):
        for name in files:
            with suppress(OSError):
                size += Path(parent, name).lstat().st_blocks * _BLOCK_BYTES
    return size
