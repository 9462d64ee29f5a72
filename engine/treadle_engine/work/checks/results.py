"""Check jobs, read as results."""

import sqlalchemy as sql

from treadle_engine.contracts.evidence import Check
from treadle_engine.contracts.jobs import Job
from treadle_engine.store.tables import JOBS, JobRow
from treadle_engine.store.transaction import Condition, Reader
from treadle_engine.threads import jobs

# A landing's checks are about the merged tree, and say nothing of the workspace.
IN_WORKSPACE = sql.and_(JOBS.c.kind == "check", JOBS.c.parent.is_(None))

_STATUSES = {"succeeded": "passed", "cancelled": "skipped"}


def latest(db: Reader, *conditions: Condition) -> list[Job]:
    """The newest of each name, in the order in which they were begun."""
    name = sql.func.json_extract(JOBS.c.shown, "$.name")
    newest = sql.select(sql.func.max(JOBS.c.ordinal)).where(IN_WORKSPACE, *conditions)
    shown = sql.select(JOBS.c.shown).where(
        JOBS.c.ordinal.in_(newest.group_by(name).correlate(None))
    )
    return [Job.model_validate_json(row[0]) for row in db.query(shown.order_by(JOBS.c.ordinal))]


def unfinished(db: Reader) -> list[JobRow]:
    return [row for row in jobs.all_unfinished(db) if row.kind == "check" and not row.parent]


def is_latest(db: Reader, job: Job) -> bool:
    """False for a landing's check, and for one that has been asked for again."""
    return any(each.id == job.id for each in latest(db, JOBS.c.thread == job.thread))


def as_check(job: Job) -> Check:
    """Stale only if it was edited under. The files as they are now are for the caller to weigh."""
    took = job.ended_at - job.started_at if job.started_at and job.ended_at else None
    return Check.model_validate(
        {
            "name": job.name,
            "status": _STATUSES.get(job.status, job.status),
            "stale": bool(job.paths),
            "job": job.id,
            "command": job.command,
            "tree": job.tree,
            "exit_code": job.exit_code,
            "seconds": took.total_seconds() if took is not None else None,
        }
    )
