"""What a run left that can be checked."""

from datetime import datetime
from typing import Literal

from treadle_engine.contracts.base import Model


class Change(Model):
    """One file's difference between the snapshots taken before and after a run."""

    path: str
    old_path: str | None = None
    status: Literal["added", "modified", "deleted", "renamed"]
    added: int
    removed: int
    binary: bool
    line_endings: bool = False
    """Its line endings changed."""
    executable: bool | None = None
    """What its executable bit became, when that changed."""
    old_size: int | None = None
    size: int | None = None
    reported: bool = False
    """The agent said that it changed this file."""
    meanwhile: bool = False
    """Nothing shows that the run made this change, so it may be somebody else's."""


class Skipped(Model):
    """Something that a snapshot left out, so that changes to it are not seen."""

    path: str
    reason: str


class Check(Model):
    name: str
    status: Literal["queued", "running", "passed", "failed", "skipped"]
    stale: bool
    """The files are no longer those that it ran on."""
    unverified: bool = False
    """It counts as stale only since its host is out of reach, so the files cannot be compared."""
    job: str
    command: str
    tree: str | None
    exit_code: int | None
    seconds: float | None


class Usage(Model):
    """The session's totals, as far as the agent reports them."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    context_used: int | None = None
    context_size: int | None = None
    cost: float | None = None
    currency: str | None = None
    quota_used_percent: float | None = None
    quota_resets_at: datetime | None = None


class ReportedDiff(Model):
    """An edit as the agent describes it."""

    path: str
    status: Literal["added", "modified", "deleted"] = "modified"
    patch: str
    """Unified diff hunks, without file headers."""
    added: int
    removed: int


class FileDiff(Change):
    patch: str
    """Unified diff hunks, without file headers. Empty for a binary file."""
    truncated: bool = False
