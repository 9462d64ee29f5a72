"""The part of the host contract for review. Every tree is the id of a snapshot."""

from typing import Protocol

from treadle_engine.contracts.base import Model
from treadle_engine.contracts.evidence import FileDiff


class Layer(Model):
    """These paths as that snapshot has them, or lacks them."""

    tree: str
    paths: list[str]


class Undoing(Model):
    """A change to take back: all that lies between two snapshots, or a part of it."""

    before: str
    after: str
    paths: list[str] | None = None
    """A rename needs both of its names, the old one first."""
    hunk: int | None = None
    """Only this hunk of the one file."""


class RevertPlan(Model):
    tree: str
    """The workspace as it would be. It leaves the conflicts as they are."""
    conflicts: list[str]


class Rewritten(Model):
    changed: bool
    """Whether any file is as the second snapshot has it."""
    in_the_way: list[str]
    """Those that are as neither snapshot has them, or cannot be written. They were left alone."""


class HostReview(Protocol):
    async def require_snapshot(self, tree: str) -> None: ...

    async def file_diff(
        self, before: str, after: str, path: str, old_path: str | None, context: int
    ) -> FileDiff: ...

    async def compose(self, tree: str, layers: list[Layer]) -> str:
        """The snapshot with the layers laid over it. No two of them name one path."""

    async def at_base(self, workspace: str, base: str, now: str) -> str | None:
        """The snapshot `now` of a worktree, less all that it did since it left `base`.

        None when the two share no history, or the base is gone.
        """

    async def plan_revert(self, workspace: str, now: str, undoing: Undoing) -> RevertPlan:
        """It changes nothing."""

    async def rewrite(self, workspace: str, before: str, after: str, *, partly: bool) -> Rewritten:
        """Bring the files that differ between two snapshots from the first to the second.

        With anything in the way it does not begin, unless it may be done `partly`. Calling it
        again finishes one that was cut off.
        """
