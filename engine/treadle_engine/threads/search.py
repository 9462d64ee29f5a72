"""Searching all threads by words, and finding an exact text in one. These reads can be long."""

import json
import re

import sqlalchemy as sql

from treadle_engine.contracts import limits
from treadle_engine.contracts.base import Page
from treadle_engine.contracts.search import Found, FoundInThread, Search, SearchHit
from treadle_engine.contracts.threads import UNTITLED
from treadle_engine.store.clock import moment
from treadle_engine.store.paging import parse_cursor
from treadle_engine.store.tables import ITEMS, THREADS
from treadle_engine.store.transaction import Reader
from treadle_engine.threads.items import QUEUE_POSITION, read_fields, read_text
from treadle_engine.threads.search_index import TITLE, WORD_BREAK, as_words, labels_of
from treadle_engine.threads.wording import without_markup

# No indexed text holds a control character, so these cannot be forged.
_MARK_START, _MARK_END = "\x02", "\x03"
_TERMS = re.compile(r'["“]([^"“”]*)["”]|([^\s"“”]+)')
_CHARS_BEFORE, _CHARS_AFTER = 60, 160
# SQLite's own snippet() takes time with the square of a text's matches.
_HITS = sql.text("""
    SELECT entry.ordinal, entry.thread, entry.item,
        highlight(search_text, 0, char(2), char(3)) AS marked
    FROM search_text
    CROSS JOIN search_entries AS entry ON entry.ordinal = search_text.rowid
    CROSS JOIN threads ON threads.id = entry.thread
    WHERE search_text MATCH :match AND search_text.rowid > :after AND search_text.rowid < :before
        AND threads.deleted_at IS NULL
        AND (:project IS NULL OR threads.project = :project)
        AND (:reader = 'user' OR threads.id IN (SELECT thread FROM members WHERE member = :reader))
    ORDER BY search_text.rowid DESC
    LIMIT :limit
""")
_SMALL_PROJECT_ENTRIES = 20_000
_SPAN_OF_PROJECT = """
    SELECT count(*), min(ordinal), max(ordinal) FROM (
        SELECT ordinal FROM search_entries
        WHERE thread IN (SELECT id FROM threads WHERE project = ?) LIMIT ?
    )
"""


def search(db: Reader, request: Search, project: str | None, reader: str) -> Page[SearchHit]:
    before = parse_cursor(request.cursor) if request.cursor else 2**62
    match = _match_expression(request.query)
    if not match:
        return Page[SearchHit](items=[])
    span = {"after": 0, "before": before}
    if project:
        # A small project has too few hits to end the search early, so look only where it lies.
        [(count, first, last)] = db.plain_query(_SPAN_OF_PROJECT, project, _SMALL_PROJECT_ENTRIES)
        if not count:
            return Page[SearchHit](items=[])
        if count < _SMALL_PROJECT_ENTRIES:
            span = {"after": first - 1, "before": min(before, last + 1)}
    rows = db.query(
        _HITS, match=match, project=project, reader=reader, limit=request.limit + 1, **span
    )
    page = rows[: request.limit]
    return Page[SearchHit](
        items=[_hit(db, row.thread, row.item, row.marked) for row in page],
        next_cursor=str(page[-1].ordinal) if len(rows) > len(page) else None,
    )


def _match_expression(query: str) -> str:
    """Each term is quoted, so nothing that is typed is an operator."""
    terms = [
        (phrase or word, bool(word))
        for phrase, word in _TERMS.findall(as_words(query))
        if any(char.isalnum() for char in phrase or word)
    ]
    unfinished = bool(terms) and terms[-1][1] and not query[-1].isspace()
    return " ".join(f'"{term}"' for term, _ in terms) + ("*" if unfinished else "")


def _hit(db: Reader, thread_id: str, item_id: str, marked: str) -> SearchHit:
    thread = db.get(THREADS, thread_id)
    item = None if item_id == TITLE else db.get(ITEMS, thread_id, item_id)
    snippet, marks = _unmarked(marked)
    return SearchHit(
        project=thread.project,
        thread=thread.id,
        title=thread.title or UNTITLED,
        archived=thread.archived_at is not None,
        item=item.id if item else None,
        kind=item.kind if item else "title",
        snippet=snippet,
        marks=marks,
        at=moment(item.at if item else thread.updated_at),
    )


def _unmarked(marked: str) -> tuple[str, list[tuple[int, int]]]:
    snippet, *pieces = _around_first_match(marked.replace(WORD_BREAK, "")).split(_MARK_START)
    marks = []
    for piece in pieces:
        match, _, rest = piece.partition(_MARK_END)
        marks.append((len(snippet), len(snippet) + len(match)))
        snippet += match + rest
    return snippet, marks


def _around_first_match(marked: str) -> str:
    first = marked.find(_MARK_START)
    before, after = (
        marked[max(0, first - _CHARS_BEFORE) : first],
        marked[first : first + _CHARS_AFTER],
    )
    if len(before) < first:
        before = "…" + before.split(" ", 1)[-1]
    if first + len(after) < len(marked):
        after = after.rsplit(" ", 1)[0] + "…"
    return re.sub(" +", " ", before + after)


def find_in_thread(db: Reader, thread: str, text: str) -> FoundInThread:
    pattern = re.compile(re.escape(text), re.IGNORECASE)
    # Fields are stored as JSON, and are parsed only where the text shows in that spelling.
    in_json = re.compile(re.escape(json.dumps(text, ensure_ascii=False)[1:-1]), re.IGNORECASE)
    longest_word = re.compile(max(re.findall(r"\w*", text), key=len), re.IGNORECASE)
    told = ITEMS.select.where(ITEMS.c.thread == thread, ITEMS.c.position < QUEUE_POSITION)
    found: list[Found] = []
    for item in map(ITEMS.row._make, db.stream(told.order_by(ITEMS.c.position.desc()))):
        whole, count, offset = read_text(db, item), 0, None
        if first := pattern.search(whole):
            count, offset = len(pattern.findall(whole)), first.start()
        elif "/message/" in item.id and _may_show(whole, longest_word):
            count = len(pattern.findall(without_markup(whole)))
        if in_json.search(item.fields):
            count += len(pattern.findall("\n".join(labels_of(item.kind, read_fields(item)))))
        if count and len(found) == limits.FOUND_ITEMS:
            return FoundInThread(items=found[::-1], more=True)
        if count:
            found.append(Found(item=item.id, position=item.position, count=count, offset=offset))
    return FoundInThread(items=found[::-1], more=False)


def _may_show(markdown: str, word: re.Pattern[str]) -> bool:
    """A quick look that spares most messages the slow removal of their markup."""
    unmarked = markdown.replace("`", "").replace("*", "").replace("~", "")
    return "](" in markdown or bool(word.search(unmarked))
