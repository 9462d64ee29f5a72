"""Runs: one outcome sent to a thread, and all it caused."""

from datetime import datetime
from typing import Literal

from treadle_engine.contracts import limits
from treadle_engine.contracts.attachments import Attachment
from treadle_engine.contracts.base import (
    Authority,
    Model,
    Mutation,
    PageRequest,
    Problem,
    Ref,
    Request,
    Timeout,
)
from treadle_engine.contracts.evidence import Change, Check, FileDiff, Skipped, Usage
from treadle_engine.contracts.preflight import Finding

FinalStatus = Literal["succeeded", "failed", "cancelled", "interrupted", "uncertain"]
RunStatus = Literal["queued", "starting", "running", "waiting", "stopping"] | FinalStatus

STARTED: frozenset[RunStatus] = frozenset({"starting", "running", "waiting", "stopping"})
LIVE: frozenset[RunStatus] = STARTED | {"queued"}

DeliveryState = Literal[
    "pending",
    "claimed",
    "dispatching",
    "delivered",
    "acknowledged",
    "answered",
    "uncertain",
    "expired",
    "cancelled",
    "failed",
]

Offer = Literal["continue", "resend", "restart"]
RelayMode = Literal["user_authored", "agent_proposed_user_approved"]


class Relayed(Model):
    """Where a message came from, when another thread sent it."""

    delivery: str
    """The id of its receipt."""
    source: str | None
    title: str | None
    """The source's, when the message was sent."""
    mode: RelayMode


class Hold(Model):
    """Why a queued run has not started."""

    reason: Literal["earlier_run", "held", "blocker", "cap", "job", "archived", "carrier"]
    """`held` lasts until the user resumes or drops the run. The others clear by themselves."""
    message: str
    blockers: list[Finding] = []
    jobs: list[str] = []
    """The setup, checks or the like that it waits for."""


class Run(Model):
    id: str
    thread: str
    number: int | None
    """Its place among the thread's started runs."""
    status: RunStatus
    text: str
    attachments: list[Attachment]
    relayed: Relayed | None = None
    answer: str | None
    """The agent's last message, or the end of one that is past the limit."""
    answer_length: int
    """Characters in the whole message."""
    error: Problem | None
    delivery: DeliveryState
    hold: Hold | None
    follows: str | None
    """The run that this one replaces, repeats or continues."""
    offers: list[Offer]
    """What `run.continue` would do for it now."""
    quiet_seconds: float | None
    """Awake time since the agent last spoke, once that is long enough to mention."""
    out_of_reach: Finding | None = None
    """Why a started run's host cannot be reached. Its turn goes on there, and a stop waits."""
    authority: Authority | None
    model: str | None
    route: str | None
    instruction_digests: dict[str, str]
    changes: list[Change]
    skipped: list[Skipped]
    checks: list[Check]
    usage: Usage | None
    admitted_at: datetime
    started_at: datetime | None
    ended_at: datetime | None


class Send(Mutation):
    thread: Ref
    text: str
    """It may be empty when there are attachments."""
    attachments: list[Ref] = []
    """From `attachment.add`. The send waits for those that are still being copied."""
    allow_secret: bool = False
    """Send it although it seems to hold a key or a password."""
    steer: bool = False
    """Enter the live turn instead of queueing. The reply is the live run."""
    expected_revision: int | None = None


class EditRun(Mutation):
    run: Ref
    text: str | None = None
    attachments: list[Ref] | None = None
    """What is not given stays as it was."""
    allow_secret: bool = False


class ChangeRun(Mutation):
    run: Ref


class ShowRun(Request):
    run: Ref


class WaitForRun(Request):
    run: Ref
    timeout: Timeout = limits.WAIT_SECONDS
    """After this many seconds the run is returned as it stands."""


class ListRuns(PageRequest):
    thread: Ref


class DiffRun(PageRequest):
    run: Ref
    path: str | None = None
    """Only this file."""


class RunDiff(Model):
    items: list[FileDiff]
    next_cursor: str | None
    skipped: list[Skipped]
