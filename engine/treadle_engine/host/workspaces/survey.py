"""What is in a workspace now, beside what its last snapshot holds.

Nearly all files are settled: tracked, in the last snapshot, and looking as they did. While the
user's index stays the same, those are only counted, and so cost nothing but git's look at them.
"""

import asyncio
import os
import struct
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from treadle_engine.host.workspaces.git import Git, GitError, Output
from treadle_engine.host.workspaces.listing import Listing, Tracked, list_paths, parse_tracked
from treadle_engine.host.workspaces.snapshot_store import SKIPPED_MODE, SnapshotStore

_REMEMBERED_WORKSPACES = 32
_REMEMBERED_PATHS = 5000
# An index begins with a signature, a version and the number of its entries.
_HEADER = struct.Struct(">4sII")


class DamagedIndexError(GitError):
    """The index cannot be read, or names objects that are gone."""


@dataclass(frozen=True)
class Survey:
    listing: Listing
    tracked: Tracked
    files: set[bytes]
    """Those of the last snapshot."""
    skipped: set[bytes]
    stale: set[bytes]
    """Files that no longer look as they did."""
    settled: int = 0
    """How many files are left out of both `tracked` and `files`."""
    tree: str | None = None
    """Of the last snapshot, where it is known."""


class _Stamp(NamedTuple):
    inode: int
    changed_at: int
    entries: int


class _Remembered(NamedTuple):
    stamp: _Stamp
    staged_digest: int
    own: list[bytes]
    missing: Tracked
    """Tracked, but no files of the snapshot."""
    untracked: set[bytes]
    """Files of the snapshot, but not tracked."""
    skipped: set[bytes]
    tree: str


class Surveyor:
    def __init__(self, store: SnapshotStore) -> None:
        self._store = store
        self._known: dict[Path, _Remembered] = {}

    async def survey(self, user: Git, own: list[bytes]) -> Survey:
        index = self._store.index_of(user.folder)
        git = self._store.git(user.program, user.folder).with_env(GIT_INDEX_FILE=str(index))
        stamp = _stamp_of(index)
        try:
            async with asyncio.TaskGroup() as group:
                looking = group.create_task(_read_stale(git)) if stamp else None
                listed = group.create_task(list_paths(user, self._store.folder))
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        listing, stale = listed.result(), looking.result() if looking else set()
        known = self._known.get(user.folder)
        if (
            known
            and (known.stamp, known.staged_digest, known.own) == (stamp, hash(listing.staged), own)
            and not listing.unreadable_folders
        ):
            return _without_settled(known, listing, stale)
        entries = (await use_index(git, "ls-files", "-z", "--stage")).records() if stamp else []
        return await asyncio.to_thread(_in_full, user.folder, listing, entries, stale)

    def remember(self, workspace: Path, own: list[bytes], after: Survey) -> None:
        """`after` has the files, the skipped paths and the tree of the snapshot just kept."""
        self._known.pop(workspace, None)
        stamp, tracked = _stamp_of(self._store.index_of(workspace)), after.tracked
        # Git passes over a file that went while it was at work, and then the count is short.
        expected = after.settled + len(after.files) + len(after.skipped)
        if not (stamp and after.tree) or stamp.entries != expected or tracked.is_sparse:
            return
        missing = replace(tracked, paths=tracked.paths - after.files)
        untracked = after.files - tracked.paths
        if len(missing.paths) + len(untracked) + len(after.skipped) > _REMEMBERED_PATHS:
            return
        self._known[workspace] = _Remembered(
            stamp, hash(after.listing.staged), own, missing, untracked, after.skipped, after.tree
        )
        for oldest in list(self._known)[:-_REMEMBERED_WORKSPACES]:
            self._known.pop(oldest, None)


async def use_index(git: Git, *arguments: str) -> Output:
    try:
        return await git.run(*arguments)
    except GitError as error:
        raise DamagedIndexError(error.reason) from error


async def _read_stale(git: Git) -> set[bytes]:
    stale = await use_index(git, "diff-files", "-z", "--name-only", "--ignore-submodules=all")
    return set(stale.records())


def _without_settled(known: _Remembered, listing: Listing, stale: set[bytes]) -> Survey:
    # To git, a file has always changed from the mark that it was skipped.
    stale = stale - known.skipped
    tracked = replace(known.missing, paths=known.missing.paths | (stale - known.untracked))
    files = known.untracked | stale
    settled = known.stamp.entries - len(known.skipped) - len(files)
    return Survey(listing, tracked, files, known.skipped, stale, settled, known.tree)


def _in_full(workspace: Path, listing: Listing, entries: list[bytes], stale: set[bytes]) -> Survey:
    survey = Survey(listing, parse_tracked(listing, workspace), set(), set(), stale)
    for entry in entries:
        kind = survey.skipped if entry.startswith(SKIPPED_MODE) else survey.files
        kind.add(entry.partition(b"\t")[2])
    return survey


def _stamp_of(index: Path) -> _Stamp | None:
    try:
        with index.open("rb") as file:
            status = os.fstat(file.fileno())
            *_, entries = _HEADER.unpack(file.read(_HEADER.size).ljust(_HEADER.size))
    except FileNotFoundError:
        return None
    return _Stamp(status.st_ino, status.st_ctime_ns, entries)
