"""Implements `contracts.host_review`."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TypeVar

from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.evidence import FileDiff
from treadle_engine.contracts.host_review import Layer, RevertPlan, Rewritten, Undoing
from treadle_engine.host.parts import Parts
from treadle_engine.host.review.base import at_base
from treadle_engine.host.review.rewriting import Files
from treadle_engine.host.review.trees import Trees
from treadle_engine.host.review.undoing import undo
from treadle_engine.host.workspaces import diffs, names, objects
from treadle_engine.host.workspaces.git import Git
from treadle_engine.host.workspaces.objects import Difference

ResultT = TypeVar("ResultT")

_BATCH_BYTES = 16 * 1024 * 1024


class Review:
    def __init__(self, parts: Parts) -> None:
        self._workspaces = parts.workspaces

    async def require_snapshot(self, tree: str) -> None:
        async with self._workspaces.comparing(tree) as git:
            await git.run("ls-tree", tree)

    async def file_diff(
        self, before: str, after: str, path: str, old_path: str | None, context: int
    ) -> FileDiff:
        async with self._workspaces.comparing(before, after) as git:
            return await diffs.read_file_diff(git, before, after, path, old_path, context)

    async def compose(self, tree: str, layers: list[Layer]) -> str:
        async with self._trees(tree, *(layer.tree for layer in layers)) as trees:
            return await trees.compose(tree, layers)

    async def at_base(self, workspace: str, base: str, now: str) -> str | None:
        user = await self._workspaces.user_git(Path(workspace))
        async with self._trees(now) as trees:
            return await at_base(trees, user, base, now)

    async def plan_revert(self, workspace: str, now: str, undoing: Undoing) -> RevertPlan:
        async with self._trees(now, undoing.before, undoing.after) as trees:
            tree, conflicts = await undo(trees, now, undoing)
            effects = await objects.differences(trees.git, now, tree)
            # No snapshot shows an ignored file that lies where one would come back.
            _, in_the_way = await asyncio.to_thread(Files(Path(workspace), effects).survey)
            blocked = set(in_the_way)
            kept = {each.path: each.old for each in effects if each.path in blocked}
            tree = await trees.with_entries(tree, kept)
            await asyncio.to_thread(trees.store.keep_tree, tree)
        return RevertPlan(tree=tree, conflicts=_listed(conflicts | blocked))

    async def rewrite(self, workspace: str, before: str, after: str, *, partly: bool) -> Rewritten:
        folder = Path(await self._workspaces.resolve_folder(workspace))
        async with self._workspaces.comparing(before, after, seconds=limits.GIT_SECONDS) as git:
            differences = await objects.differences(git, before, after)
            files = Files(folder, differences)
            try:
                await _to_the_end(files.clear_drafts)
                remaining, in_the_way = await asyncio.to_thread(files.survey)
                if partly or not in_the_way:
                    in_the_way += await _rewrite(git, files, remaining)
                    remaining = []
            except OSError as error:
                message = f"A file could not be written: {error}."
                raise TreadleError(Code.FILES_IN_THE_WAY, message) from error
        changed = len(differences) > len(remaining) + len(in_the_way)
        return Rewritten(changed=changed, in_the_way=_listed(in_the_way))

    @asynccontextmanager
    async def _trees(self, *trees: str) -> AsyncIterator[Trees]:
        async with self._workspaces.comparing(*trees) as git:
            yield Trees(git, self._workspaces.store)


async def _rewrite(git: Git, files: Files, changes: list[Difference]) -> list[bytes]:
    """Returns the paths that changed under its hands, and were left."""
    going = [each for each in changes if each.new is None]
    coming = [(each, each.new.blob) for each in changes if each.new]
    # This also finds a content that the store has lost, before anything is touched.
    sizes = await objects.read_sizes(git, {blob for _, blob in coming})
    left = await _to_the_end(lambda: [each.path for each in going if not files.remove(each)])
    for batch in _batches(coming, sizes):
        left += await _write(git, files, batch)
    return left


async def _write(git: Git, files: Files, batch: list[tuple[Difference, bytes]]) -> list[bytes]:
    contents = await objects.read_blobs(git, {blob for _, blob in batch})
    return await _to_the_end(
        lambda: [each.path for each, blob in batch if not files.write(each, contents[blob])]
    )


def _batches(
    coming: list[tuple[Difference, bytes]], sizes: dict[bytes, int]
) -> Iterator[list[tuple[Difference, bytes]]]:
    start, size = 0, 0
    for end, (_, blob) in enumerate(coming, 1):
        size += sizes[blob]
        if size >= _BATCH_BYTES or end == len(coming):
            yield coming[start:end]
            start, size = end, 0


async def _to_the_end(work: Callable[[], ResultT]) -> ResultT:
    """A thread cannot be cancelled, and must not go on writing behind the next one's back."""
    done = asyncio.get_running_loop().run_in_executor(None, work)
    try:
        return await asyncio.shield(done)
    finally:
        await asyncio.wait([done])


def _listed(paths: Iterable[bytes]) -> list[str]:
    return sorted(map(names.to_text, paths))
