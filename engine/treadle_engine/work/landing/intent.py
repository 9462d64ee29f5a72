"""What a commit, landing, push or pull request has on record, and what it reads from the past."""

from typing import Any

from treadle_engine.contracts.base import Model
from treadle_engine.contracts.errors import Code
from treadle_engine.contracts.host_landing import Landed, Move, PullRequest
from treadle_engine.contracts.jobs import JobKind
from treadle_engine.store.tables import JOBS, JobRow
from treadle_engine.store.transaction import Reader
from treadle_engine.threads import jobs

KINDS: tuple[JobKind, ...] = ("commit", "land", "push", "pull_request")
IS_ACT = JOBS.c.kind.in_(KINDS)


class Intent(Model):
    message: str
    squash: bool = False
    anyway: bool = False
    pull_request: PullRequest | None = None

    # How far a landing has come.
    head: str | None = None
    """The commit that holds the work."""
    checked_on: str | None = None
    """The base's commit, when the checks last ended."""
    failed: list[str] = []
    verdict: str = ""
    """What the checks said, as the end of a sentence."""
    move: Move | None = None
    catch_up: Move | None = None
    """Set once the base has moved."""
    keep_copies: bool = False

    def but(self, **fields: Any) -> "Intent":
        return self.model_copy(update=fields)


def intent_of(row: JobRow) -> Intent:
    return Intent.model_validate_json(row.intent or "")


def last_landed(db: Reader, environment: str) -> Landed | None:
    landings = (JOBS.c.environment == environment, JOBS.c.kind == "land")
    row = db.first(JOBS, *landings, JOBS.c.status == "succeeded", order=JOBS.c.ordinal.desc())
    if row is None:
        return None
    intent = intent_of(row)
    assert intent.head and intent.move, "a landing succeeds only after its move"
    return Landed(head=intent.head, commit=intent.move.new)


def conflicted_paths(db: Reader, environment: str) -> list[str]:
    """The files that have conflicted since the workspace's work last landed."""
    paths: set[str] = set()
    landings = (JOBS.c.environment == environment, JOBS.c.kind == "land")
    for job in map(jobs.describe, db.all(JOBS, *landings, order=JOBS.c.ordinal.desc())):
        if job.status == "succeeded":
            break
        if job.error and job.error.code == Code.MERGE_CONFLICT:
            paths.update(job.paths)
    return sorted(paths)
