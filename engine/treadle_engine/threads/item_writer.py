"""Gathers what some records of one thread do to its items, and then writes each item once."""

from typing import Any

from pydantic_core import to_jsonable_python

from treadle_engine.contracts.base import Model
from treadle_engine.store.tables import CHUNKS, ITEMS, ItemRow
from treadle_engine.store.transaction import Transaction
from treadle_engine.threads.items import CHUNK_CHARS, QUEUE_POSITION, read_fields
from treadle_engine.threads.records import Record, canonical

_LAST_POSITION = f"""
    SELECT max(position) FROM items WHERE thread = ? AND position < {QUEUE_POSITION}
"""
_OF_RUN = f"SELECT {ITEMS.columns} FROM items WHERE run = ? AND kind = ?"
_EXTEND_CHUNK = """
    UPDATE item_chunks SET text = text || ? WHERE thread = ? AND item = ? AND number = ?
"""
_DROP_TEXT = "DELETE FROM item_chunks WHERE thread = ? AND item = ?"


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
        self.kept_length = row.text_length
        self.added_text = ""
        self._fields: dict[str, Any] | None = {} if is_new else None

    @property
    def fields(self) -> dict[str, Any]:
        if self._fields is None:
            self._fields = read_fields(self.row)
        return self._fields

    @property
    def encoded_fields(self) -> str:
        return self.row.fields if self._fields is None else canonical(self._fields)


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
        rows = self._tx.fetch(_OF_RUN, self.record.run, kind)
        return [self._hold(OpenItem(ItemRow(*row), is_new=False)) for row in rows]

    def take_position(self) -> int:
        """The one after all others."""
        if self._last_position is None:
            [(last,)] = self._tx.fetch(_LAST_POSITION, self._thread)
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
            self._thread, item_id, position, record.number, kind, record.run, record.at, 0, "{}"
        )
        return self._hold(OpenItem(row, is_new=True))

    def remove(self, item: OpenItem) -> None:
        del self._open[item.id]
        self._tx.delete(ITEMS, ITEMS.c.thread == self._thread, ITEMS.c.id == item.id)

    def set_text(self, item: OpenItem, text: str) -> None:
        item.kept_length, item.added_text = 0, text
        self._touch(item)

    def add_text(self, item: OpenItem, text: str) -> None:
        item.added_text += text
        self._touch(item)

    def write(self) -> None:
        """Whoever holds an item must find it again after this."""
        for item in self._open.values():
            if item.is_changed:
                self._write_row(item)
                self._write_text(item)
                self._tx.publish("narrative", self._thread)
        self._open.clear()

    def _hold(self, item: OpenItem) -> OpenItem:
        self._open[item.id] = item
        return item

    def _touch(self, item: OpenItem) -> None:
        item.version, item.is_changed = self.record.number, True

    def _write_row(self, item: OpenItem) -> None:
        row, length = item.row, item.kept_length + len(item.added_text)
        position, version, fields = item.position, item.version, item.encoded_fields
        if item.is_new:
            whole = row.thread, row.id, position, version, row.kind, row.run, row.at, length, fields
            self._tx.insert_all(ITEMS, [whole])
            return
        self._tx.update(
            ITEMS, row.thread, row.id, version=version, text_length=length, fields=fields
        )
        # Apart, since merely naming the position rewrites three indexes.
        if position != row.position:
            self._tx.update(ITEMS, row.thread, row.id, position=position)

    def _write_text(self, item: OpenItem) -> None:
        thread, text = self._thread, item.added_text
        if item.kept_length < item.row.text_length:
            self._tx.execute_each(_DROP_TEXT, [(thread, item.id)])
        number, filled = divmod(item.kept_length, CHUNK_CHARS)
        room = CHUNK_CHARS - filled if filled else 0
        if room and text:
            self._tx.execute_each(_EXTEND_CHUNK, [(text[:room], thread, item.id, number)])
            number += 1
        for start in range(room, len(text), CHUNK_CHARS):
            chunk = text[start : start + CHUNK_CHARS]
            self._tx.insert_all(CHUNKS, [(thread, item.id, number, chunk)])
            number += 1
