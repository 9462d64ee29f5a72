"""A thread's append-only journal. The narrative is folded in the same transaction."""

from collections.abc import Iterator
from functools import partial
from typing import TypeVar, cast

import sqlalchemy as sql

from treadle_engine.contracts import limits
from treadle_engine.contracts.base import Model
from treadle_engine.store.tables import ITEMS, RECORDS, THREADS
from treadle_engine.store.transaction import Condition, Reader, Transaction
from treadle_engine.threads.folding import fold
from treadle_engine.threads.records import ENGINE, Origin, Record, decode, encode

BodyT = TypeVar("BodyT", bound=Model)

_LAST_NUMBER = sql.select(sql.func.max(RECORDS.c.number)).where(
    RECORDS.c.thread == sql.bindparam("thread")
)


def next_number(db: Reader, thread: str) -> int:
    [(last,)] = db.query(_LAST_NUMBER, thread=thread)
    return int(last or 0) + 1


def last_time(db: Reader, thread: str) -> float:
    return read(db, thread, next_number(db, thread) - 1, Model).at


def append(
    tx: Transaction,
    thread: str,
    body: Model,
    *,
    run: str | None = None,
    actor: str = ENGINE,
    attempt: str | None = None,
    origin: Origin | None = None,
) -> int:
    """Returns the record's number."""
    record = Record(thread, next_number(tx, thread), tx.now, actor, body, run, attempt, origin)
    tx.insert(
        RECORDS,
        thread=thread,
        number=record.number,
        family=record.family,
        type=record.type,
        run=run,
        envelope=encode(record, partial(tx.write_blob, thread)),
    )
    _project(tx, record)
    return record.number


def read(db: Reader, thread: str, number: int, expected: type[BodyT]) -> Record[BodyT]:
    record = decode(db.get(RECORDS, thread, number).envelope, db.blobs.read)
    if not isinstance(record.body, expected):
        raise LookupError(f"record {number} of {thread} is a {record.type}")
    return cast(Record[BodyT], record)


def scan(
    db: Reader, thread: str, *conditions: Condition, after: int = 0
) -> Iterator[Record[Model]]:
    while rows := db.all(
        RECORDS,
        RECORDS.c.thread == thread,
        RECORDS.c.number > after,
        *conditions,
        order=RECORDS.c.number,
        limit=limits.PAGE_ITEMS,
    ):
        for row in rows:
            yield decode(row.envelope, db.blobs.read)
        after = rows[-1].number


def rebuild_narrative(tx: Transaction, thread: str) -> None:
    tx.delete(ITEMS, ITEMS.c.thread == thread)
    for record in scan(tx, thread):
        _project(tx, record)


def _project(tx: Transaction, record: Record[Model]) -> None:
    fold(tx, record)
    tx.update(THREADS, record.thread, narrative_cursor=record.number)
