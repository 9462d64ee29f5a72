"""What a carrier is told."""

from collections.abc import Sequence

from treadle_engine.contracts.carrying import Attempt, Decision, Orders
from treadle_engine.store.tables import (
    ACTIONS,
    ATTEMPTS,
    DELIVERIES,
    RUNS,
    SESSIONS,
    THREADS,
    AttemptRow,
)
from treadle_engine.store.transaction import Reader
from treadle_engine.threads import actions, runs
from treadle_engine.work.approvals import allows
from treadle_engine.work.carrying.tables import LEASES
from treadle_engine.work.ending import attempt_of
from treadle_engine.work.projects import workspace_of


def live_attempt(db: Reader, thread: str) -> Attempt | None:
    run = runs.started_run(db, thread)
    if run is None or run.attempt is None or attempt_of(db, run).ending:
        return None
    return describe_attempt(db, run.attempt)


def describe_attempt(db: Reader, attempt_id: str) -> Attempt:
    attempt = db.get(ATTEMPTS, attempt_id)
    run = db.get(RUNS, attempt.run)
    start = runs.start_of(db, run)
    assert start, "only a started run has an attempt"
    return Attempt(
        id=attempt.id,
        thread=run.thread,
        run=run.id,
        status=run.status,
        message=run.delivery,
        delivery=db.get(DELIVERIES, run.delivery).state,
        epoch=attempt.epoch,
        checkpoint=attempt.checkpoint,
        revision=attempt.checkpoint_revision,
        position=db.get(LEASES, attempt.id).position,
        session=db.get(SESSIONS, run.thread).session,
        workspace=workspace_of(db, db.get(THREADS, run.thread)),
        authority=start.body.authority,
        model=start.body.model,
    )


def orders_for(db: Reader, attempt: AttemptRow, requests: Sequence[str]) -> Orders:
    asked = (ACTIONS.c.attempt == attempt.id, ACTIONS.c.request.in_(requests))
    decisions = [
        Decision(
            request=row.request or "",
            allow=allows(row.decision),
            answers=actions.read_action(db, row).answers,
        )
        for row in db.all(ACTIONS, *asked, ~actions.IS_OPEN, order=ACTIONS.c.ordinal)
    ]
    return Orders(stop=db.get(RUNS, attempt.run).status == "stopping", decisions=decisions)
