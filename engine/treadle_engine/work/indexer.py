"""Keeps the search index up with the narrative, without slowing a thread that is streaming."""

import asyncio
import logging
from collections.abc import Collection

import sqlalchemy as sql

from treadle_engine.contracts.errors import TreadleError
from treadle_engine.store.store import Store
from treadle_engine.store.tables import RUNS, THREADS
from treadle_engine.store.transaction import Condition, Subject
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
        try:
            for thread in self._store.db.all(THREADS, search_index.IS_BEHIND, *conditions):
                await self._index(thread.id, thread.narrative_cursor)
        except TreadleError as error:
            log.warning("The search index is behind: %s", error.message)

    async def _index(self, thread_id: str, version: int) -> None:
        db = self._store.db
        behind = (
            THREADS.c.id == thread_id,
            THREADS.c.search_cursor < version,
            search_index.IS_BEHIND,
        )
        while thread := db.first(THREADS, *behind):
            with self._store.transaction() as tx:
                search_index.index_batch(tx, thread)
            await asyncio.sleep(0)

    def _committed(self, subjects: Collection[Subject]) -> None:
        if any(topic in ("thread", "narrative") for topic, _ in subjects):
            self._woken.set()
