"""Thread Relay: finding, reading and addressing threads, and following what was sent."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from treadle_engine.contracts import limits
from treadle_engine.contracts.base import (
    LOCAL_HOST,
    Model,
    Mutation,
    Name,
    Page,
    PageRequest,
    Problem,
    Ref,
    Request,
    Timeout,
)
from treadle_engine.contracts.evidence import Check
from treadle_engine.contracts.preflight import Finding
from treadle_engine.contracts.relay_models import (
    Intent,
    Locator,
    SourceKind,
    ThreadDeliveryReceiptV1,
    ThreadMessageEnvelopeV1,
)
from treadle_engine.contracts.runs import RunStatus


class ListRelayThreads(PageRequest):
    project: Ref
    agent: Name | None = None
    origin: Literal["all", "own", "foreign"] = "all"
    """Listing foreign threads starts each enabled agent that can list them."""


class RelayThread(Model):
    locator: str
    source_kind: SourceKind
    agent: str
    project: str
    thread: str | None
    """Its id in Treadle. A foreign thread has one, its stand-in, once it has been addressed."""
    title: str
    status: str
    host: str = LOCAL_HOST
    workspace: str
    updated_at: datetime | None
    intents: list[Intent]
    """Those that it can take now."""
    confirm_closed: bool = False
    """No lock can be detected, so a send needs the user's word that it is closed elsewhere."""


class SourceProblem(Problem):
    agent: str
    """Empty when the host is out of reach, and none of its agents could be asked."""
    host: str = LOCAL_HOST


class RelayThreads(Page[RelayThread]):
    problems: list[SourceProblem] = []
    """Each agent whose threads are left out, with why: `unsupported`, `capability_changed`..."""


class ReadRelayThread(Request):
    locator: Locator
    cursor: str | None = Field(default=None, max_length=4096)
    limit: int = Field(default=limits.RELAY_READ_MESSAGES, ge=1, le=limits.RELAY_READ_MESSAGES)


class ReferToThread(Request):
    locator: Locator
    source: Ref
    """The thread whose message will hold the reference."""


class Excerpt(Model):
    title: str
    text: str
    """Ready to go into a message: bounded, redacted and quoted. A foreign thread is only named."""


class SendRelay(Mutation):
    """Treadle fills in the envelope."""

    source: Ref | None = None
    target: Locator
    text: str
    attachments: list[Ref] = []
    """Of the source, or with no source of the target."""
    intent: Intent = "follow_up"
    ttl_seconds: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    expected_revision: int | None = None
    expected_turn: Name | None = None
    """For a steer. By default the turn that is live when the call arrives."""
    after_run: Ref | None = None
    """Hold a follow-up, within its expiry, until that run ends with passing checks."""
    closed_elsewhere: bool = False
    """The user's word that a foreign thread is open in no other client."""
    allow_secret: bool = False


class SubmitEnvelope(Request):
    """The envelope holds the idempotency key."""

    envelope: ThreadMessageEnvelopeV1
    text: str
    closed_elsewhere: bool = False
    allow_secret: bool = False


class ShowRelay(Request):
    delivery: Ref
    timeout: Timeout = 0
    """Seconds to wait for it to settle."""


class ChangeRelay(Mutation):
    delivery: Ref


class ResendRelay(ChangeRelay):
    closed_elsewhere: bool = False


class ChangeForeign(Mutation):
    locator: Locator


class ListDeliveries(PageRequest):
    thread: Ref


class RelayProgress(Model):
    """One delivery for the user's eyes: its receipt, with the content and how its run stands."""

    receipt: ThreadDeliveryReceiptV1
    text: str
    source_title: str | None
    target_title: str
    target_thread: str | None
    """The thread to open: the target, a foreign target's stand-in, or the child once it exists."""
    child: bool
    """A manager proposed it together with its target."""
    action: str | None
    """Its open proposal."""
    after_run: str | None
    progress: str
    """Where it stands, as a sentence."""
    blockers: list[Finding]
    run_status: RunStatus | None
    needs_you: bool
    """The target waits for the user."""
    answer: str | None
    """Bounded. None until the run has ended."""
    plain_output: bool = False
    """The target runs commands, so its answer is their output and no Markdown."""
    error: Problem | None
    files: int
    added: int
    removed: int
    checks: list[Check]
    offers: list[Literal["cancel", "resend"]]


class Approval(Request):
    action: Ref
    digest: Name
    """That of the proposal which the user saw."""
    text: str | None = None
    """The user's edit, which is then sent as the user's own words."""


class ApproveProposals(Mutation):
    """All of them, or none."""

    proposals: list[Approval] = Field(min_length=1, max_length=limits.RELAY_OUTSTANDING)


class Receipts(Model):
    items: list[ThreadDeliveryReceiptV1]


class ProjectPair(Model):
    """Each project's threads may list, read and address the other's."""

    projects: list[str]
    names: list[str]
    allowed_at: datetime


class ChangePair(Mutation):
    projects: list[Ref] = Field(min_length=2, max_length=2)
