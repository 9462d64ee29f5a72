"""Joins this terminal to one of the engine's. Only here do control sequences get through."""

import codecs
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from types import FrameType

from treadle.cli import words
from treadle.cli.engine import call
from treadle.cli.terminal import Screen
from treadle_engine.client.blocking import Json
from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import TreadleError

LEAVE_KEY = "Ctrl+]"

_LEAVE = "\x1d"
_END_OF_INPUT = "\x04"
_STDIN = 0
_READ_BYTES = 65536
# A program that is cut short leaves these on: the alternate screen, a hidden cursor, mouse and
# focus reports, bracketed paste, application keys and colours.
_PLAIN_MODES = "\x1b[?1047l\x1b[?25h\x1b[?1000;1002;1003;1004;1006;2004;1l\x1b>\x1b[0m"


def own_size() -> Json | None:
    with suppress(OSError):
        columns, rows = os.get_terminal_size(_STDIN)
        if rows >= 1 and columns >= 2:
            return {"rows": min(rows, 1000), "columns": min(columns, 2000)}
    return None


def pass_through(terminal: str, screen: Screen) -> int:
    """The exit code of the terminal's program. However this ends, the terminal is closed."""
    try:
        with _signals_handled(terminal), _raw_keys(screen):
            leave = partial(signal.pthread_kill, threading.get_ident(), signal.SIGTERM)
            threading.Thread(target=_forward_keys, args=[terminal, leave], daemon=True).start()
            return _show_output(terminal, screen)
    finally:
        with suppress(TreadleError):
            call("terminal.close", terminal=terminal)


def _show_output(terminal: str, screen: Screen) -> int:
    offset = 0
    while True:
        read = call("terminal.read", terminal=terminal, offset=offset, timeout=limits.WAIT_SECONDS)
        if screen.is_terminal:
            screen.write_raw(read["text"])
        else:
            screen.write(words.without_sequences(read["text"]))
        if read["exit_code"] is not None:
            return int(read["exit_code"])
        offset = read["offset"]


def _forward_keys(terminal: str, leave: Callable[[], None]) -> None:
    decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
    # When the terminal ends or the engine is lost, the side that shows the output says so.
    with suppress(TreadleError, OSError):
        while typed := os.read(_STDIN, _READ_BYTES):
            keys = decoder.decode(typed)
            if _LEAVE in keys:
                leave()
                return
            call("terminal.send", terminal=terminal, text=keys)
        call("terminal.send", terminal=terminal, text=_END_OF_INPUT)


@contextmanager
def _signals_handled(terminal: str) -> Iterator[None]:
    def resize(*_: object) -> None:
        with suppress(TreadleError):
            call("terminal.resize", terminal=terminal, size=own_size())

    handlers: dict[int, Callable[[int, FrameType | None], object]] = {
        signal.SIGWINCH: resize,
        signal.SIGTERM: signal.default_int_handler,
        signal.SIGHUP: signal.default_int_handler,
    }
    previous = {number: signal.signal(number, handler) for number, handler in handlers.items()}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


@contextmanager
def _raw_keys(screen: Screen) -> Iterator[None]:
    import termios
    import tty

    modes = termios.tcgetattr(_STDIN) if os.isatty(_STDIN) else None
    if modes:
        tty.setraw(_STDIN, termios.TCSADRAIN)
    try:
        yield
    finally:
        # The user may have closed the terminal.
        with suppress(termios.error, OSError):
            if modes:
                termios.tcsetattr(_STDIN, termios.TCSAFLUSH, modes)
            if screen.is_terminal:
                screen.write_raw(_PLAIN_MODES + "\n")
