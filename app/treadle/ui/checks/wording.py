"""Checks and other jobs, in words."""

from collections.abc import Sequence
from typing import NamedTuple

from treadle.ui.kit.controls import Tone
from treadle_engine.contracts.checks import ProjectConfig
from treadle_engine.contracts.evidence import Check
from treadle_engine.contracts.jobs import Job, JobKind, JobOffer, JobStatus


class State(NamedTuple):
    mark: str
    word: str
    tone: Tone


NOT_RUN = State("○", "not run", "muted")
JOB_STATES: dict[JobStatus, State] = {
    "queued": State("○", "waiting", "muted"),
    "running": State("●", "running", "text"),
    "succeeded": State("✓", "passed", "success"),
    "failed": State("✗", "failed", "danger"),
    "cancelled": State("−", "stopped", "muted"),
}
_CHECK_STATES = {
    "queued": JOB_STATES["queued"],
    "running": JOB_STATES["running"],
    "passed": JOB_STATES["succeeded"],
    "failed": JOB_STATES["failed"],
    "skipped": State("−", "skipped", "muted"),
}
JOB_NAMES: dict[JobKind, str] = {
    "worktree": "Worktree",
    "setup": "Setup",
    "check": "Check",
    "revert": "Revert",
    "commit": "Commit",
    "land": "Landing",
    "push": "Push",
    "pull_request": "Pull request",
}
OFFER_NAMES: dict[JobOffer, str] = {
    "retry": "Retry",
    "skip": "Skip",
    "undo": "Undo",
    "send_back": "Send back to the agent",
    "land_anyway": "Land anyway…",
}
OUTSIDE_THE_SANDBOX = (
    "Checks run the agent’s code on the thread’s machine, as you and outside any sandbox, "
    "whatever authority the thread has."
)


def is_under_way(check: Check) -> bool:
    return check.status in ("queued", "running")


def is_stale(check: Check) -> bool:
    return check.stale and check.status in ("passed", "failed")


def check_state(check: Check) -> State:
    state = _CHECK_STATES[check.status]
    if check.unverified and is_stale(check):
        return State("○", f"unverified, had {state.word}", "warning")
    return State("○", f"stale, had {state.word}", "warning") if is_stale(check) else state


def verdict(checks: Sequence[Check]) -> tuple[str, Tone]:
    """How far these results can be relied on."""
    if any(map(is_under_way, checks)):
        return "no verdict yet", "muted"
    if any(check.unverified for check in checks):
        return "cannot be verified now", "warning"
    if any(map(is_stale, checks)):
        return "the files have changed since", "warning"
    if any(check.status != "skipped" for check in checks):
        return "run by Treadle on these exact files", "muted"
    return "", "muted"


def obstacle(config: ProjectConfig) -> str:
    """Why none of the project's commands can run. Empty when they can, or there are none."""
    if config.problem:
        return config.problem
    if config.is_trusted or not (config.checks or config.setup):
        return ""
    if config.trust == "changed":
        return ".treadle.toml has changed since you trusted it, so nothing in it runs."
    return "Nothing in .treadle.toml runs until you trust it."


def job_sentence(job: Job) -> str:
    told = job.error.message if job.error and job.status == "failed" else job.summary
    state = "done" if job.status == "succeeded" else JOB_STATES[job.status].word
    return told or f"{state.capitalize()}."
