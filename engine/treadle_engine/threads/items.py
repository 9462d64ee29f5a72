"""How narrative items are stored: their fields as JSON, and their text in chunks."""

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
_SHORT_TEXTS = f"""
    SELECT item, text FROM items
    CROSS JOIN item_chunks AS chunks ON chunks.thread = items.thread AND item = id
    WHERE items.thread = ? AND version BETWEEN ? AND ? AND text_length BETWEEN 1 AND {CHUNK_CHARS}
"""


def read_short_texts(db: Reader, thread: str, first: int, last: int) -> dict[str, str]:
    """All at once, the texts of one chunk that belong to items of those versions."""
    return dict(db.fetch(_SHORT_TEXTS, thread, first, last))


def read_text(db: Reader, item: ItemRow, max_text: int | None = None) -> str:
    length = item.text_length if max_text is None else min(max_text, item.text_length)
    return read_slice(db, item, 0, length)


def read_end(db: Reader, item: ItemRow, length: int) -> str:
    return read_slice(db, item, max(0, item.text_length - length), item.text_length)


def read_slice(db: Reader, item: ItemRow, start: int, end: int) -> str:
    if start >= end:
        return ""
    first, last = start // CHUNK_CHARS, (end - 1) // CHUNK_CHARS
    chunks = db.fetch(_CHUNKS_BETWEEN, item.thread, item.id, first, last)
    skipped = first * CHUNK_CHARS
    return "".join(text for (text,) in chunks)[start - skipped : end - skipped]


def read_fields(item: ItemRow) -> dict[str, Any]:
    fields: dict[str, Any] = from_json(item.fields)
    return fields
