"""Reading the user's answers from the terminal. The platform's calls are all here."""

import os
import select
import sys
from collections.abc import Callable

from treadle.cli.terminal import bold, err

_STDIN = 0
_RECHECK_SECONDS = 0.3
_LINE_BYTES = 65536


class NoAnswer(Exception):
    """Input ended, or the answer is no longer wanted."""


def can_ask() -> bool:
    if sys.platform == "win32" or not (os.isatty(_STDIN) and err.is_terminal):
        return False
    try:
        # The terminal suspends a background job that reads from it.
        return os.tcgetpgrp(_STDIN) == os.getpgrp()
    except OSError:
        return True


def ask(prompt: str, still_wanted: Callable[[], bool] = lambda: True) -> str:
    import termios

    # What was typed before the question appeared is no answer to it.
    termios.tcflush(_STDIN, termios.TCIFLUSH)
    err.write(bold(prompt), " ")
    try:
        while not select.select([_STDIN], [], [], _RECHECK_SECONDS)[0]:
            if not still_wanted():
                raise NoAnswer
        typed = os.read(_STDIN, _LINE_BYTES)
        if not typed.endswith(b"\n"):
            raise NoAnswer
        err.note_echoed_newline()
        return typed.decode(errors="replace").strip()
    finally:
        err.end_line()


def agrees(question: str) -> bool:
    """Anything but a yes is a no."""
    try:
        return ask(f"{question} [y/N]").lower() in ("y", "yes")
    except NoAnswer:
        return False
