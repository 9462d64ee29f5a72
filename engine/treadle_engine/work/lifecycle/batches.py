"""Chooses the deleted threads whose rows can go now. An owner's never goes before a dependent's."""

from collections import defaultdict
from operator import itemgetter

import sqlalchemy as sql

from treadle_engine.store.tables import ENVIRONMENTS, THREADS
from treadle_engine.store.transaction import Reader
from treadle_engine.work.thread_rows import IS_DELETED

_THREADS_AT_ONCE = 500

# A worktree is slow to remove and can fail alone, so it has its own step. The rest go by host.
_STEP = sql.case((ENVIRONMENTS.c.managed == 1, ENVIRONMENTS.c.id), else_=ENVIRONMENTS.c.host)
_DELETED = sql.select(THREADS.c.ordinal, THREADS.c.id, THREADS.c.owner, _STEP).where(
    IS_DELETED, ENVIRONMENTS.c.id == THREADS.c.environment
)


class Batches:
    def __init__(self, db: Reader) -> None:
        self._db = db
        self._fruitless: tuple[int, set[str]] | None = None

    def next(self, busy: set[str]) -> dict[str, list[str]]:
        """Each step's threads. `busy` names the threads and the steps that have to wait."""
        # Any commit asks again, and thousands of rows may be waiting for one slow step.
        [(deleted,)] = self._db.plain_query(
            "SELECT count(*) FROM threads WHERE deleted_at IS NOT NULL"
        )
        state = (deleted, busy)
        if not deleted or state == self._fruitless:
            return {}
        batches = _choose(self._db, busy)
        self._fruitless = None if batches else state
        return batches


def _choose(db: Reader, busy: set[str]) -> dict[str, list[str]]:
    batches: defaultdict[str, list[str]] = defaultdict(list)
    # For each owner, the steps that take its dependents. None stands for one that stays.
    taken_by: defaultdict[str, set[str | None]] = defaultdict(set)
    # Newest first, so that each thread is met after all that it owns.
    for _, thread, owner, step in sorted(db.query(_DELETED), key=itemgetter(0), reverse=True):
        is_last = thread not in taken_by or taken_by[thread] == {step}
        is_free = thread not in busy and step not in busy
        goes = is_last and is_free and len(batches[step]) < _THREADS_AT_ONCE
        if goes:
            batches[step].append(thread)
        if owner:
            taken_by[owner].add(step if goes else None)
    return batches
