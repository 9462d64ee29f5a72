"""Which rows are on screen. The position is a row and an offset, so nothing else can move it."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from treadle.ui.narrative.row_layout import RowLayout
from treadle.ui.narrative.rows import Code, Patch, Prose, Row, Table, Text

_KEPT_LAYOUTS = 200
_BOTTOM_PADDING = 16
_OUT_OF_SIGHT = 10_000
_LINE_PIXELS = 20
_LINE_CHARS = 110


class Mark(NamedTuple):
    key: str
    position: int
    y: int


@dataclass(frozen=True)
class Place:
    """Where the rows on screen were. The first that still exists stays there."""

    marks: tuple[Mark, ...] = ()
    following: bool = True


class Placed(NamedTuple):
    number: int
    y: int
    layout: RowLayout


class Scroller:
    def __init__(self, lay_out: Callable[[Row, int], RowLayout]) -> None:
        self._lay_out = lay_out
        self._layouts: dict[str, RowLayout] = {}
        self.rows: Sequence[Row] = ()
        self.numbers: dict[str, int] = {}
        self.heights: dict[str, int] = {}
        """Of every row. Until one has been laid out, a guess."""
        self.waiting: list[int] = []
        """The numbers of the rows that wait for a decision."""
        self.visible: list[Placed] = []
        self.place = Place()
        self.width = self.height = 0
        self._reaches_latest = True

    def set_rows(self, rows: Sequence[Row], *, reaches_latest: bool) -> None:
        self.rows = rows
        self.numbers = {row.key: number for number, row in enumerate(rows)}
        self.waiting = [number for number, row in enumerate(rows) if row.waits]
        self.heights = {row.key: self.heights.get(row.key) or _guess(row) for row in rows}
        self._reaches_latest = reaches_latest
        self.settle()

    def forget_layouts(self) -> None:
        self._layouts.clear()

    def forget_code(self) -> None:
        kept = self._layouts.items()
        self._layouts = {key: each for key, each in kept if not isinstance(each.row.body, Code)}

    def layout(self, number: int) -> RowLayout:
        row = self.rows[number]
        layout = self._layouts.pop(row.key, None)
        if layout is None or layout.width != self.width or not _is_same(layout.row, row):
            layout = self._lay_out(row, self.width)
        self._layouts[row.key] = layout
        self.heights[row.key] = layout.height
        if len(self._layouts) > _KEPT_LAYOUTS:
            del self._layouts[next(iter(self._layouts))]
        return layout

    def visible_and_waiting(self) -> list[Placed]:
        """In order. A row that waits off screen is placed far beyond the edge."""
        placed = {each.number: each for each in self.visible}
        for number in self.waiting:
            if number not in placed:
                placed[number] = Placed(number, _OUT_OF_SIGHT, self.layout(number))
        return [placed[number] for number in sorted(placed)]

    def settle(self) -> None:
        if not self.rows:
            self.visible = []
        elif self.place.following and self._reaches_latest:
            self.put(len(self.rows), self.height - _BOTTOM_PADDING)
        else:
            self.put(*self._anchor())

    def scroll_by(self, pixels: int) -> None:
        if self.visible:
            self.put(self.visible[0].number, self.visible[0].y - pixels)

    def stop_following(self) -> None:
        self.place = Place(self.place.marks, following=False)

    def number_at(self, position: int) -> int:
        number = bisect_left(self.rows, position, key=lambda row: row.position)
        return min(number, len(self.rows) - 1)

    def put(self, number: int, y: int) -> None:
        """Put a row's top edge at `y`, or as near as leaves no gap at either end."""
        placed = self._fill(number, y)
        last = placed[-1]
        gap = self.height - _BOTTOM_PADDING - last.y - last.layout.height
        at_end = last.number == len(self.rows) - 1 and gap >= 0
        if at_end and gap:
            placed = self._fill(last.number, last.y + gap)
        self.visible = placed
        marks = (Mark(each.layout.row.key, each.layout.row.position, each.y) for each in placed)
        self.place = Place(tuple(marks), following=at_end and self._reaches_latest)

    def _fill(self, number: int, y: int) -> list[Placed]:
        while number > 0 and (y > 0 or number == len(self.rows)):
            number -= 1
            y -= self.layout(number).height
        y = min(y, 0)
        while number < len(self.rows) - 1 and y + self.layout(number).height <= 0:
            y += self.layout(number).height
            number += 1
        placed: list[Placed] = []
        while number < len(self.rows) and (y < self.height or not placed):
            placed.append(Placed(number, y, self.layout(number)))
            y += placed[-1].layout.height
            number += 1
        return placed

    def _anchor(self) -> tuple[int, int]:
        for mark in self.place.marks:
            if mark.key in self.numbers:
                return self.numbers[mark.key], mark.y
        return (self.number_at(self.place.marks[0].position) if self.place.marks else 0), 0


def _is_same(first: Row, second: Row) -> bool:
    return first is second or first == second


def _guess(row: Row) -> int:
    match body := row.body:
        case Prose() | Code():
            lines = _lines(body.source)
        case Text():
            lines = _lines(body.spans[0].text) if body.spans else 1
        case Patch():
            lines = len(body.lines)
        case Table():
            lines = len(body.cells) * 3 // 2
        case _:
            lines = 1
    edges = sum(box.first + box.last for box in row.boxes)
    return lines * _LINE_PIXELS + max(4, row.above + row.below) + edges * 16


def _lines(text: str) -> int:
    return max(text.count("\n"), len(text) // _LINE_CHARS) + 1
