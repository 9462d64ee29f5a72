"""Stretches of a screen's text: a selection, a word, a line or a link."""

import re
from typing import NamedTuple

from treadle.ui.terminal.rows import Position
from treadle.ui.terminal.screen import LinkedText, Screen

_ADDRESS = re.compile(r"https?://[^\s<>\"`\u2500-\u259f]+")
_WORD = re.compile(r"[\w@%+=:~./\\#?&-]+")
_BRACKETS = {")": "(", "]": "[", "}": "{"}
# A line can fill the whole scrollback, and this is searched at each move of the mouse.
_ROWS_EACH_WAY = 60


class Span(NamedTuple):
    start: Position
    stop: Position
    """Just past its last cell."""

    def columns_in(self, row: int, width: int) -> range:
        if not self.start.row <= row <= self.stop.row:
            return range(0)
        start = self.start.column if row == self.start.row else 0
        return range(start, self.stop.column if row == self.stop.row else width)

    def joined(self, other: "Span") -> "Span":
        return Span(min(self.start, other.start), max(self.stop, other.stop))


class Link(NamedTuple):
    address: str
    span: Span


def everything(screen: Screen) -> Span:
    used = (row for row in range(screen.last, screen.first, -1) if screen.row(row).cells)
    return Span(Position(screen.first, 0), Position(next(used, screen.first), screen.columns))


def text_of(screen: Screen, span: Span) -> str:
    """A line that only the width broke comes out whole."""
    parts = []
    for number in range(max(span.start.row, screen.first), span.stop.row + 1):
        row, columns = screen.row(number), span.columns_in(number, screen.columns)
        text = row.text(columns.start, columns.stop)
        parts.append(text if row.wrapped else text.rstrip(" ") + "\n")
    return "".join(parts).removesuffix("\n")


def line_at(screen: Screen, at: Position) -> Span:
    first = last = at.row
    while screen.row(first - 1).wrapped:
        first -= 1
    while screen.row(last).wrapped:
        last += 1
    return Span(Position(first, 0), Position(last, screen.columns))


def word_at(screen: Screen, at: Position) -> Span:
    found = _match_at(screen, at, _WORD, join_full_rows=False)
    return _span_of(found[1]) if found else _span_of([at])


def link_at(screen: Screen, at: Position) -> Link | None:
    """Only a web address is a link."""
    cells = screen.row(at.row).cells
    if at.column < len(cells) and isinstance(text := cells[at.column].data, LinkedText):
        places = [
            Position(at.row, column)
            for column, cell in enumerate(cells)
            if isinstance(cell.data, LinkedText) and cell.data.address == text.address
        ]
        return Link(text.address, _span_of(places)) if _ADDRESS.fullmatch(text.address) else None
    if found := _match_at(screen, at, _ADDRESS, join_full_rows=True):
        address = _without_punctuation(found[0])
        return Link(address, _span_of(found[1][: len(address)]))
    return None


def _match_at(
    screen: Screen, at: Position, pattern: re.Pattern[str], *, join_full_rows: bool
) -> tuple[str, list[Position]] | None:
    """The match under a cell, and where each of its characters is.

    A program that lays out its own text breaks a long address at the edge, unseen by the screen.
    """
    text = ""
    places: list[Position] = []
    for number in range(at.row - _ROWS_EACH_WAY, at.row + _ROWS_EACH_WAY):
        row = screen.row(number)
        for column, cell in enumerate(row.cells):
            text += cell.data
            places += [Position(number, column)] * len(cell.data)
        if not row.wrapped and not (join_full_rows and len(row.cells) == screen.columns):
            text += "\n"
            places.append(Position(number, len(row.cells)))
    for match in pattern.finditer(text):
        if places[match.start()] <= at <= places[match.end() - 1]:
            return match[0], places[match.start() : match.end()]
    return None


def _span_of(places: list[Position]) -> Span:
    return Span(places[0], Position(places[-1].row, places[-1].column + 1))


def _without_punctuation(address: str) -> str:
    """A sentence may end after an address, or hold it in brackets."""
    while (last := address[-1]) in ".,;:!?'" or (
        last in _BRACKETS and address.count(last) > address.count(_BRACKETS[last])
    ):
        address = address[:-1]
    return address
