"""The full-text index: a projection of the narrative, with a cursor for each thread."""

import re
import unicodedata
from typing import Any

from treadle_engine.contracts import limits
from treadle_engine.store.tables import SEARCH_ENTRIES, THREADS, ItemRow, ThreadRow
from treadle_engine.store.transaction import Reader, Transaction
from treadle_engine.threads.items import QUEUE_POSITION, read_end, read_fields, read_text
from treadle_engine.threads.narrative import changed_rows
from treadle_engine.threads.wording import without_markup

TITLE = ""
# The tokenizer splits at this, and it takes no room where it is left in.
WORD_BREAK = "\u200b"
IS_BEHIND = (THREADS.c.search_cursor < THREADS.c.narrative_cursor) & THREADS.c.deleted_at.is_(None)

BATCH_ITEMS = 500

_ALLOWED = ("allow", "allow_thread", "allow_project")
# Scripts that are written without spaces: each sign is a word, and a query a phrase of them.
_UNSPACED = re.compile("([\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff])")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f](?:(?<=\x1b)\[[0-9;?]*[A-Za-z])?")
_ENTRIES = """
    SELECT item, ordinal, (SELECT text FROM search_text WHERE rowid = ordinal) FROM search_entries
    WHERE thread = ?1 AND item IN (
        SELECT '' UNION ALL SELECT id FROM items WHERE thread = ?1 AND version BETWEEN ?2 AND ?3
    )
"""
_DROP_ENTRY = "DELETE FROM search_entries WHERE ordinal = ?"
_LAST_ORDINAL = "SELECT coalesce(max(ordinal), 0) FROM search_entries"
_ADD_TEXT = "INSERT INTO search_text (rowid, text) VALUES (?, ?)"


def as_words(text: str) -> str:
    """The form in which both texts and queries meet the tokenizer."""
    plain = _CONTROLS.sub(" ", unicodedata.normalize("NFC", text))
    if plain.isascii():
        return plain
    return _UNSPACED.sub(rf"{WORD_BREAK}\1{WORD_BREAK}", plain)


def labels_of(kind: str, fields: dict[str, Any]) -> list[str]:
    """What an item shows besides its text."""
    if kind == "tool":
        return [fields.get("command") or fields.get("title", ""), *fields.get("paths", ())]
    if kind == "plan":
        return [step["text"] for step in fields["steps"]]
    if kind == "action":
        action = fields["action"]
        questions = [question["text"] for question in action["questions"]]
        if proposal := action.get("proposal"):
            return [proposal["text"], proposal["target_title"]]
        return [action["detail"], action["command"] or "", *questions]
    if kind == "relay":
        return [fields["target_title"]]
    if kind == "job":
        return [fields["job"]["summary"]]
    if kind == "evidence":
        error = [fields["error"]["message"]] if fields["error"] else []
        return error + [change["path"] for change in fields["changes"]]
    names = [attachment["name"] for attachment in fields.get("attachments", ())]
    sender = (fields.get("relayed") or {}).get("title")
    return [*names, sender] if sender else names


def index_batch(tx: Transaction, thread: ThreadRow, limit: int = BATCH_ITEMS) -> int:
    """Move the thread's cursor on by about that many items, and return how many they were."""
    rows, version = changed_rows(tx, thread, thread.search_cursor, limit)
    texts = {TITLE: thread.title or ""}
    for row in rows:
        if row.position < QUEUE_POSITION and row.kind != "unknown":
            fields = read_fields(row)
            # Its tool call says the same.
            is_allowed = row.kind == "action" and fields["action"]["decision"] in _ALLOWED
            labels = [] if is_allowed else labels_of(row.kind, fields)
            texts[row.id] = "\n".join([*labels, _searched_text(tx, row)])
    entries = tx.plain_query(_ENTRIES, thread.id, thread.search_cursor + 1, version)
    _put(tx, thread.id, texts, {item: (ordinal, words) for item, ordinal, words in entries})
    tx.update(THREADS, thread.id, search_cursor=version)
    return len(rows)


def forget_index(tx: Transaction, thread: str) -> None:
    tx.delete(SEARCH_ENTRIES, SEARCH_ENTRIES.c.thread == thread)
    tx.update(THREADS, thread, search_cursor=0)


def _searched_text(db: Reader, row: ItemRow) -> str:
    """Of a long output, the start and the end say the most."""
    if row.kind in ("message", "post"):
        return without_markup(read_text(db, row, limits.SEARCHED_MESSAGE_CHARS))
    if row.text_length <= limits.SEARCHED_OUTPUT_CHARS:
        return read_text(db, row)
    half = limits.SEARCHED_OUTPUT_CHARS // 2
    return f"{read_text(db, row, half)} … {read_end(db, row, half)}"


def _put(
    tx: Transaction, thread: str, texts: dict[str, str], entries: dict[str, tuple[int, str]]
) -> None:
    outdated, fresh = [], {}
    for item, text in texts.items():
        words = as_words(text).strip()
        if item in entries:
            ordinal, indexed = entries[item]
            if indexed == words:
                continue
            outdated.append((ordinal,))
        if words:
            fresh[item] = words
    tx.plain_execute(_DROP_ENTRY, outdated)
    [(last,)] = tx.plain_query(_LAST_ORDINAL)
    tx.insert_all(SEARCH_ENTRIES, [(n, thread, item) for n, item in enumerate(fresh, last + 1)])
    # All in a row: most other writes between them would make FTS5 write a segment for each.
    tx.plain_execute(_ADD_TEXT, enumerate(fresh.values(), last + 1))
