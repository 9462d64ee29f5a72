"""The rows of worktrees."""

from typing import Literal, NamedTuple

from treadle_engine.store.table import Table


class WorktreeRow(NamedTuple):
    id: str
    """Its environment's."""
    root: str
    source: str
    """The project's folder, when the worktree was last tied to it. Empty until it is again."""
    start: str | None
    """The commit that it began at."""
    wanted: bool
    """False until the first message, for one that is made on send."""
    folder: Literal["none", "partial", "whole"]
    """A partial folder is being made or removed, and holds nothing that is not also elsewhere."""
    setup: Literal["due", "done", "never"]
    job: str | None
    """The job that prepares it, or that failed to."""
    closed: bool
    """From when retiring it begins until it has been restored."""
    saved_head: str | None
    remove_at: float | None
    discard: bool
    """The user has given up the work that no save can hold."""


WORKTREES = Table("worktrees", WorktreeRow)
