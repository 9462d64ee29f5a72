"""What a workspace's index holds. Asking git takes a process, so the last answer is remembered."""

import asyncio
import os
import struct
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from treadle_engine.host.workspaces.git import Git, GitError, Output
from treadle_engine.host.workspaces.snapshot_store import SKIPPED_MODE

_REMEMBERED_WORKSPACES = 32
# An index begins with a signature, a version and the number of its entries.
_HEADER = struct.Struct(">4sII")


class DamagedIndexError(GitError):
    """The index cannot be read, or names objects that are gone."""


@dataclass(frozen=True)
class Indexed:
    """What the workspace's last snapshot holds."""

    files: set[bytes] = field(default_factory=set)
    skipped: set[bytes] = field(default_factory=set)
    tree: str | None = None
    """Where it is known."""


class _Stamp(NamedTuple):
    inode: int
    changed_at: int
    entries: int


class _Remembered(NamedTuple):
    stamp: _Stamp
    # Joined, they take a third of the memory.
    files: bytes
    skipped: set[bytes]
    tree: str


class IndexMemory:
    def __init__(self) -> None:
        self._known: dict[Path, _Remembered] = {}

    def recall(self, index: Path) -> Indexed | None:
        """None where git has to be asked. This blocks."""
        stamp, known = _stamp_of(index), self._known.get(index)
        if stamp is None:
            return Indexed()
        if known is None or known.stamp != stamp:
            return None
        return Indexed(set(known.files.split(b"\0")) - {b""}, known.skipped, known.tree)

    def remember(self, index: Path, files: set[bytes], skipped: set[bytes], tree: str) -> None:
        """This blocks."""
        self._known.pop(index, None)
        stamp = _stamp_of(index)
        # Git passes over a file that went while it was at work, and then the count is short.
        if stamp and stamp.entries == len(files) + len(skipped):
            self._known[index] = _Remembered(stamp, b"\0".join(files), skipped, tree)
        for oldest in list(self._known)[:-_REMEMBERED_WORKSPACES]:
            self._known.pop(oldest, None)


def _stamp_of(index: Path) -> _Stamp | None:
    try:
        with index.open("rb") as file:
            status = os.fstat(file.fileno())
            *_, entries = _HEADER.unpack(file.read(_HEADER.size).ljust(_HEADER.size))
    except FileNotFoundError:
        return None
    return _Stamp(status.st_ino, status.st_ctime_ns, entries)


async def use_index(git: Git, *arguments: str) -> Output:
    try:
        return await git.run(*arguments)
    except GitError as error:
        raise DamagedIndexError(error.reason) from error


async def read_entries(git: Git) -> Indexed:
    entries = await use_index(git, "ls-files", "-z", "--stage")

    def parse() -> Indexed:
        indexed = Indexed()
        for entry in entries.records():
            kind = indexed.skipped if entry.startswith(SKIPPED_MODE) else indexed.files
            kind.add(entry.partition(b"\t")[2])
        return indexed

    return await asyncio.to_thread(parse)


async def read_stale(git: Git) -> set[bytes]:
    """The files that no longer look as they did."""
    stale = await use_index(git, "diff-files", "-z", "--name-only", "--ignore-submodules=all")
    return set(stale.records())
