"""The piece of a text that a search shows, with the places that matched."""

import re
import sqlite3
from contextlib import closing

from treadle_engine.threads.search_index import WORD_BREAK

# FTS5 takes time with the square of a text's matches to mark them, so a longer one is cut up.
PART_CHARS = 20_000
# No indexed text holds a control character, so these cannot be forged.
_MARK_START, _MARK_END = "\x02", "\x03"
_CHARS_BEFORE, _CHARS_AFTER = 60, 160
_PARTS = re.compile(rf".{{1,{PART_CHARS}}}(?:[ {WORD_BREAK}]|\Z)|.{{{PART_CHARS}}}", re.S)
_NEW_PARTS = (
    "CREATE VIRTUAL TABLE parts USING fts5 (text, tokenize = 'unicode61 remove_diacritics 2')"
)
_FIRST_MARKED = """
    SELECT rowid, highlight(parts, 0, char(2), char(3)) FROM parts WHERE parts MATCH ?
    ORDER BY rowid LIMIT 1
"""


def marked_in_parts(text: str, terms: list[str]) -> str:
    """A long text, with marks only in the first of its parts that holds one of the terms."""
    parts = _PARTS.findall(text)
    with closing(sqlite3.connect(":memory:")) as scratch:
        scratch.execute(_NEW_PARTS)
        scratch.executemany("INSERT INTO parts (rowid, text) VALUES (?, ?)", enumerate(parts))
        for number, marked in scratch.execute(_FIRST_MARKED, [" OR ".join(terms)]):
            parts[number] = marked
    return "".join(parts)


def snippet_of(marked: str) -> tuple[str, list[tuple[int, int]]]:
    snippet, *pieces = _around_first_match(marked.replace(WORD_BREAK, "")).split(_MARK_START)
    marks = []
    for piece in pieces:
        match, _, rest = piece.partition(_MARK_END)
        marks.append((len(snippet), len(snippet) + len(match)))
        snippet += match + rest
    return snippet, marks


def _around_first_match(marked: str) -> str:
    # A phrase that spans two parts has no mark.
    first = max(0, marked.find(_MARK_START))
    before, after = (
        marked[max(0, first - _CHARS_BEFORE) : first],
        marked[first : first + _CHARS_AFTER],
    )
    if len(before) < first:
        before = "…" + before.split(" ", 1)[-1]
    if first + len(after) < len(marked):
        after = after.rsplit(" ", 1)[0] + "…"
    return re.sub(" +", " ", before + after)
