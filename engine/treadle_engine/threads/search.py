"""Searching all threads by words, newest first."""

import re

from treadle_engine.contracts.base import Page
from treadle_engine.contracts.search import Search, SearchHit
from treadle_engine.contracts.threads import UNTITLED
from treadle_engine.store.clock import moment
from treadle_engine.store.paging import parse_cursor
from treadle_engine.store.tables import ITEMS, THREADS
from treadle_engine.store.transaction import Reader
from treadle_engine.threads.search_index import TITLE, as_words
from treadle_engine.threads.snippets import PART_CHARS, marked_in_parts, snippet_of

_TERMS = re.compile(r'["“]([^"“”]*)["”]|([^\s"“”]+)')
_HITS = f"""
    SELECT entry.ordinal, entry.thread, entry.item, search_text.text,
        CASE WHEN length(search_text.text) <= {PART_CHARS}
            THEN highlight(search_text, 0, char(2), char(3)) END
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
    if not (terms := _terms_of(request.query)):
        return Page[SearchHit](items=[])
    if project:
        # A small project has too few hits to end the search early, so look only where it lies.
        [(count, first, last)] = db.plain_query(_SPAN_OF_PROJECT, project, _SMALL_PROJECT_ENTRIES)
        if not count:
            return Page[SearchHit](items=[])
        if count < _SMALL_PROJECT_ENTRIES:
            after, before = first - 1, min(before, last + 1)
    match = " ".join(terms)
    rows = db.plain_query(_HITS, match, after, before, project, reader, request.limit + 1)
    page = rows[: request.limit]
    return Page[SearchHit](
        items=[
            _hit(db, thread, item, marked or marked_in_parts(text, terms))
            for _, thread, item, text, marked in page
        ],
        next_cursor=str(page[-1][0]) if len(rows) > len(page) else None,
    )


def _terms_of(query: str) -> list[str]:
    """As FTS5 takes them. Each is quoted, so nothing that is typed is an operator."""
    terms = [
        (phrase or word, bool(word))
        for phrase, word in _TERMS.findall(as_words(query))
        if any(char.isalnum() for char in phrase or word)
    ]
    quoted = [f'"{term}"' for term, _ in terms]
    is_unfinished = terms and terms[-1][1] and not query[-1].isspace()
    if is_unfinished:
        quoted[-1] += "*"
    return quoted


def _hit(db: Reader, thread_id: str, item_id: str, marked: str) -> SearchHit:
    thread = db.get(THREADS, thread_id)
    item = None if item_id == TITLE else db.get(ITEMS, thread_id, item_id)
    snippet, marks = snippet_of(marked)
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
