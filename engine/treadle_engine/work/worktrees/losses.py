"""What retiring or removing a worktree would cost, in words."""

from collections.abc import Iterator

from treadle_engine.contracts import limits
from treadle_engine.contracts.environments import Losses
from treadle_engine.contracts.host_worktrees import Holdings
from treadle_engine.threads.wording import listed

_DAY_SECONDS = 24 * 60 * 60


def describe_losses(folder: str | None, held: Holdings, *, delete: bool) -> Losses:
    return Losses(
        threads=[],
        worktree=folder,
        uncommitted=held.uncommitted[: limits.PAGE_ITEMS],
        unlanded_commits=held.unlanded_commits,
        ignored=held.ignored[: limits.PAGE_ITEMS],
        unsaveable=held.unsaveable[: limits.PAGE_ITEMS],
        sentences=list((_of_deleting if delete else _of_archiving)(folder, held)),
    )


def _of_archiving(folder: str | None, held: Holdings) -> Iterator[str]:
    if folder is None:
        return
    if held.unsaveable:
        yield (
            "The worktree's folder stays until you remove it, "
            f"since this cannot be saved: {listed(held.unsaveable)}."
        )
    else:
        days = limits.RETIRED_SECONDS // _DAY_SECONDS
        yield (
            f"The worktree's work is saved, and its folder is removed after {days} days. "
            "Unarchiving brings it back at any time."
        )
    if held.ignored:
        yield f"Ignored files are not saved, and go with the folder: {listed(held.ignored)}."


def _of_deleting(folder: str | None, held: Holdings) -> Iterator[str]:
    if folder:
        yield f"The worktree {folder} is removed."
    if lost := list(dict.fromkeys(held.uncommitted + held.unsaveable)):
        yield f"Uncommitted work is lost: {listed(lost)}."
    if held.ignored:
        yield f"Ignored files go with it: {listed(held.ignored)}."
    if count := held.unlanded_commits:
        one = count == 1
        commits = "1 commit that has" if one else f"{count:,} commits that have"
        if held.branch:
            yield f"{commits} not landed {'stays' if one else 'stay'} on the branch {held.branch}."
        else:
            yield f"{commits} not landed {'is' if one else 'are'} on no branch, and will be lost."
