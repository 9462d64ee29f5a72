"""The turn that is at work in a thread, which is what a steer is aimed at."""

from treadle_engine.store.tables import ATTEMPTS, RunRow
from treadle_engine.store.transaction import Reader
from treadle_engine.threads import runs
from treadle_engine.work.ending import turn_is_live


def active_turn(db: Reader, thread: str | None) -> str | None:
    """The agent's id for the live turn. Until it has named one, the run's id stands for it."""
    run = _live_run(db, thread)
    return (db.get(ATTEMPTS, run.attempt).turn or run.id) if run else None


def is_active_turn(db: Reader, thread: str | None, turn: str | None) -> bool:
    """By either of its ids."""
    run = _live_run(db, thread)
    return run is not None and turn in (run.id, active_turn(db, thread))


def _live_run(db: Reader, thread: str | None) -> RunRow | None:
    run = runs.started_run(db, thread) if thread else None
    return run if run and run.status != "stopping" and turn_is_live(db, run) else None
