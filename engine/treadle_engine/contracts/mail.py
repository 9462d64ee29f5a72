"""Messages between the user and clients, the claims they arrive under, and subscriptions."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from treadle_engine.contracts import limits
from treadle_engine.contracts.base import Model, Mutation, Name, PageRequest, Ref, Request, Timeout
from treadle_engine.contracts.narrative import Purpose, Recipient
from treadle_engine.contracts.runs import DeliveryState

Address = Annotated[Name, Field(description="`user` or `client:NAME`.")]

_TEN_YEARS = 10 * 365 * 24 * 60 * 60


def name_of(address: str) -> str:
    """An address in words for the user, to stand inside a sentence."""
    kind, _, name = address.partition(":")
    names = {"user": "you", "client": name, "thread": "a thread's agent", "node": f"node {name}"}
    return names.get(kind, address)


class Message(Model):
    id: str
    thread: str
    purpose: Purpose
    sender: str
    recipients: list[Recipient]
    text: str
    reply_to: str | None
    """The message that this one answers."""
    at: datetime
    expires_at: datetime | None


class SendMessage(Mutation):
    thread: Ref
    to: list[Address] = Field(min_length=1)
    text: str
    ttl_seconds: float | None = Field(default=None, gt=0, le=_TEN_YEARS)
    """A delivery that nobody has claimed by then expires. By default it waits for ever."""


class ShowMessage(Request):
    message: Ref


class ListMessages(PageRequest):
    """Newest first: all of one thread, or else those that the caller sent or was sent."""

    thread: Ref | None = None
    state: DeliveryState | None = None
    """Only those with a delivery in this state."""
    reply_to: Ref | None = None


class CancelMessage(Mutation):
    message: Ref


class Acknowledge(Mutation):
    message: Ref
    claim: Name | None = None
    """The claim that it arrived under. Needed until its arrival has been confirmed."""


class Reply(Acknowledge):
    text: str


class ClaimMessages(Mutation):
    limit: int = Field(default=limits.CLAIM_BATCH, ge=1, le=limits.CLAIM_BATCH)
    thread: Ref | None = None
    reply_to: Ref | None = None
    """Only the replies to this message."""


class WaitForMessages(ClaimMessages):
    subscriptions: list[Name] = Field(default=[], max_length=limits.SUBSCRIPTIONS)
    """Return too when one of these has a page to read."""
    timeout: Timeout = limits.WAIT_SECONDS


class Claim(Model):
    id: str
    incarnation: int
    seconds: float
    """How long it lasts unless it is renewed."""
    messages: list[Message]
    """Oldest first."""


class Arrivals(Model):
    claim: Claim | None = None
    """None when nothing was waiting."""
    news: list[str] = []
    """The subscriptions that have a page to read."""
    settled: bool = False
    """In a wait with `reply_to`: no further reply can come."""


class RenewClaim(Mutation):
    claim: Name


class UnderClaim(RenewClaim):
    messages: list[Name] | None = Field(default=None, min_length=1, max_length=limits.CLAIM_BATCH)
    """Their whole ids. By default, all that the claim still holds."""


class FailClaim(UnderClaim):
    reason: Name


class Held(Model):
    messages: list[str]
    """The ids of those that the claim still holds."""


class Subscription(Model):
    name: str
    thread: str
    cursor: int
    """The number of the last record that was confirmed."""
    newest: int
    """The number of the thread's last record."""
    incarnation: int


class OpenSubscription(Mutation):
    """Opening a name again resumes it, under the engine's present incarnation."""

    thread: Ref
    name: Name
    start: Literal["beginning", "now"] = "beginning"
    """Where a new one starts."""
    durable: bool = True
    """Otherwise it is forgotten when the engine stops."""


class CloseSubscription(Mutation):
    name: Name


class ReadSubscription(Request):
    name: Name
    incarnation: int
    limit: int = Field(default=100, ge=1, le=limits.PAGE_ITEMS)
    timeout: Timeout = 0
    """How long to wait for a record when there is none."""


class RecordPage(Model):
    id: str
    first: int
    last: int
    records: list[dict[str, Any]]
    """The journal's envelopes."""


class NextPage(Model):
    page: RecordPage | None
    """The same page until it is confirmed. None when there is nothing new."""


class ConfirmPage(Mutation):
    name: Name
    incarnation: int
    page: Name
    first: int
    last: int
