"""Lengths of time, as people type them."""

import re
from typing import Annotated

import typer

from treadle_engine.contracts.errors import Code, TreadleError

Timeout = Annotated[
    str | None,
    typer.Option(metavar="TIME", help="Give up waiting after this long: 90, 5m or 12h."),
]

_UNIT_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


def seconds_of(time: str | None) -> float | None:
    """A bare number counts seconds."""
    if time is None:
        return None
    if match := re.fullmatch(r"(\d+\.?\d*|\.\d+)\s*([smhd]?)", time.strip().lower()):
        return float(match[1]) * _UNIT_SECONDS[match[2]]
    message = f"“{time}” is no length of time. Give seconds, or one such as 30s, 5m, 12h or 30d."
    raise TreadleError(Code.INVALID, message)
