"""Syntax colour and changed words, worked out only for lines that come into view."""

import re
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate
from pathlib import PurePosixPath
from typing import NamedTuple

from pygments.lexers import find_lexer_class_for_filename

from treadle.ui.evidence.patch import Line, side_by_side
from treadle.ui.narrative.highlight import highlighted
from treadle.ui.narrative.rows import Code

_LINES_AT_ONCE = 60
_LEAD_LINES = 60
_LONGEST_COLOURED = 400
_MOST_WORDS = 120
_LEAST_ALIKE = 0.5
_WORD = re.compile(r"\w+|\s+|.")


class Stretch(NamedTuple):
    start: int
    end: int
    token: str


class Colouring:
    """For lines that follow each other in a file."""

    def __init__(self, path: str, lines: list[Line]) -> None:
        self._name = PurePosixPath(path).name
        self._sides = {
            "old": [line for line in lines if line.old],
            "new": [line for line in lines if line.new],
        }
        self._syntax: dict[int, list[Stretch]] = {}
        self._words: dict[int, list[Stretch]] = {}
        self._partners: dict[int, Line] = {}
        for old, new in side_by_side(lines):
            if old and new and old is not new:
                self._partners[old.key], self._partners[new.key] = new, old

    def syntax(self, line: Line) -> list[Stretch]:
        if line.key not in self._syntax:
            side = self._sides[line.side]
            first = side[0].old if line.side == "old" else side[0].new
            place = line.number - (first or 0)
            self._lex(side, place - place % _LINES_AT_ONCE, line.side)
        return self._syntax[line.key]

    def words(self, line: Line) -> list[Stretch]:
        if line.key not in self._words and (partner := self._partners.get(line.key)):
            old, new = (line, partner) if line.kind == "removed" else (partner, line)
            self._words[old.key], self._words[new.key] = changed_words(old.shown, new.shown)
        return self._words.get(line.key, [])

    def _lex(self, side: list[Line], start: int, side_name: str) -> None:
        lines = side[start : start + _LINES_AT_ONCE]
        lead = _source(side[max(0, start - _LEAD_LINES) : start])
        found: list[list[Stretch]] = [[]]
        at = 0
        for span in highlighted(Code(_source(lines), _language(self._name), lead)):
            for index, text in enumerate(span.text.split("\n")):
                if index:
                    found.append([])
                    at = 0
                if text and span.color != "text":
                    found[-1].append(Stretch(at, at + len(text), span.color))
                at += len(text)
        for line, stretches in zip(lines, found, strict=False):
            if line.side == side_name:
                self._syntax[line.key] = stretches


def changed_words(old: str, new: str) -> tuple[list[Stretch], list[Stretch]]:
    """Nothing for lines that have little in common, where it would only be noise."""
    before, after = _WORD.findall(old), _WORD.findall(new)
    if max(len(before), len(after)) > _MOST_WORDS:
        return [], []
    old_at, new_at = (list(accumulate(map(len, words), initial=0)) for words in (before, after))
    removed, added = [], []
    for tag, a, b, c, d in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if tag in ("replace", "delete"):
            removed.append(Stretch(old_at[a], old_at[b], "removed_word"))
        if tag in ("replace", "insert"):
            added.append(Stretch(new_at[c], new_at[d], "added_word"))
    changed = sum(each.end - each.start for each in removed + added)
    length = len(old.strip()) + len(new.strip())
    return (removed, added) if changed <= (1 - _LEAST_ALIKE) * length else ([], [])


def _source(lines: list[Line]) -> str:
    # Lexers can take seconds over minified code.
    return "".join(
        f"{line.shown if len(line.text) <= _LONGEST_COLOURED else ''}\n" for line in lines
    )


@lru_cache(maxsize=256)
def _language(file_name: str) -> str:
    lexer = find_lexer_class_for_filename(file_name)
    return lexer.aliases[0] if lexer and lexer.aliases else ""
