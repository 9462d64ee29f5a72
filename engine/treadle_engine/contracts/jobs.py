"""Jobs: what Treadle itself does in a workspace. Each is on record before it has any effect."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from treadle_engine.contracts import limits
from treadle_engine.contracts.base import (
    Model,
    Mutation,
    PageRequest,
    Problem,
    Ref,
    Request,
    Timeout,
)

JobKind = Literal["worktree", "setup", "check", "revert", "commit", "land", "push", "pull_request"]
JobStatus = Literal["queued", "running", "succeeded", "failed", "cancelled"]
JobOffer = Literal["retry", "skip", "undo", "send_back", "land_anyway"]

UNFINISHED: tuple[JobStatus, ...] = ("queued", "running")


class Job(Model):
    id: str
    kind: JobKind
    thread: str
    run: str | None = None
    parent: str | None = None
    """The landing that a setup or a check is part of."""
    name: str = ""
    """A check's name."""
    status: JobStatus = "queued"
    summary: str = ""
    """A sentence: what it is doing now, or how it went."""
    error: Problem | None = None
    tree: str | None = None
    """The snapshot that it is bound to."""
    command: str | None = None
    exit_code: int | None = None
    commit: str | None = None
    url: str | None = None
    paths: list[str] = []
    """Those that it changed, that conflict, or that are in the way."""
    partial: bool = False
    """A revert that took back only some of its run's changes."""
    offers: list[JobOffer] = []
    """What `job.take_offer` can do for it now."""
    started_at: datetime | None = None
    ended_at: datetime | None = None


class JobOutput(Model):
    text: str
    offset: int
    """Read on from here."""
    skipped: bool = False
    """Output between the offset asked for and this text was past the limit, and is not kept."""
    ended: bool


class Taken(Model):
    """What came of an offer: another job, a run, or neither."""

    job: Job | None = None
    run: str | None = None


class ListJobs(PageRequest):
    thread: Ref
    parent: Ref | None = None


class WaitForJob(Request):
    job: Ref
    timeout: Timeout = limits.WAIT_SECONDS
    """After this many seconds it is returned as it stands."""


class ReadJobOutput(Request):
    job: Ref
    offset: int = Field(default=0, ge=0, lt=2**63)
    timeout: Timeout = 0
    """Seconds to wait when there is nothing new."""


class CancelJob(Mutation):
    job: Ref


class TakeOffer(Mutation):
    job: Ref
    offer: JobOffer
