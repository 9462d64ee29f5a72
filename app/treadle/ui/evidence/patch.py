"""Unified diff hunks, as lines to show."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from treadle.ui.wording import counted

LONGEST_LINE = 1000
_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,\d+)? @@")
# Each of these would start a new line in a Qt document, and put the numbers out of step.
_VISIBLE = str.maketrans({"\r": "^M"} | dict.fromkeys("\u2028\u2029\ufdd0\ufdd1", "\ufffd"))


@dataclass(frozen=True)
class Line:
    kind: Literal["added", "removed", "context", "note"]
    text: str
    number: int | None = None
    """In the old file for a removed line, otherwise in the new one."""


def read_patch(patch: str) -> Iterator[Line]:
    lines = patch.removesuffix("\n").split("\n")
    # Carriage returns matter to the reader only where some lines have one and others do not.
    uniform = all(line.endswith("\r") for line in lines if line[:1] in ("+", "-", " "))
    old = new = 1
    for line in lines:
        text = _fit(line[1:].removesuffix("\r") if uniform else line[1:])
        if hunk := _HUNK.match(line):
            # An empty side names the line before the change.
            start = int(hunk[1]) + (hunk[2] == "0")
            if start > old:
                yield Line("note", counted(start - old, "unchanged line"))
            old, new = start, int(hunk[3])
        elif line.startswith("+"):
            yield Line("added", text, new)
            new += 1
        elif line.startswith("-"):
            yield Line("removed", text, old)
            old += 1
        elif line.startswith("\\"):
            yield Line("note", text.strip())
        else:
            yield Line("context", text, new)
            old, new = old + 1, new + 1


def _fit(text: str) -> str:
    shown = text[:LONGEST_LINE].translate(_VISIBLE)
    if len(text) > LONGEST_LINE:
        return f"{shown} … and {counted(len(text) - LONGEST_LINE, 'more character')}"
    return shown
