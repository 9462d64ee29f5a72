"""Unified diff hunks, as lines to show and the folds between them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby, zip_longest
from typing import Literal

from treadle.ui.wording import counted

CONTEXT = 3
LONGEST_LINE = 1000
_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
# What would break the row, hide text or reorder it. One character stands for one.
_VISIBLE = str.maketrans(
    {chr(code): chr(0x2400 + code) for code in range(32) if chr(code) != "\t"}
    | dict.fromkeys("\x85\u200b\u2028\u2029\ufdd0\ufdd1\ufeff", "\ufffd")
    | dict.fromkeys("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069", "\ufffd")
)


@dataclass(slots=True)
class Line:
    kind: Literal["added", "removed", "context"]
    text: str
    old: int | None
    new: int | None
    hunk: int | None = None
    """None for a line that came out of a fold."""
    ending: str = ""
    """Said after the text, when how the line ends is what changed."""

    @property
    def number(self) -> int:
        return self.new or self.old or 0

    @property
    def side(self) -> Literal["old", "new"]:
        return "old" if self.new is None else "new"

    @property
    def key(self) -> int:
        """Its number, negative for a removed line, so that no two in a file are alike."""
        return self.new or -self.number

    @property
    def shown(self) -> str:
        return visible(self.text[:LONGEST_LINE])

    @property
    def remark(self) -> str:
        if len(self.text) > LONGEST_LINE:
            return f"… and {counted(len(self.text) - LONGEST_LINE, 'more character')}"
        return self.ending


@dataclass(frozen=True)
class Fold:
    old: int
    new: int
    count: int | None
    """None for the rest of the file, whose length a patch does not give."""


Part = Line | Fold


def visible(text: str) -> str:
    return text.translate(_VISIBLE)


def read_patch(patch: str) -> list[Part]:
    texts = patch.removesuffix("\n").split("\n") if patch else []
    parts: list[Part] = []
    lines: list[Line] = []
    old = new = 1
    hunk = -1
    for text in texts:
        if text.startswith("+"):
            lines.append(Line("added", text[1:], None, new, hunk))
            new += 1
        elif text.startswith("-"):
            lines.append(Line("removed", text[1:], old, None, hunk))
            old += 1
        elif text.startswith(" "):
            lines.append(Line("context", text[1:], old, new, hunk))
            old, new = old + 1, new + 1
        else:
            if header := _HUNK.match(text):
                # An empty side names the line before the change.
                start = int(header[1]) + (header[2] == "0")
                if start > old:
                    parts.append(Fold(old, new, start - old))
                old, new, hunk = start, int(header[3]) + (header[4] == "0"), hunk + 1
            elif lines:
                lines[-1].ending = "no line ending"
            continue
        parts.append(lines[-1])
    may_go_on = [line.kind for line in lines[-CONTEXT:]] == ["context"] * CONTEXT
    if may_go_on and not lines[-1].ending:
        parts.append(Fold(old, new, None))
    _name_endings(lines)
    return parts


def _name_endings(lines: list[Line]) -> None:
    """Carriage returns matter to the reader only where some lines have one and others do not."""
    mixed = len({line.text.endswith("\r") for line in lines if not line.ending}) > 1
    for line in lines:
        if line.text.endswith("\r") and not line.ending:
            line.text = line.text[:-1]
            line.ending = "CRLF" if mixed else ""


def lines_of(parts: Iterable[Part]) -> list[Line]:
    return [part for part in parts if isinstance(part, Line)]


def folded_lines(fold: Fold, whole: list[Line]) -> list[Line]:
    """What a fold hides, out of the patch that has the whole file as its context."""
    end = fold.new + fold.count if fold.count else float("inf")
    return [
        Line("context", part.text, part.new - fold.new + fold.old, part.new, None, part.ending)
        for part in whole
        if part.new and fold.new <= part.new < end
    ]


def side_by_side(lines: list[Line]) -> list[tuple[Line | None, Line | None]]:
    pairs: list[tuple[Line | None, Line | None]] = []
    for unchanged, group in groupby(lines, key=lambda line: line.kind == "context"):
        block = list(group)
        if unchanged:
            pairs += zip(block, block, strict=True)
        else:
            old = [line for line in block if line.kind == "removed"]
            pairs += zip_longest(old, [line for line in block if line.kind == "added"])
    return pairs
