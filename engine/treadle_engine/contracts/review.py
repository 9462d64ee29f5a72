"""Reviewing a thread's changes: diffs, line comments and reverts."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from treadle_engine.contracts.base import Model, Mutation, Ref, Request, Tree
from treadle_engine.contracts.evidence import Change, Skipped

Scope = Literal["run", "unreviewed", "all"]
CommentText = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=16384)
]


class ListChanges(Request):
    thread: Ref
    scope: Scope = "all"
    run: Ref | None = None
    """For the scope `run`. By default the last one."""


class Changes(Model):
    before: str | None
    after: str | None
    """The two snapshots. None when there is nothing to compare."""
    run: str | None
    items: list[Change]
    skipped: list[Skipped]


class ReadFileDiff(Request):
    thread: Ref
    before: Tree
    after: Tree
    path: str
    old_path: str | None = None
    context: int = Field(default=3, ge=0, le=1_000_000)
    """Unchanged lines around each change."""


class MarkReviewed(Mutation):
    thread: Ref
    tree: Tree


class Comment(Model):
    id: str
    path: str
    side: Literal["old", "new"]
    line: int
    quote: str
    """The line as the user saw it."""
    text: str


class AddComment(Mutation):
    thread: Ref
    path: str = Field(max_length=4096)
    side: Literal["old", "new"] = "new"
    line: int = Field(ge=1, lt=2**31)
    quote: str = Field(default="", max_length=4096)
    text: CommentText


class EditComment(Mutation):
    comment: Ref
    text: CommentText


class RemoveComment(Mutation):
    comment: Ref


class SendReview(Mutation):
    thread: Ref
    text: str = ""
    """Said before the comments."""
    tree: Tree | None = None
    """Mark the changes up to this snapshot as reviewed."""
    allow_secret: bool = False


class RevertChoice(Model):
    run: Ref
    paths: list[str] | None = None
    """By default all but what also changed meanwhile."""
    hunk: int | None = Field(default=None, ge=0)
    """Only this hunk of the one path, counted from 0 with three lines of context."""


class PreviewRevert(Request, RevertChoice):
    pass


class RevertPreview(Model):
    before: str
    after: str
    """The workspace now, and as it would be. `diff.file` reads between them."""
    items: list[Change]
    conflicts: list[str]
    """Files where later work is in the way. With any, the revert is refused."""
    left: list[str]
    """What also changed meanwhile, and stays."""


class Revert(Mutation, RevertChoice):
    tree: Tree | None = None
    """`before` of the preview. It is refused as `stale` if the workspace has changed since."""
