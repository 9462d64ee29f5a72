"""The branches of worktrees."""

import itertools

from treadle_engine.host.processes.git_locks import GitLocks
from treadle_engine.host.workspaces import names
from treadle_engine.host.workspaces.git import Git

HEADS = b"refs/heads/"


def ref_of(branch: str) -> bytes:
    return HEADS + names.to_bytes(branch)


async def current_branch(git: Git) -> str | None:
    ref = await git.ask("symbolic-ref", "--quiet", "HEAD")
    return names.to_text(ref.removeprefix(HEADS)) if ref else None


async def branch_tips(git: Git, *options: str) -> dict[str, str]:
    """The one that changed last comes first."""
    form = "--format=%(objectname) %(refname:lstrip=2)"
    listing = await git.run("for-each-ref", "--sort=-committerdate", form, *options, HEADS)
    pairs = (line.split(b" ") for line in listing.data.splitlines())
    return {names.to_text(name): commit.decode() for commit, name in pairs}


async def attach(git: Git, locks: GitLocks, wanted: str, taken: list[str]) -> str:
    if current := await current_branch(git):
        return current
    head, tips = (await git.run("rev-parse", "HEAD")).line().decode(), await branch_tips(git)
    checkouts = (await git.run("worktree", "list", "--porcelain")).data.splitlines()
    # git has no room for a branch a/b beside a branch a.
    if wanted.partition("/")[0] in tips:
        wanted = wanted.replace("/", "-")

    def is_free(name: str) -> bool:
        in_use = name in taken or b"branch " + ref_of(name) in checkouts
        has_children = any(other.startswith(f"{name}/") for other in tips)
        return not in_use and not has_children and tips.get(name, head) == head

    numbered = (f"{wanted}-{number}" for number in itertools.count(2))
    branch = next(filter(is_free, itertools.chain([wanted], numbered)))
    async with locks.taking(git, [ref_of(branch), "HEAD"]) as locking:
        await locking.run("update-ref", ref_of(branch), head, tips.get(branch, ""))
        await locking.run("symbolic-ref", "HEAD", ref_of(branch))
    return branch
