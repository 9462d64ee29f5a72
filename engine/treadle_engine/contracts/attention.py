"""What wants the user's attention: notices, what needs them, and what they have not read."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from treadle_engine.contracts.base import Model, Mutation, Ref

NoticeKind = Literal["finished", "failed", "needs_you"]


class Notice(Model):
    id: str
    kind: NoticeKind
    thread: str
    item: str | None
    """The narrative item that it is about."""
    title: str
    text: str
    """Plain text, which may hold an agent's words."""
    at: datetime
    announced: bool


class Need(Model):
    """Something that blocks work, or waits for a decision."""

    kind: str
    """An action's kind, or `held` or `blocked` for a queue that cannot move."""
    project: str
    thread: str
    action: str | None
    item: str | None
    title: str
    detail: str
    """One line: the command, the files, the question or the blocker."""
    since: datetime


class News(Model):
    """What happened in a thread since the user last looked."""

    first_item: str | None
    first_position: int | None
    """Of the first unread item. None when all is read."""
    runs: dict[str, int]
    """The runs that have ended since, by status."""
    changed_files: list[str]
    added: int
    removed: int
    open_actions: int
    text: str
    """The same in one line."""


class MarkRead(Mutation):
    thread: Ref
    position: int | None = Field(default=None, ge=0, lt=2**63)
    """Of the last item that was seen. By default the whole thread. It never moves back."""
