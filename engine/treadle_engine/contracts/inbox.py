"""A thread's inbox of notes for its agent, and notices of a run's end."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from treadle_engine.contracts import limits
from treadle_engine.contracts.base import (
    Model,
    Mutation,
    Name,
    PageRequest,
    Problem,
    Ref,
    Request,
    Timeout,
)
from treadle_engine.contracts.runs import DeliveryState, FinalStatus

ANY_CLIENT = "clients"
ANY_MEMBER = "members"
WRITER_CLASSES = {ANY_CLIENT: "Every client", ANY_MEMBER: "The thread's members"}

InboxAddress = Annotated[
    str,
    StringConstraints(pattern=r"^thread:[0-9A-Za-z_]{1,64}(@\w[\w.-]*)?$", max_length=136),
    Field(description="`thread:` and a thread's whole id, with `@NODE` if it is on another node."),
]
Wait = Literal["waiting_its_turn", "waiting_for_restart", "undeliverable"]
Stage = Literal["queued", "sent", "accepted", "refused", "answered", "withdrawn", "abandoned"]
"""`queued` has certainly not left. `sent` may have arrived. `abandoned`: its node was removed."""
WatchOutcome = FinalStatus | Literal["dropped", "deleted", "superseded", "not_made", "withheld"]


class AddressCard(Model):
    """All that a sender needs to know of an inbox, and nothing of the thread's content."""

    address: str
    project: str | None
    node: str
    epoch: int | None
    open: bool | None
    """False while the thread is archived."""
    unknown: str | None = None
    """Why its node could not be asked. The project and epoch are then the last known, if any."""


class Inbox(AddressCard):
    project: str
    epoch: int
    open: bool
    thread: str
    writers: list[str]
    """Addresses, and the classes `clients` and `members`. The user may always write."""
    unread: int


class Crossing(Model):
    """How far a note for another node has come."""

    node: str
    stage: Stage
    refusal: Problem | None
    """In that node's own words."""
    settled: bool
    """Nothing more will be heard of it."""


class Note(Model):
    id: str
    message: str | None
    """Its id as a message, which a reply names as `reply_to`. None once the thread is deleted."""
    thread: str
    sender: str
    text: str | None
    digest: str | None
    """The SHA-256 of the text. Both are None once the thread is deleted."""
    at: datetime
    state: DeliveryState
    waits: Wait | None
    """Why an unread note waits."""
    status: str
    """Its state, or why it waits, as a sentence."""
    offers: int
    piped: bool
    """An agent's pipe took it, which does not say that the agent has it."""
    reply: str | None
    crossing: Crossing | None = None
    """For a note to another node. It has no `message`, and `delivered` means accepted there."""


class DescribeAddress(Request):
    address: InboxAddress


class ShowInbox(Request):
    thread: Ref


class AllowWriters(Mutation):
    thread: Ref
    writers: list[Name] = Field(max_length=limits.MEMBERS)
    """The whole list."""
    expected_epoch: int | None = None


class SendNote(Mutation):
    """`project`, `node` and `epoch` are as `inbox.describe` gave them.

    One that is left out is looked up, which needs the right to describe the address.
    """

    address: InboxAddress
    project: Name | None = None
    node: Name | None = None
    epoch: int | None = None
    text: str
    allow_secret: bool = False


class ListNotes(PageRequest):
    thread: Ref
    unread: bool = False


class ListSentNotes(PageRequest):
    pass


class ShowNote(Request):
    note: Ref
    timeout: Timeout = 0
    """Seconds to wait for the note to be read, or to become undeliverable.

    For a note to another node: until it is settled.
    """


class WithdrawNote(Mutation):
    note: Ref


class ReadNote(Mutation):
    attempt: Ref
    epoch: int


class NextNote(Model):
    thread: str
    note: Note | None
    quoted: str | None
    """The note as a model should get it: as data, with its sender named."""


class TakeNote(ReadNote):
    note: Ref
    digest: Name


class ReplyToNote(TakeNote):
    text: str


class Watch(Model):
    id: str
    watcher: str
    thread: str
    run: str
    attempt_number: int | None
    notify: str
    outcome: WatchOutcome | None
    """None until the notice is written."""
    notice: str | None
    """The id of the notice, a post in the thread `notify`."""


class AddWatch(Mutation):
    run: Ref | None = None
    attempt: Ref | None = None
    attempt_number: int | None = Field(default=None, ge=1, le=limits.QUEUED_RUNS)
    """With `run`: names an attempt that may have no id yet. The first is 1."""
    notify: Ref
    """The caller's own thread, which gets the notice."""

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        if (self.run is None) == (self.attempt is None) or (self.attempt and self.attempt_number):
            raise ValueError("give run, run with attempt_number, or attempt")
        return self


class ListWatches(PageRequest):
    open: bool = False


class CancelWatch(Mutation):
    watch: Ref
