"""Folds a thread afresh in a scratch database, to judge its projections and to mend them."""

import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sql

from treadle_engine.contracts.base import Model
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.store import connections
from treadle_engine.store.clock import Clock
from treadle_engine.store.tables import CHUNKS, ITEMS, THREADS, ThreadRow
from treadle_engine.store.transaction import Reader, Transaction
from treadle_engine.threads import journal, search_index
from treadle_engine.threads.folding import fold
from treadle_engine.threads.records import Record

_PROJECTION_SCHEMA = """
    SELECT sql FROM sqlite_master WHERE sql IS NOT NULL
    AND tbl_name IN ('items', 'item_chunks', 'search_entries', 'search_text') ORDER BY rowid
"""
_ITEM_ROWS = sql.text(
    "SELECT items.id, items.*, chunks.number, chunks.text FROM items "
    "LEFT JOIN item_chunks AS chunks ON chunks.thread = items.thread AND chunks.item = items.id "
    "WHERE items.thread = :thread ORDER BY items.id, chunks.number"
)
_SEARCH_ROWS = sql.text(
    "SELECT item, (SELECT text FROM search_text WHERE rowid = ordinal) FROM search_entries "
    "WHERE thread = :thread"
)


@dataclass(frozen=True)
class Differences:
    """Where what is stored is not what the records say."""

    items: set[str]
    search_entries: set[str]
    cursor: bool

    def __bool__(self) -> bool:
        return bool(self.items or self.search_entries or self.cursor)


class Refolder:
    """Holds one thread at a time. Any system thread may use it, but only one at once."""

    def __init__(self, db: Reader) -> None:
        # The empty name is a private file, which SQLite makes only if memory does not suffice.
        driver = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        driver.execute("PRAGMA foreign_keys = ON")
        driver.execute("CREATE TABLE threads (id TEXT PRIMARY KEY, search_cursor INTEGER)")
        for (statement,) in db.plain_query(_PROJECTION_SCHEMA):
            driver.execute(statement)
        driver.execute("BEGIN")
        self._connection = connections.adopt(driver)
        self._scratch = Transaction(self._connection, db.blobs, Clock(), incarnation=0)
        self._thread = ""
        self.folded = 0

    def close(self) -> None:
        self._connection.close()

    def compare(self, db: Reader, thread: ThreadRow) -> Differences:
        """Start over with this thread. Raises `store_damaged` if its records cannot be folded."""
        self._scratch.delete(THREADS)
        self._scratch.published.clear()
        self._scratch.insert(THREADS, id=thread.id, search_cursor=0)
        self._thread, self.folded = thread.id, 0
        self._fold_new_records(db)
        if self.folded < thread.narrative_cursor:
            raise _damaged(self.folded + 1, "is missing")
        return Differences(
            items=self._differing(db, _ITEM_ROWS),
            search_entries=self._differing_entries(db, thread),
            cursor=thread.narrative_cursor != self.folded,
        )

    def catch_up(self, db: Reader) -> set[str]:
        """Fold what was committed meanwhile, and return the items that changed on either side."""
        since = ITEMS.c.thread == self._thread, ITEMS.c.version > self.folded
        self._fold_new_records(db)
        return {item.id for side in (db, self._scratch) for item in side.all(ITEMS, *since)}

    def mend(self, tx: Transaction, item_id: str) -> None:
        """Make the stored item what it is here. Whatever stood in its place differs too."""
        of_thread = ITEMS.c.thread == self._thread
        tx.delete(ITEMS, of_thread, ITEMS.c.id == item_id)
        tx.delete(CHUNKS, CHUNKS.c.thread == self._thread, CHUNKS.c.item == item_id)
        if item := self._scratch.find(ITEMS, self._thread, item_id):
            tx.delete(ITEMS, of_thread, ITEMS.c.position == item.position)
            tx.insert(ITEMS, **item._asdict())
            chunks = self._scratch.all(
                CHUNKS, CHUNKS.c.thread == self._thread, CHUNKS.c.item == item_id
            )
            tx.insert_all(CHUNKS, chunks)

    def _fold_new_records(self, db: Reader) -> None:
        try:
            fold(self._scratch, self._thread, self._new_records(db))
        except (ValueError, LookupError, TypeError) as error:
            raise _damaged(self.folded + 1, "cannot be read") from error

    def _new_records(self, db: Reader) -> Iterator[Record[Model]]:
        for record in journal.scan(db, self._thread, after=self.folded):
            if (record.thread, record.number) != (self._thread, self.folded + 1):
                raise _damaged(self.folded + 1, "is missing")
            yield record
            self.folded = record.number

    def _differing_entries(self, db: Reader, thread: ThreadRow) -> set[str]:
        """An index that is behind has nothing yet to be held to."""
        if thread.search_cursor < self.folded:
            return set()
        indexed = thread._replace(search_cursor=0, narrative_cursor=self.folded)
        while indexed.search_cursor < self.folded:
            search_index.index_batch(self._scratch, indexed)
            [(cursor,)] = self._scratch.query(sql.select(THREADS.c.search_cursor))
            indexed = indexed._replace(search_cursor=cursor)
        return self._differing(db, _SEARCH_ROWS)

    def _differing(self, db: Reader, rows: sql.TextClause) -> set[str]:
        def fingerprints(side: Reader) -> set[tuple[Any, int]]:
            found = side.stream(rows.bindparams(thread=self._thread))
            return {(row[0], hash(tuple(row))) for row in found}

        return {name for name, _ in fingerprints(db) ^ fingerprints(self._scratch)}


def _damaged(number: int, fault: str) -> TreadleError:
    return TreadleError(Code.STORE_DAMAGED, f"Record {number} {fault}.")
