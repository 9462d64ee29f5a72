"""A selection of text that may span any number of rows."""

import sys
from dataclasses import replace
from typing import NamedTuple

from PySide6.QtCore import QPoint
from PySide6.QtGui import QTextCursor

from treadle.ui.narrative.documents import plain_text
from treadle.ui.narrative.rows import Prose, Row, Table
from treadle.ui.narrative.scroller import Scroller

_END = sys.maxsize


class Spot(NamedTuple):
    key: str
    character: int


class Selection:
    """Points are measured from the top left corner of the column."""

    def __init__(self, scroller: Scroller) -> None:
        self._scroller = scroller
        self._ends: tuple[Spot, Spot] | None = None

    def clear(self) -> None:
        self._ends = None

    def move_to(self, point: QPoint, *, extend: bool) -> None:
        if spot := self._spot_at(point):
            self._ends = (self._ends[0] if extend and self._ends else spot, spot)

    def select_unit(self, point: QPoint, unit: QTextCursor.SelectionType) -> None:
        if (spot := self._spot_at(point)) is None:
            return
        layout = self._scroller.layout(self._scroller.numbers[spot.key])
        if layout.document:
            cursor = layout.cursor(spot.character, spot.character)
            cursor.select(unit)
            start = max(cursor.selectionStart(), cursor.block().position())
            self._ends = Spot(spot.key, start), Spot(spot.key, cursor.selectionEnd())

    def select_all(self) -> None:
        if rows := self._scroller.rows:
            self._ends = Spot(rows[0].key, 0), Spot(rows[-1].key, _END)

    def select_rows(self, first: str, last: str) -> None:
        numbers = self._scroller.numbers
        if first in numbers and last in numbers:
            first, last = sorted((first, last), key=numbers.__getitem__)
            self._ends = Spot(first, 0), Spot(last, _END)

    def bounds(self) -> tuple[tuple[int, int], tuple[int, int]] | None:
        """The row number and character of the start and of the end, if anything is selected."""
        numbers = self._scroller.numbers
        if self._ends is None or any(spot.key not in numbers for spot in self._ends):
            return None
        start, end = sorted((numbers[spot.key], spot.character) for spot in self._ends)
        return None if start == end else (start, end)

    def within(self, number: int) -> tuple[int, int] | None:
        """The selected characters of one row."""
        if (bounds := self.bounds()) is None or self._scroller.rows[number].decoration:
            return None
        (first, start), (last, end) = bounds
        if not first <= number <= last:
            return None
        return start if number == first else 0, end if number == last else _END

    def text(self) -> str:
        if (bounds := self.bounds()) is None:
            return ""
        parts: list[str] = []
        before: Row | None = None
        (first, _), (last, _) = bounds
        for number in range(first, last + 1):
            row, characters = self._scroller.rows[number], self.within(number)
            if characters is None or row.body is None:
                continue
            if characters == (0, _END):
                text = plain_text(row.body)
            elif not (text := self._scroller.layout(number).text(*characters)):
                continue
            if before and isinstance(row.body, Table) and row.body.goes_on:
                header = replace(row.body, cells=row.body.cells[:1])
                text = text.removeprefix(plain_text(header))
            elif before:
                parts.append(_separator(before, row))
            if row.marker and row.marker.text and characters[0] == 0 and first < last:
                parts.append(f"{row.marker.text} ")
            parts.append(text)
            before = row
        return "".join(parts)

    def _spot_at(self, point: QPoint) -> Spot | None:
        if not (visible := self._scroller.visible):
            return None
        placed = next((each for each in reversed(visible) if each.y <= point.y()), visible[0])
        character = placed.layout.character_at(point - QPoint(0, placed.y))
        return Spot(placed.layout.row.key, character)


def _separator(before: Row, row: Row) -> str:
    if row.continues:
        return ""
    is_paragraph = isinstance(row.body, Prose | Table) and row.above and not row.gutter
    return "\n\n" if is_paragraph or before.position != row.position else "\n"
