"""How narrative items are stored: their fields as JSON, and their text as chunks and a tail."""

from typing import Any

from pydantic_core import from_json

from treadle_engine.store.tables import ItemRow
from treadle_engine.store.transaction import Reader

# Queued messages stand past every other position, so that they read last until they start.
QUEUE_POSITION = 2**40
CHUNK_CHARS = 8 * 1024

_CHUNKS_BETWEEN = """
    SELECT text FROM item_chunks WHERE thread = ? AND item = ? AND number BETWEEN ? AND ?
    ORDER BY number
"""


def read_text(db: Reader, item: ItemRow, max_text: int | None = None) -> str:
    length = item.text_length if max_text is None else min(max_text, item.text_length)
    return read_slice(db, item, 0, length)


def read_end(db: Reader, item: ItemRow, length: int) -> str:
    return read_slice(db, item, max(0, item.text_length - length), item.text_length)


def read_slice(db: Reader, item: ItemRow, start: int, end: int) -> str:
    if start >= end:
        return ""
    first, last = start // CHUNK_CHARS, (end - 1) // CHUNK_CHARS
    chunks, text = item.text_length // CHUNK_CHARS, ""
    if first < chunks:
        found = db.plain_query(_CHUNKS_BETWEEN, item.thread, item.id, first, last)
        text = "".join(chunk for (chunk,) in found)
    if last >= chunks:
        text += item.tail
    skipped = first * CHUNK_CHARS
    return text[start - skipped : end - skipped]


def read_fields(item: ItemRow) -> dict[str, Any]:
    fields: dict[str, Any] = from_json(item.fields)
    return fields
