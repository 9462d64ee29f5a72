"""Bring a workspace's index up to date with its files, and write the tree."""

import asyncio
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from treadle_engine.contracts import limits
from treadle_engine.contracts.evidence import Skipped
from treadle_engine.contracts.host import Snapshot
from treadle_engine.host.workspaces import names
from treadle_engine.host.workspaces.git import Git, GitError, Output
from treadle_engine.host.workspaces.listing import list_paths
from treadle_engine.host.workspaces.plan import UNREADABLE, Indexed, Plan, make_plan
from treadle_engine.host.workspaces.snapshot_store import SKIPPED_MODE, SnapshotStore

# The index is saved after each batch, so a snapshot that runs out of time helps the next one.
_BATCH_FILES = 5000
_BATCH_BYTES = 128 * 1024 * 1024
# From this many files on, one pack is quicker and smaller than a file for each object.
_PACK_FILES = 200
_SKIPPED_ENTRY = SKIPPED_MODE + b" " + b"1" * 40
_DROPPED_ENTRY = b"0 " + b"0" * 40


class _DamagedIndexError(GitError):
    """The index cannot be read, or names objects that are gone."""


async def take_snapshot(store: SnapshotStore, user: Git, own: list[bytes]) -> Snapshot:
    """Of the folder that `user` runs in, less Treadle's `own` folders there."""
    try:
        return await _take(store, user, own)
    except _DamagedIndexError:
        # The index is only a cache.
        await asyncio.to_thread(store.forget_index, user.folder)
    return await _take(store, user, own)


async def _take(store: SnapshotStore, user: Git, own: list[bytes]) -> Snapshot:
    workspace = user.folder
    draft = await asyncio.to_thread(store.draft_index, workspace)
    git = store.git(user.program, workspace).with_env(GIT_INDEX_FILE=str(draft))
    try:
        plan, indexed = await _survey(store, user, git, own)
        await _set_entries(git, dropped=plan.drop, skipped=plan.skip - indexed.skipped)
        # Git would not put a file in the place of its own mark.
        await _set_entries(git, dropped=indexed.skipped & plan.read.keys())
        for batch in await asyncio.to_thread(lambda: list(_batches(plan))):
            await _read_files(git, batch, plan)
        tree = (await _use_index(git, "write-tree")).line().decode()
        await asyncio.to_thread(store.keep_tree, tree)
    finally:
        await asyncio.to_thread(store.keep_index, workspace, draft)
    return Snapshot(tree=tree, skipped=await asyncio.to_thread(_report, plan))


async def _survey(
    store: SnapshotStore, user: Git, git: Git, own: list[bytes]
) -> tuple[Plan, Indexed]:
    try:
        async with asyncio.TaskGroup() as group:
            listing = group.create_task(list_paths(user, store.folder))
            indexed = group.create_task(_read_index(git))
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    plan = await asyncio.to_thread(make_plan, user.folder, listing.result(), indexed.result(), own)
    return plan, indexed.result()


async def _use_index(git: Git, *arguments: str) -> Output:
    try:
        return await git.run(*arguments)
    except GitError as error:
        raise _DamagedIndexError(error.reason) from error


async def _read_index(git: Git) -> Indexed:
    entries = await _use_index(git, "ls-files", "-z", "--stage")
    stale = await _use_index(git, "diff-files", "-z", "--name-only", "--ignore-submodules=all")

    def parse() -> Indexed:
        indexed = Indexed(files=set(), skipped=set(), stale=set(stale.records()))
        for entry in entries.records():
            kind = indexed.skipped if entry.startswith(SKIPPED_MODE) else indexed.files
            kind.add(entry.partition(b"\t")[2])
        return indexed

    return await asyncio.to_thread(parse)


async def _set_entries(
    git: Git, dropped: Iterable[bytes] = (), skipped: Iterable[bytes] = ()
) -> None:
    entries = [b"%b\t%b\0" % (_DROPPED_ENTRY, path) for path in dropped]
    entries += [b"%b\t%b\0" % (_SKIPPED_ENTRY, path) for path in skipped]
    if entries:
        await git.run("update-index", "-z", "--index-info", feed=b"".join(entries))


def _batches(plan: Plan) -> Iterator[list[bytes]]:
    batch: list[bytes] = []
    size = 0
    for path in sorted(plan.read):
        batch.append(path)
        size += plan.read[path]
        if len(batch) >= _BATCH_FILES or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


async def _read_files(git: Git, paths: list[bytes], plan: Plan) -> None:
    """One file that changes under git's hands fails the whole call, so halve until it is found."""
    packing = ["-c", "core.bigFileThreshold=1"] if len(paths) >= _PACK_FILES else []
    update = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"]
    try:
        await git.run(*packing, *update, feed=b"\0".join(paths) + b"\0")
    except GitError:
        # A git that crashed has left its lock, and nobody else uses this draft.
        await asyncio.to_thread(Path(git.env["GIT_INDEX_FILE"] + ".lock").unlink, missing_ok=True)
        if half := len(paths) // 2:
            await _read_files(git, paths[:half], plan)
            await _read_files(git, paths[half:], plan)
        elif await asyncio.to_thread(os.path.lexists, git.folder / os.fsdecode(paths[0])):
            plan.leave_out(paths[0], UNREADABLE)
            await _set_entries(git, skipped=paths)
        else:
            await _set_entries(git, dropped=paths)


def _report(plan: Plan) -> list[Skipped]:
    """Nearest the top first, so that a crowd deep down does not push the others off the list."""
    paths = sorted(plan.reasons, key=lambda path: (path.count(b"/"), path))
    listed = paths[: limits.SNAPSHOT_SKIPPED_LISTED]
    skipped = [Skipped(path=names.to_text(path), reason=plan.reasons[path]) for path in listed]
    if more := len(paths) - len(listed):
        skipped.append(Skipped(path="…", reason=f"{more:,} more paths were skipped."))
    return skipped
