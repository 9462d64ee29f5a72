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


def unregister(repository: Path, root: Path) -> None:
    """Remove git's entry for the worktree at `root`, from the repository's common directory.

    Git cannot remove one that a kill left half written, and some of those break its other commands.
    """
    for entry in repository.glob("worktrees/*"):
        link = entry / "gitdir"
        target = os.fsdecode(link.read_bytes().rstrip(b"\n")) if link.is_file() else ""
        is_ours = (entry / target).resolve() == root / ".git" if target else entry.name == root.name
        if is_ours:
            # Without its link, git takes no notice of an entry.
            link.unlink(missing_ok=True)
            remove_path(entry)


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
