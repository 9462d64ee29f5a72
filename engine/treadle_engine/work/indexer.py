"""Keeps the search index up with the narrative, without slowing a thread that is streaming."""

import asyncio
import logging
from collections.abc import Collection

import sqlalchemy as sql

from treadle_engine.contracts.errors import TreadleError
from treadle_engine.store.store import Store
from treadle_engine.store.tables import RUNS, THREADS
from treadle_engine.store.transaction import Condition, Subject, Transaction
from treadle_engine.threads import runs, search_index

log = logging.getLogger(__name__)

_PAUSE_SECONDS = 2


class Indexer:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._woken = asyncio.Event()
        self._woken.set()
        store.on_commit.append(self._committed)

    async def run(self) -> None:
        at_rest = THREADS.c.id.not_in(sql.select(RUNS.c.thread).where(runs.IS_STARTED))
        while True:
            await self._woken.wait()
            await asyncio.sleep(_PAUSE_SECONDS)
            self._woken.clear()
            await self.catch_up(at_rest)

    async def catch_up(self, *conditions: Condition) -> None:
        """Index all that was committed before now. What cannot be written is left for later."""
        behind = self._store.db.all(THREADS, search_index.IS_BEHIND, *conditions)
        goals = {thread.id: thread.narrative_cursor for thread in behind}
        try:
            while goals:
                with self._store.transaction() as tx:
                    _index_some(tx, goals)
                await asyncio.sleep(0)
        except TreadleError as error:
            log.warning("The search index is behind: %s", error.message)

    def _committed(self, subjects: Collection[Subject]) -> None:
        if any(topic in ("thread", "narrative") for topic, _ in subjects):
            self._woken.set()


def _index_some(tx: Transaction, goals: dict[str, int]) -> None:
    """No more than takes a moment. A thread leaves `goals` when it has reached its version."""
    room = search_index.BATCH_ITEMS
    while goals and room > 0:
        thread_id, version = next(iter(goals.items()))
        thread = tx.find(THREADS, thread_id)
        goal = min(version, thread.narrative_cursor) if thread and not thread.deleted_at else 0
        if thread and thread.search_cursor < goal:
            room -= 1 + search_index.index_batch(tx, thread, room)
        else:
            del goals[thread_id]
