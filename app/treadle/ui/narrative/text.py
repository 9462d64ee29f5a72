"""Untrusted text, made safe to show and small enough to lay out."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from treadle.ui.narrative.rows import Span

PIECE_LINES = 40
PIECE_CHARS = 2000
LINE_CHARS = 300

_ESCAPE_SEQUENCE = re.compile(
    r"""\x1b(?:
        \[ [0-?]* [ -/]* (?:[@-~]|\Z)
      | [\]PX^_] [^\x07\x1b\n]* (?:\x07|\x1b\\)?
      | [ -/]* [0-~]
    )""",
    re.VERBOSE,
)
# The last two are how Qt marks the start and end of a frame within a document.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffc\ufdd0\ufdd1]")
_NOT_PLAIN_ASCII = re.compile(r"[^\t\n -~]")
_DRAWS_NOTHING = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\ufffc"
    "\U000e0100-\U000e01ef]"
)


class Piece(NamedTuple):
    start: int
    text: str
    continues: bool


def without_escapes(text: str) -> str:
    """What a terminal would leave on screen, less its colours."""
    text = _ESCAPE_SEQUENCE.sub("", text)
    if "\r" in text:
        # A progress bar redraws its line, and only the last drawing stays.
        text = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
    return _CONTROL.sub("", text)


def without_controls(text: str) -> str:
    return _CONTROL.sub("", _ESCAPE_SEQUENCE.sub("", text.replace("\r\n", "\n")))


def revealed(span: Span) -> tuple[Span, ...]:
    """Spell out each character that hides itself or reorders its neighbours."""
    spans = []
    shown = 0
    for match in _NOT_PLAIN_ASCII.finditer(span.text):
        if _is_hidden(match[0]):
            name = "⟨CR⟩" if match[0] == "\r" else f"⟨U+{ord(match[0]):04X}⟩"
            spans.append(replace(span, text=span.text[shown : match.start()]))
            spans.append(Span(name, "danger", mono=True, surface="danger_surface"))
            shown = match.end()
    spans.append(replace(span, text=span.text[shown:]))
    return tuple(span for span in spans if span.text)


def spelled_out(text: str) -> str:
    return "".join(span.text for span in revealed(Span(text)))


def one_line(text: str) -> str:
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


def _is_hidden(character: str) -> bool:
    return unicodedata.category(character)[0] in "CZ" or bool(_DRAWS_NOTHING.match(character))
