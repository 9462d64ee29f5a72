"""Untrusted text, made safe to show and small enough to lay out."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from treadle.ui.kit.inert import hidden_characters, spelled_out
from treadle.ui.narrative.rows import Span

PIECE_LINES = 40
PIECE_CHARS = 2000
LINE_CHARS = 300


class Piece(NamedTuple):
    start: int
    text: str
    continues: bool


def revealed(span: Span) -> tuple[Span, ...]:
    """Spell out each character that hides itself or reorders its neighbours."""
    spans = []
    shown = 0
    for place, name in hidden_characters(span.text):
        spans.append(replace(span, text=span.text[shown:place]))
        spans.append(Span(name, "danger", mono=True, surface="danger_surface"))
        shown = place + 1
    spans.append(replace(span, text=span.text[shown:]))
    return tuple(span for span in spans if span.text)


def first_line(text: str) -> str:
    first, _, rest = text.strip().partition("\n")
    more = " …" if rest or len(first) > LINE_CHARS else ""
    return spelled_out(first[:LINE_CHARS].replace("\t", " ")) + more


def pieces(text: str) -> Iterator[Piece]:
    """Split at line ends where it can. Adding text never changes a piece before the last."""
    start, continues = 0, False
    while True:
        window = text[start : start + PIECE_CHARS + 1]
        lines = window.split("\n", PIECE_LINES)
        if len(lines) <= PIECE_LINES and len(window) <= PIECE_CHARS:
            yield Piece(start, window, continues)
            return
        ends_a_line = len(lines) > 1
        if ends_a_line:
            piece = "\n".join(lines[:-1])
        else:
            piece = window[: window.rfind(" ", PIECE_CHARS // 2, PIECE_CHARS) + 1 or PIECE_CHARS]
        yield Piece(start, piece, continues)
        start += len(piece) + ends_a_line
        continues = not ends_a_line
