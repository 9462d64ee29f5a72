"""Searching all threads by words, newest first."""

import re

from treadle_engine.contracts.base import Page
from treadle_engine.contracts.search import Search, SearchHit
from treadle_engine.contracts.threads import UNTITLED
from treadle_engine.store.clock import moment
from treadle_engine.store.paging import parse_cursor
from treadle_engine.store.tables import ITEMS, THREADS
from treadle_engine.store.transaction import Reader
from treadle_engine.threads.search_index import TITLE, WORD_BREAK, as_words

# No indexed text holds a control character, so these cannot be forged.
_MARK_START, _MARK_END = "\x02", "\x03"
_TERMS = re.compile(r'["“]([^"“”]*)["”]|([^\s"“”]+)')
_CHARS_BEFORE, _CHARS_AFTER = 60, 160
# SQLite's own snippet() takes time with the square of a text's matches.
_HITS = """
    SELECT entry.ordinal, entry.thread, entry.item, highlight(search_text, 0, char(2), char(3))
    FROM search_text
    CROSS JOIN search_entries AS entry ON entry.ordinal = search_text.rowid
    CROSS JOIN threads ON threads.id = entry.thread
    WHERE search_text MATCH ?1 AND search_text.rowid > ?2 AND search_text.rowid < ?3
        AND threads.deleted_at IS NULL
        AND (?4 IS NULL OR threads.project = ?4)
        AND (?5 = 'user' OR threads.id IN (SELECT thread FROM members WHERE member = ?5))
    ORDER BY search_text.rowid DESC
    LIMIT ?6
"""
_SMALL_PROJECT_ENTRIES = 20_000
_SPAN_OF_PROJECT = """
    SELECT count(*), min(ordinal), max(ordinal) FROM (
        SELECT ordinal FROM search_entries
        WHERE thread IN (SELECT id FROM threads WHERE project = ?) LIMIT ?
    )
"""


def search(db: Reader, request: Search, project: str | None, reader: str) -> Page[SearchHit]:
    after, before = 0, parse_cursor(request.cursor) if request.cursor else 2**62
    match = _match_expression(request.query)
    if not match:
        return Page[SearchHit](items=[])
    if project:
        # A small project has too few hits to end the search early, so look only where it lies.
        [(count, first, last)] = db.plain_query(_SPAN_OF_PROJECT, project, _SMALL_PROJECT_ENTRIES)
        if not count:
            return Page[SearchHit](items=[])
        if count < _SMALL_PROJECT_ENTRIES:
            after, before = first - 1, min(before, last + 1)
    rows = db.plain_query(_HITS, match, after, before, project, reader, request.limit + 1)
    page = rows[: request.limit]
    return Page[SearchHit](
        items=[_hit(db, thread, item, marked) for _, thread, item, marked in page],
        next_cursor=str(page[-1][0]) if len(rows) > len(page) else None,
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
