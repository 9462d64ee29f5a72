"""Write the tree of a workspace's files, and bring its index up to date with them."""

import asyncio
import heapq
import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from treadle_engine.contracts import limits
from treadle_engine.contracts.evidence import Skipped
from treadle_engine.contracts.host import Snapshot
from treadle_engine.host.workspaces import names
from treadle_engine.host.workspaces.amending import amend
from treadle_engine.host.workspaces.git import Git, GitError, listed
from treadle_engine.host.workspaces.plan import UNREADABLE, Plan, make_plan
from treadle_engine.host.workspaces.snapshot_store import SKIPPED_MODE, SnapshotStore
from treadle_engine.host.workspaces.survey import DamagedIndexError, Survey, Surveyor, use_index

log = logging.getLogger(__name__)

# The index is saved after each batch, so a snapshot that runs out of time helps the next one.
_BATCH_FILES = 5000
_BATCH_BYTES = 128 * 1024 * 1024
# From this many files on, one pack is quicker and smaller than a file for each object.
_PACK_FILES = 200
_CLOSING_SECONDS = 1
_SKIPPED_ENTRY = SKIPPED_MODE + b" " + b"1" * 40
_DROPPED_ENTRY = b"0 " + b"0" * 40


class Snapshotter:
    """Takes one snapshot of a workspace at a time. The caller sees to that."""

    def __init__(self, store: SnapshotStore) -> None:
        self._store = store
        self._surveyor = Surveyor(store)
        self._catching_up: dict[Path, asyncio.Task[None]] = {}

    async def close(self) -> None:
        if tasks := list(self._catching_up.values()):
            await asyncio.wait(tasks, timeout=_CLOSING_SECONDS)
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    async def take(self, user: Git, own: list[bytes]) -> Snapshot:
        """Of the folder that `user` runs in, less Treadle's `own` folders there."""
        if catching_up := self._catching_up.get(user.folder):
            await asyncio.wait([catching_up])
        try:
            return await self._take(user, own)
        except DamagedIndexError:
            # The index is only a cache.
            await asyncio.to_thread(self._store.forget_index, user.folder)
        return await self._take(user, own)

    async def _take(self, user: Git, own: list[bytes]) -> Snapshot:
        survey = await self._surveyor.survey(user, own)
        plan = await asyncio.to_thread(make_plan, user.folder, survey, own)
        tree = await self._from_last(user, own, plan, survey)
        tree = tree or await self._write(user, own, plan, survey)
        return Snapshot(tree=tree, skipped=_report(plan))

    async def _from_last(
        self, user: Git, own: list[bytes], plan: Plan, survey: Survey
    ) -> str | None:
        """The tree, where the last snapshot's needs little or no change."""
        if not (survey.tree and plan.skip == survey.skipped):
            return None
        if not (plan.read or plan.drop):
            return survey.tree if self._store.has_object(survey.tree) else None
        if tree := await amend(self._store, user.folder, survey.tree, plan):
            catching_up = self._catch_up(user, own, plan, survey)
            self._catching_up[user.folder] = asyncio.create_task(catching_up)
        return tree

    async def _catch_up(self, user: Git, own: list[bytes], plan: Plan, survey: Survey) -> None:
        """Git reads the files again, so the index is true to itself even if they have changed."""
        try:
            async with asyncio.timeout(limits.SNAPSHOT_SECONDS):
                await self._write(user, own, plan, survey)
        except (GitError, OSError) as error:
            # The next snapshot finds the index behind, and meets the fault itself.
            log.info("The index of %s was not brought up to date: %r", user.folder, error)
        finally:
            del self._catching_up[user.folder]

    async def _write(self, user: Git, own: list[bytes], plan: Plan, survey: Survey) -> str:
        store, workspace = self._store, user.folder
        draft = await asyncio.to_thread(store.draft_index, workspace)
        git = store.git(user.program, workspace).with_env(GIT_INDEX_FILE=str(draft))
        try:
            await _carry_out(git, plan, survey)
            tree = (await use_index(git, "write-tree")).line().decode()
        except BaseException:
            await asyncio.to_thread(store.keep_index, workspace, draft)
            raise

        def keep() -> None:
            store.keep_tree(tree)
            store.keep_index(workspace, draft)
            files = survey.files.union(plan.read) - plan.drop - plan.skip
            after = replace(survey, files=files, skipped=plan.skip, tree=tree)
            self._surveyor.remember(workspace, own, after)

        await asyncio.to_thread(keep)
        return tree


async def _carry_out(git: Git, plan: Plan, survey: Survey) -> None:
    # Git would not put a file in the place of its own mark.
    dropped = plan.drop | (survey.skipped & plan.read.keys())
    marked = plan.skip - survey.skipped
    # Each process writes the whole index, so the usual few changes share one.
    if not marked and 0 < len(dropped) + len(plan.read) < _PACK_FILES:
        with suppress(GitError):
            for batch in list(_batches(plan)) or [[]]:
                await _update_index(git, batch, dropped)
                dropped = set()
            return
    await _set_entries(git, dropped, marked)
    for batch in await asyncio.to_thread(lambda: list(_batches(plan))):
        await _read_files(git, batch, plan)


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


async def _update_index(git: Git, paths: list[bytes], dropped: Iterable[bytes] = ()) -> None:
    packing = ["-c", "core.bigFileThreshold=1"] if len(paths) >= _PACK_FILES else []
    # With the "./", no name reads as an option.
    dropping = [b"--force-remove", *(b"./" + path for path in dropped), b"--no-force-remove"]
    reading = ["--add", "--remove", "--replace", "-z", "--stdin"]
    try:
        await git.run(*packing, "update-index", *dropping, *reading, feed=listed(paths))
    except GitError:
        # A git that crashed has left its lock, and nobody else uses this draft.
        await asyncio.to_thread(Path(git.env["GIT_INDEX_FILE"] + ".lock").unlink, missing_ok=True)
        raise


async def _read_files(git: Git, paths: list[bytes], plan: Plan) -> None:
    """One file that changes under git's hands fails the whole call, so halve until it is found."""
    try:
        await _update_index(git, paths)
    except GitError:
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
    first = heapq.nsmallest(
        limits.SNAPSHOT_SKIPPED_LISTED, plan.reasons, key=lambda path: (path.count(b"/"), path)
    )
    skipped = [Skipped(path=names.to_text(path), reason=plan.reasons[path]) for path in first]
    if more := len(plan.reasons) - len(first):
        skipped.append(Skipped(path="…", reason=f"{more:,} more paths were skipped."))
    return skipped
