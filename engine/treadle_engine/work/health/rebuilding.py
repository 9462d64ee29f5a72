"""Rebuilds projections beside the running engine.

The folding is done on a worker thread, and only what differs is written, a little at a time. So
no reader meets a half-built narrative, and agents go on streaming.
"""

import asyncio
from functools import partial

import sqlalchemy as sql

from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.health import Rebuilt
from treadle_engine.store.store import Store
from treadle_engine.store.tables import THREADS, ThreadRow
from treadle_engine.store.transaction import Condition, Reader, gone
from treadle_engine.threads.items import QUEUE_POSITION
from treadle_engine.threads.refolding import Differences, Refolder
from treadle_engine.work.indexer import Indexer
from treadle_engine.work.thread_rows import IS_KEPT

_BATCH = 50
_DROP_STRAY_TEXT = sql.text(
    "DELETE FROM search_text WHERE rowid IN "
    "(SELECT id FROM search_text_content EXCEPT SELECT ordinal FROM search_entries)"
)
_DROP_UNFOUNDED_ENTRIES = sql.text("""
    DELETE FROM search_entries WHERE thread = :thread AND (
        NOT EXISTS (SELECT 1 FROM search_text_content WHERE id = ordinal)
        OR item != '' AND item NOT IN (
            SELECT id FROM items WHERE thread = :thread AND position < :queue AND kind != 'unknown'
        )
    )
""")


async def rebuild(store: Store, indexer: Indexer, *which: Condition) -> Rebuilt:
    with store.transaction() as tx:
        tx.execute(_DROP_STRAY_TEXT)
    threads = [row.id for row in store.db.query(sql.select(THREADS.c.id).where(IS_KEPT, *which))]
    records, repaired, unreadable = 0, [], {}
    refolder = Refolder(store.db)
    for thread in threads:
        try:
            if await _rebuild_thread(store, refolder, thread):
                repaired.append(thread)
            records += refolder.folded
        except TreadleError as error:
            if error.code == Code.STORE_DAMAGED:
                unreadable[thread] = error.message
            elif error.code != Code.NOT_FOUND:
                raise
    # Not in a `finally`: when this is cancelled, the worker thread may still be using it.
    refolder.close()
    await indexer.catch_up(THREADS.c.id.not_in(unreadable), *which)
    return Rebuilt(threads=len(threads), records=records, repaired=repaired, unreadable=unreadable)


async def _rebuild_thread(store: Store, refolder: Refolder, thread: str) -> bool:
    differences, was_indexed = await store.read_aside(partial(_compare, refolder, thread))
    if differences.items or differences.cursor:
        await _mend_narrative(store, refolder, thread, differences.items)
    if differences or not was_indexed:
        _index_afresh(store, thread)
    return bool(differences)


def _compare(refolder: Refolder, thread: str, db: Reader) -> tuple[Differences, bool]:
    row = _kept_thread(db, thread)
    return refolder.compare(db, row), row.search_cursor == row.narrative_cursor


async def _mend_narrative(store: Store, refolder: Refolder, thread: str, wrong: set[str]) -> None:
    left = sorted(wrong)
    while True:
        with store.transaction() as tx:
            _kept_thread(tx, thread)
            # What was folded meanwhile may have been folded onto something wrong.
            for item in {*left[:_BATCH], *refolder.catch_up(tx)}:
                refolder.mend(tx, item)
            tx.update(THREADS, thread, narrative_cursor=refolder.folded)
            tx.publish("narrative", thread)
        del left[:_BATCH]
        if not left:
            return
        await asyncio.sleep(0)


def _index_afresh(store: Store, thread: str) -> None:
    """The indexer rewrites each entry that differs, but sees only those that it would make."""
    with store.transaction() as tx:
        tx.execute(_DROP_UNFOUNDED_ENTRIES, thread=thread, queue=QUEUE_POSITION)
        tx.update(THREADS, thread, search_cursor=0)


def _kept_thread(db: Reader, thread: str) -> ThreadRow:
    row = db.get(THREADS, thread)
    if row.deleted_at is not None:
        raise gone()
    return row
