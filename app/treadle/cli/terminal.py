"""Writing for people. All text passes through here, and none of it can steer the terminal."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TextIO

# Controls other than tab and newline, and the marks that reorder or break a line.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_GAP = "  "
_NARROWEST_CUT = 20


class Span(NamedTuple):
    text: str
    style: str = ""


Text = str | Span


def bold(text: str) -> Span:
    return Span(text, "1")


def dim(text: str) -> Span:
    return Span(text, "2")


def red(text: str) -> Span:
    return Span(text, "31")


def green(text: str) -> Span:
    return Span(text, "32")


def yellow(text: str) -> Span:
    return Span(text, "33")


def cyan(text: str) -> Span:
    return Span(text, "36")


def visible(text: str) -> str:
    """Spell out control characters. Dropping them would hide part of a command or a diff."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


class Screen:
    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream
        self._mid_line = False
        self.is_terminal = stream is not None and stream.isatty()
        self._colour = (
            self.is_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        )

    def write(self, *parts: Text) -> None:
        spans = [span for span in map(_span, parts) if span.text]
        if spans:
            self._mid_line = not spans[-1].text.endswith("\n")
            self.write_raw("".join(map(self._paint, spans)))

    def write_raw(self, text: str) -> None:
        if self._stream is None:
            return
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError:
            # Python flushes the stream as it exits, and would report the same failure again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
            raise

    def line(self, *parts: Text) -> None:
        self.end_line()
        self.write(*parts, "\n")

    def end_line(self) -> None:
        if self._mid_line:
            self.write("\n")

    def note_echoed_newline(self) -> None:
        """The user pressed Enter, which the terminal itself has shown."""
        self._mid_line = False

    def indented(self, text: Text, indent: str = "  ") -> None:
        span = _span(text)
        for line in span.text.rstrip("\n").split("\n"):
            self.line(indent, Span(line, span.style))

    def fields(self, fields: Iterable[tuple[str, Text | None]]) -> None:
        """Labelled values, one a line. Those without a value are left out."""
        self.columns([(dim(label), value) for label, value in fields if value])

    def table(
        self, headings: Sequence[str], rows: Iterable[Sequence[Text]], cut: bool = False
    ) -> None:
        """With `cut`, the last column is shortened to fit a terminal."""
        self.columns([list(map(bold, headings)), *rows], cut=cut and self.is_terminal)

    def columns(self, rows: Iterable[Sequence[Text]], indent: str = "", cut: bool = False) -> None:
        cells = [[_cell(text) for text in row] for row in rows]
        widths = [max(_width(cell.text) for cell in column) for column in zip(*cells, strict=True)]
        used = sum(width + len(_GAP) for width in widths[:-1])
        room = max(shutil.get_terminal_size().columns - used, _NARROWEST_CUT)
        for row in cells:
            *leading, last = _without_trailing_blanks(row)
            parts: list[Text] = [indent]
            for cell, width in zip(leading, widths, strict=False):
                parts += [cell, " " * (width - _width(cell.text)) + _GAP]
            self.line(*parts, cut_to(last, room) if cut else last)

    def _paint(self, span: Span) -> str:
        text = visible(span.text)
        return f"\x1b[{span.style}m{text}\x1b[0m" if self._colour and span.style else text


def _span(text: Text) -> Span:
    return Span(text) if isinstance(text, str) else text


def _cell(text: Text) -> Span:
    span = _span(text)
    return Span(visible(span.text).replace("\n", r"\n").replace("\t", r"\t"), span.style)


def _without_trailing_blanks(row: list[Span]) -> list[Span]:
    while len(row) > 1 and not row[-1].text:
        row = row[:-1]
    return row


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def cut_to(span: Span, room: int) -> Span:
    if _width(span.text) <= room:
        return span
    from rich.cells import set_cell_size

    return Span(set_cell_size(span.text, room - 1) + "…", span.style)


out = Screen(sys.stdout)
err = Screen(sys.stderr)
