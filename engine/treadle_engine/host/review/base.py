"""A worktree's base as a snapshot.

A commit holds files as git stores them, and a snapshot as they lie on the disk. So the files that
differ are checked out aside, with the user's line endings and filters, and are read from there.
"""

import asyncio
import os
from pathlib import Path

from treadle_engine.host.review.trees import Trees, draft_folder, index_info
from treadle_engine.host.workspaces import objects
from treadle_engine.host.workspaces.git import Git, listed
from treadle_engine.host.workspaces.objects import Entry
from treadle_engine.host.workspaces.snapshot_store import SKIPPED_MODE

_PLAIN_INDEX = ("-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false")


async def at_base(trees: Trees, user: Git, base: str, now: str) -> str | None:
    if (commit := await _fork_point(user, base)) is None:
        return None
    prefix = (await user.run("rev-parse", "--show-prefix")).line()
    compare = ["diff-index", "-z", "--raw", "--no-renames", "--ignore-submodules=all"]
    differing = objects.parse_differences((await user.run(*compare, commit, "--", ".")).records())
    untracked = (await user.run("ls-files", "-z", "--others", "--exclude-standard")).records()

    entries: dict[bytes, Entry | None] = {path.removesuffix(b"/"): None for path in untracked}
    entries |= {each.path.removeprefix(prefix): None for each in differing}
    old = {each.path: each.old for each in differing if each.old and each.old.mode != SKIPPED_MODE}
    if old:
        async with draft_folder(trees.store) as scratch:
            entries |= await _as_checked_out(trees, user, old, prefix, scratch)
    return await trees.with_entries(now, entries)


async def _fork_point(user: Git, base: str) -> str | None:
    """A merge that is under way has brought the base in already."""
    for heads in (("HEAD", "MERGE_HEAD"), ("HEAD",)):
        for name in (f"refs/heads/{base}", base):
            if commit := await user.ask("merge-base", "--end-of-options", name, *heads):
                return commit.decode()
    return None


async def _as_checked_out(
    trees: Trees, user: Git, stored: dict[bytes, Entry], prefix: bytes, scratch: Path
) -> dict[bytes, Entry]:
    files = scratch / "files"
    theirs = user.with_env(GIT_INDEX_FILE=str(scratch / "theirs"))
    await theirs.run(*_PLAIN_INDEX, "update-index", "-z", "--index-info", feed=index_info(stored))
    await theirs.run(*_PLAIN_INDEX, "checkout-index", "--all", f"--prefix={files}/")

    ours = trees.store.git(user.program, files / os.fsdecode(prefix))
    ours = ours.with_env(GIT_INDEX_FILE=str(scratch / "ours"))
    paths = listed(path.removeprefix(prefix) for path in stored)
    await ours.run("update-index", "--add", "--remove", "-z", "--stdin", feed=paths)
    staged = await ours.run("ls-files", "-z", "--stage")
    return await asyncio.to_thread(_parse_staged, staged.records())


def _parse_staged(records: list[bytes]) -> dict[bytes, Entry]:
    staged = (record.split(b"\t", 1) for record in records)
    return {path: Entry(*facts.split()[:2]) for facts, path in staged}
