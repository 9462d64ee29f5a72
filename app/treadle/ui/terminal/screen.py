"""pyte's screen, with what it lacks: scrollback, rewrapping and the alternate screen."""

import copy
from collections import defaultdict, deque
from functools import lru_cache
from typing import Any

import pyte
from pyte import modes
from pyte.screens import Char, Cursor, Margins, StaticDefaultDict
from wcwidth import wcwidth

from treadle.ui.terminal.rows import BLANK, Position, Row, rewrap

SCROLLBACK_ROWS = 5000
_CELL_CHARS = 16
_APPLICATION_CURSOR, _BRACKETED_PASTE = 1, 2004
_ALTERNATE_MODES = {47, 1047, 1049}
# A program may neither resize the view nor invert all of it.
_REFUSED_MODES = {3, 5}
# pyte keeps private modes apart from the others by shifting them.
_PRIVATE_SHIFT = 5


class LinkedText(str):
    """A cell's text, when the program gave it an address."""

    address: str


class _Line(StaticDefaultDict[int, Char]):
    wrapped = False

    def __init__(self) -> None:
        self.default = BLANK


class Screen(pyte.Screen):
    def __init__(self, columns: int, lines: int) -> None:
        self._history: deque[Row] = deque(maxlen=SCROLLBACK_ROWS)
        self._main: tuple[dict[int, Any], Cursor] | None = None
        self.top = 0
        """The number of the screen's first row, as in `Position`."""
        self.link = ""
        """The address of the text that is drawn next."""
        super().__init__(columns, lines)
        self.buffer: dict[int, Any] = defaultdict(_Line)

    # What the view reads.

    @property
    def alternate(self) -> bool:
        return self._main is not None

    @property
    def application_cursor(self) -> bool:
        return _APPLICATION_CURSOR << _PRIVATE_SHIFT in self.mode

    @property
    def bracketed_paste(self) -> bool:
        return _BRACKETED_PASTE << _PRIVATE_SHIFT in self.mode

    @property
    def first(self) -> int:
        """The number of the oldest row that can be scrolled to."""
        return self.top if self.alternate else self.top - len(self._history)

    @property
    def last(self) -> int:
        return self.top + self.lines - 1

    @property
    def cursor_at(self) -> Position:
        return Position(self.top + self.cursor.y, min(self.cursor.x, self.columns - 1))

    def row(self, number: int) -> Row:
        if not self.first <= number <= self.last:
            return Row()
        if number < self.top:
            return self._history[number - self.top]
        return self._row_of(self.buffer[number - self.top])

    # Text.

    def draw(self, data: str) -> None:
        """pyte's own drops the rest of the text at an emoji's joiner, and marks no wrap."""
        for character in data.translate(self.g1_charset if self.charset else self.g0_charset):
            width = _width(character)
            if width > 0:
                self._put(character, width)
            elif width == 0:
                self._combine(character)

    def _put(self, character: str, width: int) -> None:
        cursor = self.cursor
        if cursor.x + width > self.columns:
            self._wrap(width)
        if modes.IRM in self.mode:
            self.insert_characters(width)
        line = self.buffer[cursor.y]
        if cursor.x in line and not line[cursor.x].data and cursor.x:
            line[cursor.x - 1] = _cell(line[cursor.x - 1], " ")
        if self.link:
            text = LinkedText(character)
            text.address = self.link
            line[cursor.x] = cursor.attrs._replace(data=text)
        else:
            line[cursor.x] = _cell(cursor.attrs, character)
        if width == 2:
            line[cursor.x + 1] = _cell(cursor.attrs, "")
        cursor.x += width

    def _wrap(self, width: int) -> None:
        if modes.DECAWM in self.mode:
            self.buffer[self.cursor.y].wrapped = True
            self.next_line()
        else:
            self.cursor.x = self.columns - width

    def _combine(self, mark: str) -> None:
        line = self.buffer[self.cursor.y]
        column = self.cursor.x - (1 if line[self.cursor.x - 1].data else 2)
        if column >= 0 and len(line[column].data) < _CELL_CHARS:
            line[column] = _cell(line[column], line[column].data + mark)

    def repeat_character(self, count: int = 0) -> None:
        self.draw(self.buffer[self.cursor.y][self.cursor.x - 1].data * (count or 1))

    # Erasing.

    def erase_characters(self, count: int | None = None) -> None:
        self._erase(self.cursor.y, self.cursor.x, self.cursor.x + (count or 1))

    def erase_in_line(self, how: int = 0, private: bool = False) -> None:
        start = self.cursor.x if how == 0 else 0
        self._erase(self.cursor.y, start, self.cursor.x + 1 if how == 1 else self.columns)

    def erase_in_display(self, how: int = 0, *args: Any, **kwargs: Any) -> None:
        if how == 3:
            self._history.clear()
            return
        self.erase_in_line(how)
        start = self.cursor.y + 1 if how == 0 else 0
        for y in range(start, self.cursor.y if how == 1 else self.lines):
            self._erase(y, 0, self.columns)

    def _erase(self, y: int, start: int, stop: int) -> None:
        """An erased cell keeps only the background colour."""
        line = self.buffer[y]
        erased = Char(" ", bg=self.cursor.attrs.bg)
        if erased == BLANK:
            for x in [x for x in line if start <= x < stop]:
                del line[x]
        else:
            line.update(dict.fromkeys(range(start, min(stop, self.columns)), erased))
        if start < self.columns <= stop:
            line.wrapped = False

    # Scrolling.

    def index(self) -> None:
        if self.cursor.y == self._region.bottom:
            self.scroll_up()
        elif self.cursor.y < self.lines - 1:
            self.cursor.y += 1

    def next_line(self) -> None:
        self.carriage_return()
        self.index()

    def scroll_up(self, count: int = 0) -> None:
        top, bottom = self._region
        count = min(count or 1, bottom - top + 1)
        if top == 0 and not self.alternate:
            self._history.extend(self._row_of(self.buffer[y]) for y in range(count))
            self.top += count
        self._remove_lines(top, count)

    def scroll_down(self, count: int = 0) -> None:
        y, x = self.cursor.y, self.cursor.x
        self.cursor.y = self._region.top
        self.insert_lines(count)
        self.cursor.y, self.cursor.x = y, x

    def delete_lines(self, count: int | None = None) -> None:
        if self._region.top <= self.cursor.y <= self._region.bottom:
            self._remove_lines(self.cursor.y, count or 1)
            self.carriage_return()

    def _remove_lines(self, start: int, count: int) -> None:
        buffer, stop = self.buffer, self._region.bottom + 1
        for y in range(start, stop):
            buffer[y] = buffer[y + count] if y + count < stop else _Line()

    @property
    def _region(self) -> Margins:
        return self.margins or Margins(0, self.lines - 1)

    # Modes.

    def set_mode(self, *numbers: int, **kwargs: Any) -> None:
        super().set_mode(*set(numbers) - _REFUSED_MODES, **kwargs)
        if kwargs.get("private") and _ALTERNATE_MODES & set(numbers):
            self._enter_alternate()

    def reset_mode(self, *numbers: int, **kwargs: Any) -> None:
        super().reset_mode(*set(numbers) - _REFUSED_MODES, **kwargs)
        if kwargs.get("private") and _ALTERNATE_MODES & set(numbers):
            self._leave_alternate()

    def set_margins(self, top: int | None = None, bottom: int | None = None) -> None:
        super().set_margins(top or 1, bottom or self.lines)

    def save_cursor(self) -> None:
        """A terminal remembers one place, where pyte keeps a stack."""
        self.savepoints.clear()
        super().save_cursor()

    def restore_cursor(self) -> None:
        super().restore_cursor()
        self.save_cursor()

    def reset(self) -> None:
        self._leave_alternate()
        self.link = ""
        super().reset()

    def _enter_alternate(self) -> None:
        if self._main is None:
            self._main = self.buffer, copy.copy(self.cursor)
            self.buffer = defaultdict(_Line)

    def _leave_alternate(self) -> None:
        if self._main is not None:
            hidden = self.cursor.hidden
            (self.buffer, self.cursor), self._main = self._main, None
            self.cursor.hidden = hidden

    # Size.

    def resize(self, lines: int | None = None, columns: int | None = None) -> None:
        """The main screen is wrapped again. A full-screen program redraws its own."""
        shown = (self.buffer, self.cursor) if self.alternate else None
        self._leave_alternate()
        self._rewrap(lines or self.lines, columns or self.columns)
        self.margins = None
        self.tabstops = set(range(8, self.columns, 8))
        if shown:
            self._enter_alternate()
            self.buffer, self.cursor = shown
            self.ensure_hbounds()
            self.ensure_vbounds()

    def _rewrap(self, lines: int, columns: int) -> None:
        first = self.first
        cursor = Position(len(self._history) + self.cursor.y, self.cursor.x)
        rows = [*self._history, *(self._row_of(self.buffer[y]) for y in range(self.lines))]
        while len(rows) > cursor.row + 1 and not rows[-1].cells:
            rows.pop()
        rows[-1] = Row(rows[-1].cells)
        rows, cursor = rewrap(rows, columns, cursor)
        above = min(max(len(rows) - lines, 0), cursor.row)
        self._history = deque(rows[:above], maxlen=SCROLLBACK_ROWS)
        self.top = first + above
        self.buffer.clear()
        for y, row in enumerate(rows[above : above + lines]):
            self.buffer[y].update(enumerate(row.cells))
            self.buffer[y].wrapped = row.wrapped
        self.cursor.y, self.cursor.x = cursor.row - above, cursor.column
        self.lines, self.columns = lines, columns

    def _row_of(self, line: _Line) -> Row:
        used = min(max(line, default=-1) + 1, self.columns)
        while used and not line.wrapped and line[used - 1] == BLANK:
            used -= 1
        return Row(tuple(map(line.__getitem__, range(used))), line.wrapped)


_width = lru_cache(maxsize=4096)(wcwidth)


@lru_cache(maxsize=4096)
def _cell(style: Char, text: str) -> Char:
    """Equal cells are one object, which keeps the scrollback small."""
    return style._replace(data=text)
