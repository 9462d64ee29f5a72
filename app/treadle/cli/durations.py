"""Lengths of time, as people type them."""

import re

from treadle_engine.contracts.errors import Code, TreadleError

_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def seconds_of(time: str | None, *, unit: str = "") -> float | None:
    """`unit` is that of a bare number, where one is taken."""
    if time is None:
        return None
    spelt = time.strip() + unit * time.strip()[-1:].isdigit()
    if match := re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*([smhd])\s*", spelt.lower()):
        return float(match[1]) * _UNIT_SECONDS[match[2]]
    message = f"“{time}” is no length of time. Give one such as 30s, 5m, 12h or 30d."
    raise TreadleError(Code.INVALID, message)
