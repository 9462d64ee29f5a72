"""From a thread's work to the project's history: collisions, commit, land, push, pull request."""

from typing import Literal

from treadle_engine.contracts.base import Model, Mutation, Name, Ref, SystemText, Tree

WorkOffer = Literal["commit", "land", "push", "pull_request"]


class Collision(Model):
    threads: list[str]
    """Those of two worktrees, or of one that collides with its base."""
    base: str | None = None
    """Set when it is with the base."""
    paths: list[str]
    conflict: bool
    """False when they change the same files and still merge."""
    conflicts: list[str] = []
    """The paths that do not merge."""


class WorkState(Model):
    """Where a thread's work stands now."""

    tree: str | None
    """Pass it to an operation below, to bind that to what the user saw."""
    branch: str | None
    base: str | None
    uncommitted: list[str]
    """The files that a commit would take."""
    with_your_edits: list[str] = []
    """Those of them that were edited before the thread changed them, or since its last run."""
    unlanded: bool
    message: str
    """A suggested commit message."""
    offers: list[WorkOffer]
    collisions: list[Collision]
    landing: str | None
    """The job, while one is under way."""


class BoundToTree(Mutation):
    thread: Ref
    tree: Tree | None = None
    """It is refused as `stale` if the workspace is no longer this snapshot."""
    message: SystemText | None = None
    """For the commit of what is uncommitted."""


class Land(BoundToTree):
    squash: bool = False
    anyway: bool = False
    """Land over a failed check, on record."""


class OpenPullRequest(BoundToTree):
    title: Name | None = None
    body: SystemText = ""
    draft: bool = False
