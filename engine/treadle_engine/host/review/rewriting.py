"""Changing a workspace's files from one snapshot to another. All of it blocks.

A file is only ever replaced or removed while it holds exactly what the first snapshot has, so every
byte that goes is in that snapshot. Each is swapped in whole, so after a kill it is in one of the
two, and the work can be taken up again.
"""

import hashlib
import os
import stat
from contextlib import suppress
from pathlib import Path

from treadle_engine.host.workspaces import names
from treadle_engine.host.workspaces.objects import (
    EXECUTABLE_MODE,
    FILE_MODE,
    LINK_MODE,
    Difference,
    Entry,
)
from treadle_engine.host.workspaces.snapshot_store import SKIPPED_MODE

_DRAFT = ".treadle-revert-draft"
_UNKNOWN = Entry(b"", b"")


class Files:
    def __init__(self, workspace: Path, differences: list[Difference]) -> None:
        self._workspace = workspace
        self._differences = differences
        self._going = {each.path for each in differences if each.new is None}
        self._needed_folders = {
            folder for each in differences if each.new for folder in names.parents(each.path)
        }

    def survey(self) -> tuple[list[Difference], list[bytes]]:
        """What remains to be done, and what is in the way."""
        remaining, in_the_way = [], []
        for each in self._differences:
            entry = self._entry(each.path)
            if entry == each.new:
                continue
            is_seen = all(side.mode != SKIPPED_MODE for side in (each.old, each.new) if side)
            if is_seen and entry == each.old and self._has_room(each):
                remaining.append(each)
            else:
                in_the_way.append(each.path)
        return remaining, in_the_way

    def clear_drafts(self) -> None:
        for folder in {each.path.rpartition(b"/")[0] for each in self._differences if each.new}:
            draft = (folder + b"/" + _DRAFT.encode()).removeprefix(b"/")
            if self._status(draft):
                self._at(draft).unlink()

    def remove(self, change: Difference) -> bool:
        if self._entry(change.path) != change.old:
            return False
        self._at(change.path).unlink()
        with suppress(OSError):
            for folder in names.parents(change.path):
                if folder not in self._needed_folders:
                    self._at(folder).rmdir()
        return True

    def write(self, change: Difference, content: bytes) -> bool:
        assert change.new
        for folder in reversed(names.parents(change.path)):
            if not (status := self._status(folder)):
                self._at(folder).mkdir()
            elif not stat.S_ISDIR(status.st_mode):
                return False
        target, status = self._at(change.path), self._status(change.path)
        draft = target.with_name(_DRAFT)
        try:
            _make(draft, change.new.mode, content, status)
            if self._entry(change.path) != change.old:
                return False
            if status and stat.S_ISDIR(status.st_mode) and not _remove_if_empty(target):
                return False
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
        return True

    def _at(self, path: bytes) -> Path:
        return self._workspace / os.fsdecode(path)

    def _status(self, path: bytes) -> os.stat_result | None:
        """None for what is absent, also where a link has taken the place of a folder above it."""
        root = bytes(self._workspace) + b"/"
        try:
            for folder in reversed(names.parents(path)):
                if not stat.S_ISDIR(os.lstat(root + folder).st_mode):
                    return None
            return os.lstat(root + path)
        except FileNotFoundError:
            return None

    def _entry(self, path: bytes) -> Entry | None:
        """What a snapshot would hold at this path now."""
        try:
            status = self._status(path)
            if status is None or stat.S_ISDIR(status.st_mode):
                return None
            if stat.S_ISLNK(status.st_mode):
                # A `Path` would tidy the target up, as `./a/` to `a`.
                target = os.readlink(bytes(self._at(path)))  # noqa: PTH115
                return Entry(LINK_MODE, _digest(len(target), target).hexdigest().encode())
            if not stat.S_ISREG(status.st_mode):
                return _UNKNOWN
            with self._at(path).open("rb") as file:
                blob = hashlib.file_digest(file, lambda: _digest(status.st_size)).hexdigest()
        except OSError:
            return _UNKNOWN
        return Entry(EXECUTABLE_MODE if status.st_mode & stat.S_IXUSR else FILE_MODE, blob.encode())

    def _has_room(self, change: Difference) -> bool:
        """Whether its folder can be written, and all that stands in its place is due to go."""
        nearest = self._workspace
        for folder in reversed(names.parents(change.path)):
            if (status := self._status(folder)) is None:
                break
            if not stat.S_ISDIR(status.st_mode):
                return folder in self._going
            nearest = self._at(folder)
        return os.access(nearest, os.W_OK) and self._files_below(change.path) <= self._going

    def _files_below(self, path: bytes) -> set[bytes]:
        status = self._status(path)
        if not (status and stat.S_ISDIR(status.st_mode)):
            return set()
        found = set()
        with os.scandir(bytes(self._at(path))) as children:
            for child in children:
                name = path + b"/" + child.name
                found |= self._files_below(name) if child.is_dir(follow_symlinks=False) else {name}
        return found


def _digest(size: int, content: bytes = b"") -> "hashlib._Hash":
    return hashlib.sha1(b"blob %d\0%b" % (size, content), usedforsecurity=False)


def _make(path: Path, mode: bytes, content: bytes, replaced: os.stat_result | None) -> None:
    if mode == LINK_MODE:
        path.symlink_to(os.fsdecode(content))
        return
    executable = mode == EXECUTABLE_MODE
    permissions = 0o777 if executable else 0o666
    kept = None
    if replaced and stat.S_ISREG(replaced.st_mode):
        permissions = kept = _permissions(stat.S_IMODE(replaced.st_mode), executable)
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, permissions)) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    if kept is not None:
        path.chmod(kept)


def _permissions(present: int, executable: bool) -> int:
    """A snapshot knows only the executable bit, so a private file stays private."""
    if executable == bool(present & stat.S_IXUSR):
        return present
    return present | (present & 0o444) >> 2 if executable else present & ~0o111


def _remove_if_empty(folder: Path) -> bool:
    try:
        for below, _, _ in os.walk(folder, topdown=False):
            Path(below).rmdir()
    except OSError:
        return False
    return True
