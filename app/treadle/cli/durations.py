"""Lengths of time, as people type them."""

import re

from treadle_engine.contracts.errors import Code, TreadleError

_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def seconds_of(time: str | None) -> float | None:
    if time is None:
        return None
    if match := re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*([smhd])\s*", time.lower()):
        return float(match[1]) * _UNIT_SECONDS[match[2]]
    message = f"“{time}” is no length of time. Give one such as 30s, 5m, 12h or 30d."
    raise TreadleError(Code.INVALID, message)
