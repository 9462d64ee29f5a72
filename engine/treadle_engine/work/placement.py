"""Which runs are on which host, and how many more it may take."""

from treadle_engine.contracts.runs import STARTED
from treadle_engine.store.table import one_of
from treadle_engine.store.tables import ENVIRONMENTS, RUNS, THREADS, RunRow
from treadle_engine.store.transaction import Reader
from treadle_engine.work.settings import read_settings

_STARTED_ON = f"""status {one_of(STARTED)} AND ? = (
    SELECT host FROM threads JOIN environments ON environments.id = threads.environment
    WHERE threads.id = runs.thread
)"""


def host_of(db: Reader, thread: str) -> str:
    return db.get(ENVIRONMENTS, db.get(THREADS, thread).environment).host


def started_on(db: Reader, host: str) -> list[RunRow]:
    return db.plain_all(RUNS, _STARTED_ON, host)


def free_places(db: Reader, host: str) -> int:
    """How many more runs the cap lets work there. A run that waits for the user does not count."""
    working = sum(run.status != "waiting" for run in started_on(db, host))
    return read_settings(db).working_runs - working
