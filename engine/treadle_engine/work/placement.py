"""Which runs are on which host, and how many more it may take."""

import sqlalchemy as sql

from treadle_engine.store.tables import ENVIRONMENTS, RUNS, THREADS, RunRow
from treadle_engine.store.transaction import Condition, Reader
from treadle_engine.threads import runs
from treadle_engine.work.settings import read_settings


def host_of(db: Reader, thread: str) -> str:
    return db.get(ENVIRONMENTS, db.get(THREADS, thread).environment).host


def is_on(host: str) -> Condition:
    """Of a run."""
    return sql.exists().where(
        THREADS.c.id == RUNS.c.thread,
        ENVIRONMENTS.c.id == THREADS.c.environment,
        ENVIRONMENTS.c.host == host,
    )


def started_on(db: Reader, host: str) -> list[RunRow]:
    return db.all(RUNS, runs.IS_STARTED, is_on(host))


def free_places(db: Reader, host: str) -> int:
    """How many more runs the cap lets work there. A run that waits for the user does not count."""
    working = db.count(RUNS, runs.IS_STARTED, RUNS.c.status != "waiting", is_on(host))
    return read_settings(db).working_runs - working
