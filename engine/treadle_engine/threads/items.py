"""How narrative items are stored: their fields as JSON, and their text in chunks."""

import json
from typing import Any

import sqlalchemy as sql
from pydantic_core import to_jsonable_python

from treadle_engine.contracts.base import Model
from treadle_engine.store.tables import CHUNKS, ITEMS, ItemRow
from treadle_engine.store.transaction import Reader, Transaction
from treadle_engine.threads.records import Record, canonical

# Queued messages stand past every other position, so that they read last until they start.
QUEUE_POSITION = 2**40

_CHUNK_CHARS = 8 * 1024
_LAST_POSITION = sql.select(sql.func.max(ITEMS.c.position)).where(
    ITEMS.c.thread == sql.bindparam("thread"), ITEMS.c.position < QUEUE_POSITION
)
_CHUNKS_BETWEEN = (
    sql.select(CHUNKS.c.text)
    .where(
        CHUNKS.c.thread == sql.bindparam("thread"),
        CHUNKS.c.item == sql.bindparam("item"),
        CHUNKS.c.number.between(sql.bindparam("first"), sql.bindparam("last")),
    )
    .order_by(CHUNKS.c.number)
)


def read_text(db: Reader, item: ItemRow, max_text: int | None = None) -> str:
    length = item.text_length if max_text is None else min(max_text, item.text_length)
    return read_slice(db, item, 0, length)


def read_end(db: Reader, item: ItemRow, length: int) -> str:
    return read_slice(db, item, max(0, item.text_length - length), item.text_length)


def read_slice(db: Reader, item: ItemRow, start: int, end: int) -> str:
    if start >= end:
        return ""
    first, last = start // _CHUNK_CHARS, (end - 1) // _CHUNK_CHARS
    chunks = db.query(_CHUNKS_BETWEEN, thread=item.thread, item=item.id, first=first, last=last)
    skipped = first * _CHUNK_CHARS
    return "".join(text for (text,) in chunks)[start - skipped : end - skipped]


def read_fields(item: ItemRow) -> dict[str, Any]:
    fields: dict[str, Any] = json.loads(item.fields)
    return fields


def _encode(fields: dict[str, object]) -> str:
    return canonical(to_jsonable_python(fields))


class ItemWriter:
    """Makes the changes that one record causes."""

    def __init__(self, tx: Transaction, record: Record[Model]) -> None:
        self._tx = tx
        self._record = record
        self._thread = record.thread

    def find(self, item_id: str) -> ItemRow | None:
        return self._tx.find(ITEMS, self._thread, item_id)

    def of_run(self, kind: str) -> list[ItemRow]:
        return self._tx.all(ITEMS, ITEMS.c.run == self._record.run, ITEMS.c.kind == kind)

    def next_position(self) -> int:
        [(last,)] = self._tx.query(_LAST_POSITION, thread=self._thread)
        return int(last or 0) + 1

    def put(
        self, item_id: str, kind: str, /, *, position: int | None = None, **fields: object
    ) -> ItemRow:
        """Add the item at the end, or merge the fields into it where it stands."""
        if item := self.find(item_id):
            if fields:
                item = self._save(item, fields=_encode(read_fields(item) | fields))
            return self._save(item, position=position) if position else item
        item = ItemRow(
            thread=self._thread,
            id=item_id,
            position=position or self.next_position(),
            version=self._record.number,
            kind=kind,
            run=self._record.run,
            at=self._record.at,
            text_length=0,
            fields=_encode(fields),
        )
        self._tx.insert(ITEMS, **item._asdict())
        self._tx.publish("narrative", self._thread)
        return item

    def remove(self, item: ItemRow) -> None:
        self._tx.delete(ITEMS, ITEMS.c.thread == self._thread, ITEMS.c.id == item.id)

    def set_text(self, item: ItemRow, text: str) -> None:
        if item.text_length:
            self._tx.delete(CHUNKS, CHUNKS.c.thread == self._thread, CHUNKS.c.item == item.id)
        self.add_text(item._replace(text_length=0), text)

    def add_text(self, item: ItemRow, text: str) -> None:
        self._save(item, text_length=item.text_length + len(text))
        number, filled = divmod(item.text_length, _CHUNK_CHARS)
        room = _CHUNK_CHARS - filled if filled else 0
        if room:
            last = self._tx.get(CHUNKS, self._thread, item.id, number)
            self._tx.update(CHUNKS, self._thread, item.id, number, text=last.text + text[:room])
            number += 1
        for start in range(room, len(text), _CHUNK_CHARS):
            chunk = text[start : start + _CHUNK_CHARS]
            self._tx.insert(CHUNKS, thread=self._thread, item=item.id, number=number, text=chunk)
            number += 1

    def _save(self, item: ItemRow, **columns: Any) -> ItemRow:
        columns["version"] = self._record.number
        self._tx.update(ITEMS, self._thread, item.id, **columns)
        self._tx.publish("narrative", self._thread)
        return item._replace(**columns)
