"""Rows: the narrative as plain values, each small enough to lay out within a frame.

A row that equals its earlier self keeps its layout, so streaming redraws only what grew.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from treadle.ui.narrative.intents import Fold, Intent
from treadle_engine.contracts.actions import Question
from treadle_engine.contracts.attachments import Attached

INDENT = 16
Alignment = Literal["left", "center", "right"]
BoxStyle = Literal["bubble", "card", "attention", "panel", "inset", "quote"]


@dataclass(frozen=True)
class Span:
    text: str
    color: str = "text"
    mono: bool = False
    bold: bool = False
    italic: bool = False
    struck: bool = False
    small: bool = False
    surface: str | None = None
    """The colour behind the text."""
    link: str | None = None
    elides: bool = False
    """In a `Line`, this span gives way when there is no room."""


@dataclass(frozen=True)
class Text:
    """Spans that wrap."""

    spans: tuple[Span, ...]


@dataclass(frozen=True)
class Line:
    """Spans on exactly one line."""

    spans: tuple[Span, ...]
    end: str = ""
    """Quiet text at the right edge, with a rule that leads to it."""
    rule: str = "border"
    at_right: bool = False


@dataclass(frozen=True)
class Prose:
    """Inline Markdown, parsed only when it comes into view."""

    source: str
    heading: int = 0
    references: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Table:
    cells: tuple[tuple[Prose, ...], ...]
    """The header comes first."""
    alignments: tuple[Alignment, ...]
    goes_on: bool = False
    """It is a later part of a long table, and repeats the header."""


@dataclass(frozen=True)
class Code:
    source: str
    language: str
    lead: str = ""
    """The code before this piece, from which the lexer learns its state."""
    is_open: bool = False
    """Its fence is not closed, so more is likely on its way."""


@dataclass(frozen=True)
class Patch:
    lines: tuple[tuple[str, tuple[Span, ...]], ...]
    """Each line's sign, and its text."""


@dataclass(frozen=True)
class Rule:
    pass


Body = Text | Line | Prose | Table | Code | Patch | Rule


@dataclass(frozen=True)
class Box:
    """A frame around consecutive rows."""

    style: BoxStyle
    first: bool
    last: bool
    indent: int = 0
    """Of what it holds in this row."""


@dataclass(frozen=True)
class Button:
    label: str
    intent: Intent
    variant: Literal["", "primary", "quiet", "link"] = ""
    enabled: bool = True
    about: str = ""
    """For a screen reader, where several buttons have one label."""


@dataclass(frozen=True)
class Form:
    action: str
    question: Question


@dataclass(frozen=True)
class Row:
    key: str
    position: int
    """Of the item that it shows."""
    body: Body | None = None
    above: int = 0
    below: int = 0
    indent: int = 0
    boxes: tuple[Box, ...] = ()
    """Outermost first."""
    marker: Span | None = None
    gutter: int = 0
    """The room for the marker: a bullet, a check mark or a label."""
    divided: bool = False
    fold: Fold | None = None
    """What a press on the row does."""
    buttons: tuple[Button, ...] = ()
    """At the right of the body, or from the left when there is none."""
    form: Form | None = None
    attachments: tuple[Attached, ...] = ()
    """Either all pictures, or none."""
    waits: bool = False
    """Its controls decide something, so they stay within reach of Tab when out of sight."""
    continues: bool = False
    """It goes on with a line that was too long for the row before."""
    decoration: bool = False
    """It is left out of copied text."""

    @property
    def has_controls(self) -> bool:
        return bool(self.fold or self.buttons or self.form or self.attachments)


def boxed(style: BoxStyle, rows: Sequence[Row]) -> list[Row]:
    return [
        replace(
            row,
            indent=0,
            boxes=(Box(style, row is rows[0], row is rows[-1], row.indent), *row.boxes),
        )
        for row in rows
    ]


def indented(rows: Sequence[Row], by: int = INDENT) -> list[Row]:
    return [replace(row, indent=row.indent + by) for row in rows]


def muted(text: str) -> Span:
    return Span(text, "muted")
