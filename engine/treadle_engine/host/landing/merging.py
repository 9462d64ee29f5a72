"""Merges that need no checkout, and the one that brings a base into a worktree."""

import re
from typing import NamedTuple

from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host_landing import Landed, Merge, Move, Outcome
from treadle_engine.host.landing.repository import Repository, scratch_folder, written
from treadle_engine.host.workspaces import names
from treadle_engine.host.workspaces.git import AS_TREADLE, GitError


class MergedTree(NamedTuple):
    tree: str
    conflicts: set[bytes]


async def merge_trees(repository: Repository, ours: str, theirs: str) -> MergedTree:
    command = ("merge-tree", "--write-tree", "-z", "--name-only", "--messages", ours, theirs)
    try:
        output = await repository.git.run(*command, answers=1)
    except GitError as error:
        if "usage:" in error.reason:
            message = "Landing and collisions need git 2.38 or newer."
            raise TreadleError(Code.UNSUPPORTED, message) from error
        raise
    tree, *records = output.records()
    end = records.index(b"")
    conflicts = set(map(names.before_set_aside, records[:end]))
    # A conflict over a renamed folder may list no file. The first message then names the path.
    if output.status and not conflicts:
        conflicts = {records[end + 2]}
    return MergedTree(tree.decode(), conflicts)


async def merge(
    repository: Repository, base: str, head: str, message: str, squash: bool, earlier: Landed | None
) -> Merge:
    tip = await repository.commit_of(f"refs/heads/{base}")
    if tip is None:
        raise TreadleError(Code.NOT_FOUND, f"There is no longer a branch {base} to land on.")
    ours = await _joined_with(repository, tip, head, earlier) if earlier else tip
    tree, conflicts = await merge_trees(repository, ours, head)
    if conflicts:
        return Merge(base_commit=tip, conflicts=repository.shown(conflicts))
    if tree == await repository.text("rev-parse", f"{tip}^{{tree}}"):
        return Merge(base_commit=tip)
    if not squash and await repository.contains(head, tip):
        return Merge(base_commit=tip, made=Outcome(ok=True, result=head))
    parents = [tip] if squash else [tip, head]
    return Merge(base_commit=tip, made=await _commit_tree(repository, tree, parents, message))


async def _joined_with(repository: Repository, tip: str, head: str, earlier: Landed) -> str:
    """The base, with the earlier work as a second parent if the worktree did not follow it.

    Git does not know what a squash holds, so later work would conflict with its own beginning.
    """
    stayed_behind = (
        await repository.commit_of(earlier.head)
        and await repository.commit_of(earlier.commit)
        and not await repository.contains(head, earlier.commit)
        and await repository.contains(head, earlier.head)
        and await repository.contains(tip, earlier.commit)
    )
    if not stayed_behind:
        return tip
    options = ("--no-gpg-sign", f"-p{tip}", f"-p{earlier.head}", "-mJoined")
    joined = await repository.git.run(*AS_TREADLE, "commit-tree", *options, f"{tip}^{{tree}}")
    return joined.line().decode()


async def bring_in(repository: Repository, base: str) -> Outcome:
    if await repository.commit_of("MERGE_HEAD"):
        return Outcome(ok=True)
    outcome = await repository.as_user(
        *("merge", "--no-commit", "--no-ff", "--no-squash", "--no-stat", "--no-autostash"),
        *("--no-overwrite-ignore", f"refs/heads/{base}"),
        locks=await repository.checkout_locks(),
    )
    begun = await repository.commit_of("MERGE_HEAD") is not None
    return Outcome(ok=outcome.ok or begun, output=outcome.output)


async def plan_catch_up(repository: Repository, head: str, landed: str) -> Move | None:
    branch = await repository.branch()
    if branch is None or head == landed or await repository.commit_of("HEAD") != head:
        return None
    is_published = await repository.text("for-each-ref", "--count=1", f"refs/remotes/*/{branch}")
    if is_published and not await repository.contains(landed, head):
        # A squash leaves the branch's commits behind. Keeping them lets it be pushed again.
        message = "Merge the squashed commits"
        joined = await _commit_tree(repository, f"{landed}^{{tree}}", [head, landed], message)
        return Move(branch=branch, old=head, new=joined.result) if joined.result else None
    return Move(branch=branch, old=head, new=landed)


async def _commit_tree(
    repository: Repository, tree: str, parents: list[str], message: str
) -> Outcome:
    """`commit-tree` knows nothing of the user's message hook or of their wish to sign."""
    signs = await repository.text("config", "--type=bool", "commit.gpgSign") == "true"
    async with scratch_folder() as scratch:
        file = await written(scratch / "message", f"{message.strip()}\n".encode())
        hook = await repository.as_user("hook", "run", "--ignore-missing", "commit-msg", "--", file)
        if not hook.ok:
            return hook
        options = [f"-p{parent}" for parent in parents] + (["-S"] if signs else [])
        made = await repository.as_user("commit-tree", *options, "-F", file, tree)
    if not made.ok:
        await repository.require_identity()
        return made
    if not (commit := re.search(r"^[0-9a-f]{40,64}$", made.output, re.MULTILINE)):
        raise GitError(made.output)
    return Outcome(ok=True, output=hook.output, result=commit[0])
