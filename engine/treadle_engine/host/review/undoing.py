"""What a workspace would hold with one change taken back and all later work kept."""

import io
import re

from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host_review import Undoing
from treadle_engine.host.review.trees import Trees
from treadle_engine.host.workspaces import names, objects
from treadle_engine.host.workspaces.diffs import CONTEXT_LINES
from treadle_engine.host.workspaces.git import AS_TREADLE, Git
from treadle_engine.host.workspaces.objects import Entry

_HUNK = re.compile(rb"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


async def undo(trees: Trees, now: str, undoing: Undoing) -> tuple[str, set[bytes]]:
    """The tree, and the paths that conflict, which it leaves as they are now."""
    undone, conflicts = await _without_change(trees, undoing)
    if now == undoing.after:
        merged = undone
    else:
        merged, unmerged = await _merge(trees.git, undoing.after, now, undone)
        conflicts |= unmerged
    if not conflicts:
        return merged, conflicts
    effects = await objects.differences(trees.git, now, merged)
    above = {folder for path in conflicts for folder in names.parents(path)}
    clean = {
        each.path: each.new
        for each in effects
        if each.path not in above
        and conflicts.isdisjoint([names.before_set_aside(each.path), *names.parents(each.path)])
    }
    return await trees.with_entries(now, clean), conflicts


async def _without_change(trees: Trees, undoing: Undoing) -> tuple[str, set[bytes]]:
    if undoing.paths is None:
        return undoing.before, set()
    paths = list(map(names.to_bytes, undoing.paths))
    if undoing.hunk is not None and (entry := await _without_hunk(trees.git, undoing, paths)):
        return await trees.with_entries(undoing.after, {paths[-1]: entry}), set()
    chosen = set(paths)
    changes = await objects.differences(trees.git, undoing.before, undoing.after)
    entries = {each.path: each.old for each in changes if each.path in chosen}
    undone = await trees.with_entries(undoing.after, entries)
    # A file that comes back in the place of a folder, or the reverse, may push out others.
    effects = await objects.differences(trees.git, undoing.after, undone)
    return undone, {each.path for each in effects} - chosen


async def _without_hunk(git: Git, undoing: Undoing, paths: list[bytes]) -> Entry | None:
    """None for a file that was added or deleted, whose one hunk is all of it."""
    assert undoing.hunk is not None
    old = await objects.find_file(git, undoing.before, paths[0])
    new = await objects.find_file(git, undoing.after, paths[-1])
    if not (old and new):
        _require_hunk(undoing.hunk, 1, paths[-1])
        return None
    patch = await git.run("diff", f"--unified={CONTEXT_LINES}", old.blob, new.blob, "--")
    hunks = _HUNK.findall(patch.data)
    _require_hunk(undoing.hunk, len(hunks), paths[-1])
    if objects.LINK_MODE in (old.mode, new.mode):
        return old
    contents = await objects.read_blobs(git, {old.blob, new.blob})
    old_lines, lines = (io.BytesIO(contents[side.blob]).readlines() for side in (old, new))
    old_start, old_count, start, count = hunks[undoing.hunk]
    lines[_lines_of(start, count)] = old_lines[_lines_of(old_start, old_count)]
    return Entry(new.mode, await objects.write_blob(git, b"".join(lines)))


def _require_hunk(hunk: int, hunks: int, path: bytes) -> None:
    if hunk >= hunks:
        has = {0: "no hunks", 1: "one hunk"}.get(hunks, f"{hunks} hunks")
        message = f"There is no such hunk: the change to {names.to_text(path)} has {has}."
        raise TreadleError(Code.NOT_FOUND, message)


def _lines_of(start: bytes, count: bytes) -> slice:
    """An empty range is numbered by the line before it."""
    length = int(count or 1)
    first = int(start) - 1 if length else int(start)
    return slice(first, first + length)


async def _merge(git: Git, base: str, ours: str, theirs: str) -> tuple[str, set[bytes]]:
    async def commit(tree: str, *parent: str | bytes) -> bytes:
        return (await git.run(*AS_TREADLE, "commit-tree", tree, *parent, "-m", "Revert")).line()

    root = await commit(base)
    sides = [await commit(tree, "-p", root) for tree in (ours, theirs)]
    # Moving a folder back must not take along the files that were put in it since.
    merge = ["-c", "merge.directoryRenames=false", "merge-tree", "--write-tree", "-z"]
    output = await git.run(*merge, "--name-only", "--no-messages", *sides, answers=1)
    tree, *conflicts = output.records()
    return tree.decode(), set(map(names.before_set_aside, conflicts))
