"""Rows of cells as they are kept, shown and wrapped again."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pyte.screens import Char

BLANK = Char(" ")


class Position(NamedTuple):
    row: int
    """Counted from the first row ever shown, so it stays true while output scrolls."""
    column: int


class Row(NamedTuple):
    cells: tuple[Char, ...] = ()
    """A wide character is followed by a cell with no text. Unused cells at the end are absent."""
    wrapped: bool = False
    """Its line goes on in the next row."""

    def text(self, start: int = 0, stop: int | None = None) -> str:
        return "".join(cell.data for cell in self.cells[start:stop])


def rewrap(rows: Iterable[Row], columns: int, mark: Position) -> tuple[list[Row], Position]:
    """The same lines at another width, and where the marked cell has gone."""
    result: list[Row] = []
    line: list[Char] = []
    marked: int | None = None
    moved = mark
    for number, row in enumerate(rows):
        if number == mark.row:
            marked = len(line) + mark.column
        line += row.cells
        if row.wrapped:
            continue
        if marked is not None:
            line += [BLANK] * (marked - len(line))
        for start, stop in _spans(line, columns):
            if marked is not None and marked >= start:
                moved = Position(len(result), marked - start)
            result.append(Row(tuple(line[start:stop]), wrapped=stop < len(line)))
        line, marked = [], None
    return result, moved


def _spans(line: list[Char], columns: int) -> Iterator[tuple[int, int]]:
    start = 0
    while len(line) - start > columns:
        splits_wide_character = not line[start + columns].data
        stop = start + columns - splits_wide_character
        yield start, stop
        start = stop
    yield start, len(line)
