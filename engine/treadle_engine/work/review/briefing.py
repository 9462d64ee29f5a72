"""Telling an agent that its work was reverted, which it would not otherwise know."""

import sqlalchemy as sql

from treadle_engine.store.tables import DELIVERIES, JOBS, RUNS, ThreadRow
from treadle_engine.store.transaction import Reader
from treadle_engine.threads import jobs, runs
from treadle_engine.threads.wording import listed
from treadle_engine.work.review.intent import intent_of

_BRIEFED_PATHS = 50


def brief(db: Reader, thread: ThreadRow) -> str | None:
    reverts = "thread = ? AND kind = 'revert' AND +status = 'succeeded' ORDER BY ordinal"
    done = db.plain_all(JOBS, reverts, thread.id)
    if not done:
        return None
    since = _last_heard(db, thread)
    news = {
        job.id: job
        for job in map(jobs.describe, done)
        if job.ended_at and job.ended_at.timestamp() > since
    }
    for job in list(news):
        # A revert that was undone before the agent could hear of it is no news.
        if (undone := intent_of(db, job).undoes) in news:
            del news[undone], news[job]
    if not news:
        return None
    lines = [f"- {job.summary} ({listed(job.paths, _BRIEFED_PATHS)})" for job in news.values()]
    return (
        "Since your last turn, the user did this to your earlier changes. Read these files again "
        "before you rely on them, and do not redo what was reverted unless asked.\n\n"
        + "\n".join(lines)
    )


def _last_heard(db: Reader, thread: ThreadRow) -> float:
    """When the last run ended whose message reached the agent."""
    arrived = sql.exists().where(
        DELIVERIES.c.id == RUNS.c.delivery, DELIVERIES.c.state == "delivered"
    )
    run = db.first(RUNS, RUNS.c.thread == thread.id, arrived, order=RUNS.c.receipt_record.desc())
    receipt = run and runs.receipt_of(db, run)
    return receipt.at if receipt else 0
