"""Syntax colour and changed words, worked out only for lines that come into view."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from fnmatch import translate
from functools import cache, cached_property
from itertools import accumulate
from pathlib import PurePosixPath
from typing import NamedTuple

from pygments.lexer import Lexer
from pygments.lexers import get_all_lexers

from treadle.ui.evidence.patch import Line, side_by_side
from treadle.ui.kit.lexers import lexers
from treadle.ui.kit.syntax import color_of

# Lexing starts afresh this often, so that a jump into a long file need not lex all before it.
_BLOCK_LINES = 600
_HUGE_LINES = 3000
_HUGE_BLOCK_LINES = 100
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
        self._lines = lines
        self._sides = {
            "old": [line for line in lines if line.old],
            "new": [line for line in lines if line.new],
        }
        self._blocks: dict[tuple[str, int], _Block] = {}
        self._words: dict[int, list[Stretch]] = {}

    def syntax(self, line: Line) -> list[Stretch]:
        side = self._sides[line.side]
        first = side[0].old if line.side == "old" else side[0].new
        length = _HUGE_BLOCK_LINES if len(side) > _HUGE_LINES else _BLOCK_LINES
        block, place = divmod(line.number - (first or 0), length)
        if (line.side, block) not in self._blocks:
            if (lexer := _lexer(self._name)) is None:
                return []
            lines = side[block * length : (block + 1) * length]
            self._blocks[line.side, block] = _Block(_lex(lexer, lines))
        return self._blocks[line.side, block].line(place)

    def words(self, line: Line) -> list[Stretch]:
        if line.key not in self._words and (partner := self._partners.get(line.key)):
            old, new = (line, partner) if line.kind == "removed" else (partner, line)
            self._words[old.key], self._words[new.key] = changed_words(old.shown, new.shown)
        return self._words.get(line.key, [])

    @cached_property
    def _partners(self) -> dict[int, Line]:
        partners = {}
        for old, new in side_by_side(self._lines):
            if old and new and old is not new:
                partners[old.key], partners[new.key] = new, old
        return partners


class _Block:
    def __init__(self, lexing: Iterator[list[Stretch]]) -> None:
        self._lexing = lexing
        self._lexed: list[list[Stretch]] = []

    def line(self, place: int) -> list[Stretch]:
        while len(self._lexed) <= place:
            self._lexed.append(next(self._lexing, []))
        return self._lexed[place]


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


def _lex(lexer: Lexer, lines: list[Line]) -> Iterator[list[Stretch]]:
    # Lexers can take seconds over minified code.
    texts = (line.shown if len(line.text) <= _LONGEST_COLOURED else "" for line in lines)
    found: list[Stretch] = []
    at = 0
    for _, kind, token in lexer.get_tokens_unprocessed("\n".join(texts) + "\n"):
        color = color_of(kind)
        for index, text in enumerate(token.split("\n")):
            if index:
                yield found
                found, at = [], 0
            if text and color != "text":
                found.append(Stretch(at, at + len(text), color))
            at += len(text)


def _lexer(file_name: str) -> Lexer | None:
    """Asking Pygments takes many milliseconds, so files with one suffix share the answer."""
    named = _special_names().match(file_name)
    return lexers().for_file(file_name if named else f"file{PurePosixPath(file_name).suffix}")


@cache
def _special_names() -> re.Pattern[str]:
    patterns = (pattern for _, _, each, _ in get_all_lexers(plugins=False) for pattern in each)
    return re.compile("|".join(translate(each) for each in patterns if not each.startswith("*")))
