"""A stretch of code that the user has selected, on one side of one file."""

from dataclasses import dataclass
from typing import NamedTuple

from treadle.ui.evidence.files import Row

END = 2**31


class Place(NamedTuple):
    row: Row
    column: int

    def order(self) -> tuple[int, int]:
        return self.row.index, self.column


@dataclass
class Selection:
    anchor: Place
    head: Place
    side: int

    def columns(self, row: Row, side: int) -> range:
        first, last = sorted((self.anchor.order(), self.head.order()))
        if side != self.side or not first[0] <= row.index <= last[0]:
            return range(0)
        start = first[1] if row.index == first[0] else 0
        return range(start, last[1] if row.index == last[0] else END)

    def text(self, rows: list[Row]) -> str:
        """As the file has it: no numbers, no signs, and long lines whole."""
        first, last = sorted((self.anchor.row.index, self.head.row.index))
        texts = []
        for row in rows[first : last + 1]:
            if row.cells and (line := row.cells[self.side]):
                columns = self.columns(row, self.side)
                texts.append(line.text[columns.start : columns.stop])
        return "\n".join(texts)
