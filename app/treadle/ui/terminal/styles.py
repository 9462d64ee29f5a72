"""Reads the sequence that sets colours and emphasis.

A colour is `default`, an index below 16 for the theme to fill in, or `#rrggbb`.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from pyte.graphics import FG_BG_256
from pyte.screens import Char

from treadle.ui.terminal.rows import BLANK

_UNDERLINE = 4
_EXTENDED = {38: "fg", 48: "bg", 58: None}
_INDEXED, _DIRECT = 5, 2
# Nothing blinks here, so that field of pyte's cell stands for faint text, which it lacks.
_CHANGES: dict[int, dict[str, Any]] = {
    0: BLANK._asdict(),
    1: {"bold": True},
    2: {"blink": True},
    3: {"italics": True},
    4: {"underscore": True},
    7: {"reverse": True},
    9: {"strikethrough": True},
    22: {"bold": False, "blink": False},
    23: {"italics": False},
    24: {"underscore": False},
    27: {"reverse": False},
    29: {"strikethrough": False},
    39: {"fg": "default"},
    49: {"bg": "default"},
    **{30 + index: {"fg": str(index)} for index in range(8)},
    **{40 + index: {"bg": str(index)} for index in range(8)},
    **{90 + index: {"fg": str(8 + index)} for index in range(8)},
    **{100 + index: {"bg": str(8 + index)} for index in range(8)},
}


def is_faint(style: Char) -> bool:
    return style.blink


@lru_cache(maxsize=1024)
def restyled(style: Char, parameters: str) -> Char:
    changes: dict[str, Any] = {}
    groups = ([int(part or 0) for part in group.split(":")] for group in parameters.split(";"))
    for code, *details in groups:
        if code in _EXTENDED:
            # With colons, a colour space may come before red, green and blue.
            numbers = [details[0], *details[1:][-3:]] if details else (each[0] for each in groups)
            colour = _extended_colour(iter(numbers))
            if colour and (field := _EXTENDED[code]):
                changes[field] = colour
        elif code == _UNDERLINE and details:
            changes["underscore"] = details != [0]
        else:
            changes |= _CHANGES.get(code, {})
    return style._replace(**changes)


def _extended_colour(numbers: Iterator[int]) -> str | None:
    kind = next(numbers, None)
    if kind == _INDEXED and (index := next(numbers, 256)) < 256:
        return str(index) if index < 16 else f"#{FG_BG_256[index]}"
    if kind == _DIRECT and len(channels := list(islice(numbers, 3))) == 3:
        return "#" + bytes(min(channel, 255) for channel in channels).hex()
    return None
