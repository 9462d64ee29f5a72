"""How long an outside carrier may be silent before its attempt is taken from it."""

import sqlalchemy as sql

from treadle_engine.contracts import limits
from treadle_engine.store.tables import ATTEMPTS, RUNS, RunRow
from treadle_engine.store.transaction import Reader, Transaction
from treadle_engine.threads import runs
from treadle_engine.work.carrying.tables import LEASES

# The sweep that finds it takes up the other half.
_STOP_GRACE_SECONDS = limits.STOP_SECONDS / 2


def leased_runs(db: Reader) -> list[RunRow]:
    """Those that an outside carrier has, and has not finished."""
    started = db.all(RUNS, runs.IS_STARTED, sql.exists().where(LEASES.c.id == RUNS.c.attempt))
    return [run for run in started if db.get(ATTEMPTS, run.attempt).ending is None]


def is_leased(db: Reader, run: RunRow) -> bool:
    return db.find(LEASES, run.attempt) is not None


def grant(tx: Transaction, attempt: str) -> None:
    tx.insert(LEASES, id=attempt, expires=tx.awake + limits.CLAIM_SECONDS)


def renew(tx: Transaction, run: RunRow) -> None:
    """No sign of life puts off a stop."""
    if run.status != "stopping":
        tx.update(LEASES, run.attempt, expires=tx.awake + limits.CLAIM_SECONDS)


def cut_short(tx: Transaction, run: RunRow) -> None:
    tx.update(LEASES, run.attempt, expires=tx.awake + _STOP_GRACE_SECONDS)
