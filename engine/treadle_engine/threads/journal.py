"""A thread's append-only journal. The narrative is folded in the same transaction."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TypeVar, cast

from treadle_engine.contracts import events, limits
from treadle_engine.contracts.base import Model
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.store.tables import RECORDS, THREADS
from treadle_engine.store.transaction import Condition, Reader, Transaction
from treadle_engine.threads.folding import fold
from treadle_engine.threads.records import ENGINE, Origin, Record, decode, encode

BodyT = TypeVar("BodyT", bound=Model)

_LAST_NUMBER = "SELECT max(number) FROM records WHERE thread = ?"


class _TooLargeError(Exception):
    pass


def next_number(db: Reader, thread: str) -> int:
    [(last,)] = db.plain_query(_LAST_NUMBER, thread)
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
    return append_all(tx, thread, [body], run=run, actor=actor, attempt=attempt, origin=origin)


def append_all(
    tx: Transaction,
    thread: str,
    bodies: Sequence[Model],
    *,
    run: str | None = None,
    actor: str = ENGINE,
    attempt: str | None = None,
    origin: Origin | None = None,
) -> int:
    """Returns the last record's number."""
    number, left = next_number(tx, thread), list(reversed(bodies))
    records: list[Record[Model]] = []
    rows = []
    while left:
        record = Record(thread, number, tx.now, actor, left.pop(), run, attempt, origin)
        try:
            envelope = encode(record, partial(_write_body, tx, record))
        except _TooLargeError:
            left += reversed(_in_place_of(record))
        else:
            records.append(record)
            rows.append((thread, number, record.family, record.type, run, envelope))
            number += 1
    tx.insert_all(RECORDS, rows)
    fold(tx, thread, records)
    tx.update(THREADS, thread, narrative_cursor=records[-1].number)
    return records[-1].number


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


def _write_body(tx: Transaction, record: Record[Model], body: bytes) -> str:
    """The limit is on what comes from outside. No limit refuses a record that ends work."""
    if len(body) > limits.RECORD_BYTES and record.family in ("message", "observation"):
        raise _TooLargeError
    return tx.write_blob(record.thread, body)


def _in_place_of(record: Record[Model]) -> list[Model]:
    """An agent cannot be refused, and the rest of its batch must not be lost with one event."""
    limit = f"A record holds at most {limits.RECORD_BYTES // 2**20} MiB"
    match record.body:
        case events.TextAdded(text=text) as body if len(text) > limits.INLINE_BODY_BYTES:
            middle = len(text) // 2
            return [
                body.model_copy(update={"text": text[:middle]}),
                body.model_copy(update={"text": text[middle:], "replace": False}),
            ]
        case _ if record.family == "observation":
            text = f"{limit}, so a larger event from the agent was left out."
            return [events.NoteAdded(level="warning", text=text)]
    raise TreadleError(Code.LIMIT, f"{limit}. Send less, or attach a file.")
