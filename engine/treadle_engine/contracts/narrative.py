"""The narrative: a thread's records, folded into the items that people read."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from treadle_engine.contracts.actions import Action
from treadle_engine.contracts.attachments import Attached
from treadle_engine.contracts.base import Model, PageRequest, Problem, Ref, Request
from treadle_engine.contracts.events import NoteLevel, PlanStep, ToolKind, ToolStatus
from treadle_engine.contracts.evidence import Change, ReportedDiff, Skipped, Usage
from treadle_engine.contracts.jobs import Job
from treadle_engine.contracts.relay_models import Intent, RelayStatus
from treadle_engine.contracts.runs import DeliveryState, Relayed, RunStatus

Purpose = Literal["message", "note", "notice"]


class BaseItem(Model):
    id: str
    position: int
    """Orders the thread's items. It never changes, except when a queued message starts."""
    version: int
    """The number of the last record that changed the item."""
    run: str | None
    at: datetime
    text: str = ""
    text_length: int = 0
    """Characters in the whole text, which exceeds `text` when the reader asked for a cut."""
    text_end: str = ""
    """The end of what was cut off, when the reader asked for it with `max_end`."""


class MessageItem(BaseItem):
    kind: Literal["message"] = "message"
    role: Literal["user", "agent"]
    sender: str | None = None
    """The address of whoever sent it in the user's role, when that was not the user."""
    relayed: Relayed | None = None
    attachments: list[Attached] = []
    queued: bool = False
    steer: bool = False
    delivery: DeliveryState | None = None
    """For a steer. `failed` means that the agent never took it in."""


class Recipient(Model):
    address: str
    delivery: str
    """The id of its latest delivery. Sending again makes a new one."""
    state: DeliveryState = "pending"
    reason: str | None = None
    """Why it failed, was cancelled or is uncertain."""


class PostItem(BaseItem):
    """Starts no run: a message to the user or to clients, or a note or notice for the agent."""

    kind: Literal["post"] = "post"
    message: str
    """The id to reply to."""
    purpose: Purpose
    sender: str
    recipients: list[Recipient]
    reply_to: str | None = None
    relayed: Relayed | None = None
    """For a note from another thread, and for the answer that returns from one."""


class RelayItem(BaseItem):
    """What this thread sent to another. `relay.deliveries` says how its run stands now."""

    kind: Literal["relay"] = "relay"
    delivery: str
    intent: Intent
    status: RelayStatus
    target_thread: str | None
    target_title: str
    child: bool = False


class RunItem(BaseItem):
    """Heads what the agent did. It follows the message that asked for it."""

    kind: Literal["run"] = "run"
    number: int
    agent: str
    """The agent's title."""
    status: RunStatus
    ended_at: datetime | None = None
    waited_seconds: float = 0
    """For the user, not counting a wait that still goes on."""


class ReasoningItem(BaseItem):
    kind: Literal["reasoning"] = "reasoning"


class ToolItem(BaseItem):
    """One tool call. Its text is the output."""

    kind: Literal["tool"] = "tool"
    tool: ToolKind = "other"
    title: str = ""
    status: ToolStatus = "running"
    command: str | None = None
    exit_code: int | None = None
    paths: list[str] = []
    """Relative to the workspace where they lie inside it."""
    diffs: list[ReportedDiff] = []


class PlanItem(BaseItem):
    kind: Literal["plan"] = "plan"
    steps: list[PlanStep]


class ActionItem(BaseItem):
    kind: Literal["action"] = "action"
    action: Action


class JobItem(BaseItem):
    """Something that Treadle did in the workspace. A run's checks are in its evidence instead."""

    kind: Literal["job"] = "job"
    job: Job
    steps: list[Job] = []
    """The setup and checks of a landing."""


class NoteItem(BaseItem):
    """A remark by Treadle or by the agent's program, as plain text."""

    kind: Literal["note"] = "note"
    level: NoteLevel


class UnknownItem(BaseItem):
    """Something the agent sent that Treadle has no view for. Its text is the raw body."""

    kind: Literal["unknown"] = "unknown"
    name: str


class EvidenceItem(BaseItem):
    """Closes a started run: how it ended and what it changed."""

    kind: Literal["evidence"] = "evidence"
    status: RunStatus
    error: Problem | None
    changes: list[Change]
    skipped: list[Skipped]
    usage: Usage | None
    tree: str | None = None
    """The snapshot after the run."""
    checks: list[Job] = []
    """The latest of each name. `thread.checks` says whether they still hold."""


Item = Annotated[
    MessageItem
    | PostItem
    | RelayItem
    | RunItem
    | ReasoningItem
    | ToolItem
    | PlanItem
    | ActionItem
    | JobItem
    | NoteItem
    | UnknownItem
    | EvidenceItem,
    Field(discriminator="kind"),
]


class ReadThread(PageRequest):
    """The newest page by default. `cursor` and `before` go back, `after` goes forward."""

    thread: Ref
    before: int | None = Field(default=None, ge=0, lt=2**63)
    after: int | None = Field(default=None, ge=0, lt=2**63)
    """Positions, both exclusive. `after=0` reads from the start."""
    queued: bool = True
    """Whether messages that still wait in the queue are included."""
    max_text: int | None = Field(default=None, ge=0, lt=2**31)
    """Cut each item's text to this many characters."""
    max_end: int = Field(default=0, ge=0, lt=2**31)
    """Of a text that is cut, give up to this many of its last characters too."""


class NarrativePage(Model):
    items: list[Item]
    """Oldest first."""
    next_cursor: str | None
    """Leads to older items, when there are any."""
    has_newer: bool
    version: int
    """The thread's version at this read. Pass it to `thread.read_since`."""


class ReadSince(Request):
    thread: Ref
    since: int = Field(ge=0, lt=2**63)
    max_text: int | None = Field(default=None, ge=0, lt=2**31)
    max_end: int = Field(default=0, ge=0, lt=2**31)


class NarrativeChanges(Model):
    items: list[Item]
    """Items added or changed since that version, by position. Queued messages are left out."""
    version: int
    more: bool
    """The page was full: read again from `version`."""


class ReadItem(Request):
    thread: Ref
    item: str


class WholeItem(Model):
    item: Item
