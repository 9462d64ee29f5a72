"""Jobs on record: each change of one is a record, and so part of the narrative."""

from typing import Any

from treadle_engine.contracts.base import Model
from treadle_engine.contracts.jobs import UNFINISHED, Job, JobKind
from treadle_engine.store.clock import moment
from treadle_engine.store.table import one_of
from treadle_engine.store.tables import JOBS, THREADS, JobRow
from treadle_engine.store.transaction import Condition, Reader, Transaction, new_id
from treadle_engine.threads import journal
from treadle_engine.threads.records import ENGINE, JobChanged

IS_UNFINISHED = JOBS.c.status.in_(UNFINISHED)
_UNFINISHED = f"status {one_of(UNFINISHED)}"


def describe(row: JobRow) -> Job:
    return Job.model_validate_json(row.shown)


def read_job(db: Reader, job: str) -> Job:
    return describe(db.get(JOBS, job))


def unfinished(db: Reader, *conditions: Condition) -> list[JobRow]:
    return db.all(JOBS, IS_UNFINISHED, *conditions, order=JOBS.c.ordinal)


def all_unfinished(db: Reader) -> list[JobRow]:
    """They are few, and this is the quick way for what is asked at each commit."""
    return db.plain_all(JOBS, f"{_UNFINISHED} ORDER BY +ordinal")


def begin(
    tx: Transaction,
    thread: str,
    kind: JobKind,
    *,
    intent: Model | None = None,
    actor: str = ENGINE,
    **fields: Any,
) -> Job:
    """`fields` are those of `Job`. It is queued unless they say otherwise."""
    job = _timed(tx, Job(id=new_id(), kind=kind, thread=thread, **fields))
    tx.insert(
        JOBS,
        id=job.id,
        thread=thread,
        environment=tx.get(THREADS, thread).environment,
        run=job.run,
        parent=job.parent,
        kind=kind,
        status=job.status,
        shown=job.model_dump_json(),
        intent=intent.model_dump_json() if intent else None,
    )
    _record(tx, job, actor)
    return job


def update(
    tx: Transaction, job_id: str, *, intent: Model | None = None, actor: str = ENGINE, **fields: Any
) -> Job:
    before = read_job(tx, job_id)
    job = _timed(tx, Job.model_validate(before.model_dump() | fields))
    if intent:
        tx.update(JOBS, job_id, intent=intent.model_dump_json())
    if job != before:
        tx.update(JOBS, job_id, status=job.status, shown=job.model_dump_json())
        _record(tx, job, actor)
    return job


def _timed(tx: Transaction, job: Job) -> Job:
    if job.status == "running":
        return job.model_copy(update={"started_at": job.started_at or moment(tx.now)})
    if job.status not in UNFINISHED:
        return job.model_copy(update={"ended_at": job.ended_at or moment(tx.now)})
    return job


def _record(tx: Transaction, job: Job, actor: str) -> None:
    journal.append(tx, job.thread, JobChanged(job=job), run=job.run, actor=actor)
    tx.publish("jobs", job.thread)
    tx.publish("thread", job.thread)
