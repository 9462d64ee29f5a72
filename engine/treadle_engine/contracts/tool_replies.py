"""What the four tools give back. A model pays for every field, so most are left out when empty."""

from typing import Literal

from treadle_engine.contracts.base import Model
from treadle_engine.contracts.relay_models import Intent, RelayStatus, ThreadDeliveryReceiptV1
from treadle_engine.contracts.runs import RunStatus


class ThreadSendReply(Model):
    receipt: ThreadDeliveryReceiptV1 | None
    """None for a reply to a note."""
    next: str
    """What happens now, in a sentence."""


class Said(Model):
    role: Literal["user", "agent"]
    text: str
    sender: str | None = None
    """Whoever sent it in the user's role, when that was not the user."""


class OfferedNote(Model):
    id: str
    text: str
    """Quoted, with its sender named and how to reply or acknowledge."""


class ThreadReadReply(Model):
    """A page of a thread, or a note of the inbox."""

    thread: str
    title: str | None = None
    status: str | None = None
    revision: int | None = None
    active_turn: str | None = None
    messages: list[Said] = []
    """Oldest first."""
    cursor: str | None = None
    """Leads to older messages."""
    redacted: bool = False
    note: OfferedNote | None = None
    next: str | None = None
    """What to make of it, in a sentence."""


class RunOutcome(Model):
    """The changes and checks are as Treadle measured them, whatever the answer claims."""

    status: RunStatus
    answer: str | None = None
    error: str | None = None
    files: int = 0
    added: int = 0
    removed: int = 0
    changed: list[str] = []
    """The first few paths."""
    checks: dict[str, str] = {}
    """By name: `passed`, `failed`, `not_run` and so on, with `(stale)` once files have changed."""


class SentMessage(Model):
    id: str
    to: str | None
    """A locator. None for a child that is only proposed."""
    title: str | None = None
    intent: Intent
    status: RelayStatus
    progress: str | None = None
    run: RunOutcome | None = None


class ThreadStatusReply(Model):
    thread: str
    finished: bool
    """There is nothing more to wait for."""
    title: str | None = None
    status: str | None = None
    revision: int | None = None
    active_turn: str | None = None
    last_run: RunOutcome | None = None
    """The run that ended last."""
    sent: list[SentMessage] = []
    """What the caller sent or proposed, oldest first."""
    unread_notes: int = 0
    """In the caller's own inbox."""
    next: str | None = None
