"""Gathers what some records of one thread do to its items, and then writes each item once."""

from typing import Any

from pydantic_core import to_jsonable_python

from treadle_engine.contracts.base import Model
from treadle_engine.store.tables import CHUNKS, ITEMS, ChunkRow, ItemRow
from treadle_engine.store.transaction import Transaction
from treadle_engine.threads.items import CHUNK_CHARS, QUEUE_POSITION, read_fields
from treadle_engine.threads.records import Record, canonical

_LAST_POSITION = f"""
    SELECT max(position) FROM items WHERE thread = ? AND position < {QUEUE_POSITION}
"""
_DROP_CHUNKS = "DELETE FROM item_chunks WHERE thread = ? AND item = ?"


class OpenItem:
    """An item as it is stored, or as it began, and what has happened to it since."""

    def __init__(self, row: ItemRow, *, is_new: bool) -> None:
        self.row = row
        self.is_new = is_new
        self.id = row.id
        self.kind = row.kind
        self.position = row.position
        self.version = row.version
        self.is_changed = is_new
        self.kept_chunks = row.text_length // CHUNK_CHARS
        self.text = row.tail
        """What follows the chunks that it keeps."""
        self._fields: dict[str, Any] | None = {} if is_new else None

    @property
    def fields(self) -> dict[str, Any]:
        if self._fields is None:
            self._fields = read_fields(self.row)
        return self._fields

    def as_row(self) -> ItemRow:
        thread, item, _, _, kind, run, at, _, fields, _ = self.row
        if self._fields is not None:
            fields = canonical(self._fields)
        length = self.kept_chunks * CHUNK_CHARS + len(self.text)
        tail = self.text[len(self.text) - length % CHUNK_CHARS :]
        return ItemRow(
            thread, item, self.position, self.version, kind, run, at, length, fields, tail
        )

    def new_chunks(self) -> list[ChunkRow]:
        ends = range(CHUNK_CHARS, len(self.text) + 1, CHUNK_CHARS)
        return [
            ChunkRow(self.row.thread, self.id, number, self.text[end - CHUNK_CHARS : end])
            for number, end in enumerate(ends, self.kept_chunks)
        ]


class ItemWriter:
    def __init__(self, tx: Transaction, thread: str) -> None:
        self._tx = tx
        self._thread = thread
        self._open: dict[str, OpenItem] = {}
        self._last_position: int | None = None
        self.record: Record[Model]
        """The one that is being folded."""

    def find(self, item_id: str) -> OpenItem | None:
        if item := self._open.get(item_id):
            return item
        row = self._tx.find(ITEMS, self._thread, item_id)
        return self._hold(OpenItem(row, is_new=False)) if row else None

    def of_run(self, kind: str) -> list[OpenItem]:
        self.write()
        rows = self._tx.plain_all(ITEMS, "run = ? AND kind = ?", self.record.run, kind)
        return [self._hold(OpenItem(row, is_new=False)) for row in rows]

    def take_position(self) -> int:
        """The one after all others."""
        if self._last_position is None:
            [(last,)] = self._tx.plain_query(_LAST_POSITION, self._thread)
            self._last_position = int(last or 0)
        self._last_position += 1
        return self._last_position

    def put(
        self, item_id: str, kind: str, /, *, position: int | None = None, **fields: object
    ) -> OpenItem:
        """Add the item at the end, or merge the fields into it where it stands."""
        item = self.find(item_id) or self.add(item_id, kind, position)
        if fields:
            item.fields.update(to_jsonable_python(fields))
            self._touch(item)
        if position:
            item.position = position
            self._touch(item)
        return item

    def add(self, item_id: str, kind: str, position: int | None = None) -> OpenItem:
        """For an item that is not there yet."""
        record, position = self.record, position or self.take_position()
        row = ItemRow(
            self._thread, item_id, position, record.number, kind, record.run, record.at, 0, "{}", ""
        )
        return self._hold(OpenItem(row, is_new=True))

    def remove(self, item: OpenItem) -> None:
        del self._open[item.id]
        self._tx.delete(ITEMS, ITEMS.c.thread == self._thread, ITEMS.c.id == item.id)

    def set_text(self, item: OpenItem, text: str) -> None:
        item.kept_chunks, item.text = 0, text
        self._touch(item)

    def add_text(self, item: OpenItem, text: str) -> None:
        item.text += text
        self._touch(item)

    def write(self) -> None:
        """Whoever holds an item must find it again after this."""
        changed = [item for item in self._open.values() if item.is_changed]
        self._open.clear()
        if not changed:
            return
        for item in changed:
            if not item.is_new:
                self._update(item)
        if new := [item.as_row() for item in changed if item.is_new]:
            self._tx.insert_all(ITEMS, new)
        for item in changed:
            if len(item.text) >= CHUNK_CHARS:
                self._tx.insert_all(CHUNKS, item.new_chunks())
        self._tx.publish("narrative", self._thread)

    def _hold(self, item: OpenItem) -> OpenItem:
        self._open[item.id] = item
        return item

    def _touch(self, item: OpenItem) -> None:
        item.version, item.is_changed = self.record.number, True

    def _update(self, item: OpenItem) -> None:
        tx, row, key = self._tx, item.as_row(), (self._thread, item.id)
        text = {"text_length": row.text_length, "tail": row.tail}
        tx.update(ITEMS, *key, version=row.version, fields=row.fields, **text)
        # Apart, since merely naming the position rewrites three indexes.
        if row.position != item.row.position:
            tx.update(ITEMS, *key, position=row.position)
        if item.kept_chunks < item.row.text_length // CHUNK_CHARS:
            tx.plain_execute(_DROP_CHUNKS, [key])
