"""A line on stderr that says how far slow work has come."""

import os
import shutil

from treadle.cli import words
from treadle.cli.terminal import cut_to, dim, err, visible

REFRESH_SECONDS = 0.2

_ERASE_LINE = "\r\x1b[K"


class Progress:
    """A terminal gets one line that is redrawn and then erased. A log gets each step once."""

    def __init__(self) -> None:
        self._redraws = err.is_terminal and os.environ.get("TERM") != "dumb"
        self._step = ""

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        if self._redraws and self._step:
            err.write_raw(_ERASE_LINE)

    def show(self, step: str, done: int = 0, total: int | None = None) -> None:
        if self._redraws:
            line = visible(" ".join(f"{step}{_amount(done, total)}".split()))
            # A line that wrapped could not be erased.
            fitted = cut_to(dim(line), shutil.get_terminal_size().columns - 1)
            err.write_raw(_ERASE_LINE + fitted.text)
        elif step != self._step:
            err.line(step)
        self._step = step


def _amount(done: int, total: int | None) -> str:
    if not done:
        return ""
    if total and done <= total:
        return f" · {words.size(done)} of {words.size(total)} · {done / total:.0%}"
    return f" · {words.size(done)}"
