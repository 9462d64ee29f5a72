"""The ordered feed of committed changes, and waiting for the next one."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable

from treadle_engine.contracts import limits
from treadle_engine.contracts.system import FeedEntry, FeedPage
from treadle_engine.store.tables import FEED
from treadle_engine.store.transaction import Reader, Subject, Transaction


def read_feed(db: Reader, cursor: int | None) -> FeedPage:
    if cursor is None:
        newest = db.first(FEED, order=FEED.c.cursor.desc())
        return FeedPage(items=[], cursor=newest.cursor if newest else 0)
    rows = db.plain_all(FEED, "cursor > ? ORDER BY cursor LIMIT ?", cursor, limits.PAGE_ITEMS)
    entries = [FeedEntry(cursor=row.cursor, topic=row.topic, id=row.id) for row in rows]
    return FeedPage(items=entries, cursor=rows[-1].cursor if rows else cursor)


def start_afresh(tx: Transaction) -> None:
    """A restored feed has gone back in time, so publish it all past any cursor that is held."""
    for row in tx.all(FEED):
        tx.publish(row.topic, row.id)
    tx.insert(FEED, cursor=int(tx.now * 1_000_000), topic="settings", id="")


class Waiters:
    """Sleeps until a commit publishes a subject. Nothing polls."""

    def __init__(self) -> None:
        self._waiting: dict[Subject | None, set[asyncio.Future[None]]] = defaultdict(set)

    async def wait(self, *subjects: Subject) -> None:
        """For the first of these. Without a subject, any one will do."""
        woken = asyncio.get_running_loop().create_future()
        wanted: set[Subject | None] = set(subjects) or {None}
        for subject in wanted:
            self._waiting[subject].add(woken)
        try:
            await woken
        finally:
            for subject in wanted:
                self._waiting[subject].discard(woken)
                if not self._waiting[subject]:
                    del self._waiting[subject]

    def wake(self, subjects: Iterable[Subject]) -> None:
        for subject in (None, *subjects):
            for waiter in self._waiting.get(subject, ()):
                if not waiter.done():
                    waiter.set_result(None)
