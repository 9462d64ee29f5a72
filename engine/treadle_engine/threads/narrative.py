"""Reads the narrative, a page or a set of changes at a time."""

from functools import cache

from pydantic import TypeAdapter

from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.narrative import Item, NarrativeChanges, NarrativePage, ReadThread
from treadle_engine.store.paging import parse_cursor
from treadle_engine.store.tables import ITEMS, ItemRow, ThreadRow
from treadle_engine.store.transaction import Condition, Reader
from treadle_engine.threads.folding import evidence_id
from treadle_engine.threads.items import QUEUE_POSITION, read_fields, read_slice, read_text

_POSITION = ITEMS.c.position
_CHANGED = "thread = ? AND version > ? AND version <= ? ORDER BY version LIMIT ?"
_NO_LIMIT = -1


@cache
def _item_adapter() -> TypeAdapter[Item]:
    return TypeAdapter(Item)


def to_item(db: Reader, row: ItemRow, max_text: int | None = None, max_end: int = 0) -> Item:
    text = read_text(db, row, max_text)
    end = read_slice(db, row, max(len(text), row.text_length - max_end), row.text_length)
    texts = {"text": text, "text_end": end}
    return _item_adapter().validate_python(row._asdict() | read_fields(row) | texts)


def read_item(db: Reader, thread: str, item_id: str) -> Item:
    row = db.find(ITEMS, thread, item_id)
    if row is None:
        raise TreadleError(Code.NOT_FOUND, f"The thread has no item “{item_id[:80]}”.")
    return to_item(db, row)


def read_page(db: Reader, thread: ThreadRow, request: ReadThread) -> NarrativePage:
    shown: list[Condition] = [ITEMS.c.thread == thread.id]
    if not request.queued:
        shown.append(_POSITION < QUEUE_POSITION)
    before = parse_cursor(request.cursor) if request.cursor else request.before
    wanted = shown if before is None else [before > _POSITION, *shown]
    if request.after is None:
        rows = db.all(ITEMS, *wanted, order=_POSITION.desc(), limit=request.limit)[::-1]
    else:
        rows = db.all(
            ITEMS, *wanted, request.after < _POSITION, order=_POSITION, limit=request.limit
        )
    has_older = bool(rows and db.first(ITEMS, rows[0].position > _POSITION, *shown))
    has_newer = bool(rows and db.first(ITEMS, rows[-1].position < _POSITION, *shown))
    return NarrativePage(
        items=[to_item(db, row, request.max_text, request.max_end) for row in rows],
        next_cursor=str(rows[0].position) if has_older else None,
        has_newer=has_newer,
        version=thread.narrative_cursor,
    )


def changed_rows(
    db: Reader, thread: ThreadRow, since: int, limit: int
) -> tuple[list[ItemRow], int]:
    """About that many items that changed after a version, and the version that they reach."""
    version = thread.narrative_cursor
    rows = db.plain_all(ITEMS, _CHANGED, thread.id, since, version, limit)
    if len(rows) == limit:
        # One record can change many items, and a page must not end among them.
        version = rows[-1].version
        rows = db.plain_all(ITEMS, _CHANGED, thread.id, since, version, _NO_LIMIT)
    return sorted(rows, key=lambda row: row.position), version


def read_changes(
    db: Reader, thread: ThreadRow, since: int, max_text: int | None, max_end: int = 0
) -> NarrativeChanges:
    rows, version = changed_rows(db, thread, since, limits.PAGE_ITEMS)
    return NarrativeChanges(
        items=[
            to_item(db, row, max_text, max_end) for row in rows if row.position < QUEUE_POSITION
        ],
        version=version,
        more=version < thread.narrative_cursor,
    )


def find_answer(db: Reader, thread: str, run: str) -> ItemRow | None:
    """The agent's last message in a run. What it says after the run has ended is no answer."""
    evidence = db.find(ITEMS, thread, evidence_id(run))
    return db.plain_first(
        ITEMS,
        "run = ? AND kind = 'message' AND position < ? AND json_extract(fields, '$.role') = 'agent'"
        " ORDER BY position DESC",
        run,
        evidence.position if evidence else QUEUE_POSITION,
    )
