"""Removes what deleted threads and projects leave. Every step can be taken again."""

import asyncio
import json
from typing import TYPE_CHECKING, Any

from treadle_engine.store.blobs import RELEASED
from treadle_engine.store.store import Store
from treadle_engine.store.table import Table
from treadle_engine.store.tables import (
    ATTACHMENTS,
    BLOBS,
    CHUNKS,
    DELIVERIES,
    ENVIRONMENTS,
    FEED,
    ITEMS,
    JOBS,
    POSTS,
    PROJECTS,
    RECORDS,
    RUNS,
    SEARCH_ENTRIES,
    THREADS,
    ThreadRow,
)
from treadle_engine.store.transaction import Transaction
from treadle_engine.work.lifecycle.journals import forget_replies
from treadle_engine.work.races.rows import forget_races

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop

_ROWS_AT_ONCE = 250
# Each statement walks all the threads that it is given, also those that are empty by then.
_THREADS_A_STATEMENT = 50
# The tables that grow with a thread. A row goes before those that it is read with.
_LARGE: tuple[Table[Any], ...] = (
    RUNS,
    DELIVERIES,
    POSTS,
    JOBS,
    SEARCH_ENTRIES,
    CHUNKS,
    ITEMS,
    RECORDS,
)
_SOME_ROWS = f"""
    SELECT rowid FROM {{table}} WHERE thread IN (SELECT value FROM json_each(?))
    LIMIT {_ROWS_AT_ONCE}
"""


async def purge_threads(work: "Workshop", ids: list[str]) -> None:
    """For one of `Batches`. Their rows go last, as the record of this duty."""
    store = work.store
    threads = store.db.all(THREADS, THREADS.c.id.in_(ids))
    for first in range(0, len(ids), _THREADS_A_STATEMENT):
        await _empty(store, ids[first : first + _THREADS_A_STATEMENT])
    for attachment in store.db.all(ATTACHMENTS, ATTACHMENTS.c.thread.in_(ids)):
        work.copies.cancel(attachment.id)
    place = store.db.get(ENVIRONMENTS, threads[0].environment)
    if not work.hosts.is_revoked(place.host):
        host = work.hosts.require(place.host)
        for thread in ids:
            await host.clear_shelf(thread)
    others = (THREADS.c.environment == place.id, THREADS.c.id.not_in(ids))
    is_last = place.managed and not store.db.first(THREADS, *others)
    if is_last:
        await work.worktrees.release(place.id)
    with store.transaction() as tx:
        _remove_rows(tx, threads)
        if is_last:
            tx.delete(ENVIRONMENTS, ENVIRONMENTS.c.id == place.id)
        tx.publish("environments")
    store.collect_blobs()


async def purge_project(work: "Workshop", project: str) -> None:
    """For a project whose threads have gone. Its own folder is only forgotten."""
    places = ENVIRONMENTS.c.project == project
    for place in work.store.db.all(ENVIRONMENTS, places):
        if place.managed:
            await work.worktrees.release(place.id)
    with work.store.transaction() as tx:
        tx.delete(ENVIRONMENTS, places)
        tx.delete(PROJECTS, PROJECTS.c.id == project)
        tx.publish("project", project)
        tx.publish("environments")


async def _empty(store: Store, threads: list[str]) -> None:
    """In short commits, so that a long history holds up nothing else."""
    ids = json.dumps(threads)
    for table in _LARGE:
        some = _SOME_ROWS.format(table=table.name)
        while store.db.plain_query(some, ids):
            with store.transaction() as tx:
                tx.plain_execute(f"DELETE FROM {table.name} WHERE rowid IN ({some})", [(ids,)])
            await asyncio.sleep(0)
    held = BLOBS.c.holder.in_(threads)
    while blobs := store.db.all(BLOBS, held, limit=_ROWS_AT_ONCE):
        with store.transaction() as tx:
            for blob in blobs:
                tx.insert(BLOBS, id=blob.id, holder=RELEASED, size=blob.size)
            tx.delete(BLOBS, held, BLOBS.c.id.in_([blob.id for blob in blobs]))
        store.collect_blobs()
        await asyncio.sleep(0)


def _remove_rows(tx: Transaction, threads: list[ThreadRow]) -> None:
    ids = [thread.id for thread in threads]
    for attachment in tx.all(ATTACHMENTS, ATTACHMENTS.c.thread.in_(ids)):
        tx.release_blobs(attachment.id)
    tx.delete(FEED, FEED.c.id.in_(ids))
    # Work that was in flight may have written since the mark.
    for holder in {blob.holder for blob in tx.all(BLOBS, BLOBS.c.holder.in_(ids))}:
        tx.release_blobs(holder)
    forget_replies(tx, ids)
    for thread in ids:
        # This one entry stays, to tell a client that was away.
        tx.publish("thread", thread)
    tx.delete(THREADS, THREADS.c.id.in_(ids))
    forget_races(tx, {thread.race for thread in threads if thread.race})
