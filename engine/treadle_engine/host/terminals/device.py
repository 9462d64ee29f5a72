"""One pseudo-terminal, read and written without blocking."""

import asyncio
import os
import sys
import termios
from contextlib import suppress

from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.terminals import TerminalSize

_INPUT_FLAGS, _LOCAL_FLAGS = 0, 3
# Backspace erases a whole character, not a byte. Python's termios does not name the flag.
_IUTF8 = 0x4000 if sys.platform in ("linux", "darwin") else 0
_INTERRUPT = b"\x03"
_WAITING_BYTES = 4 * limits.TERMINAL_INPUT_CHARS


class Device:
    def __init__(self, size: TerminalSize) -> None:
        self._loop = asyncio.get_running_loop()
        self.our_side, self.program_side = os.openpty()
        self._waiting = bytearray()
        self.closed = False
        os.set_blocking(self.our_side, False)
        settings = termios.tcgetattr(self.program_side)
        settings[_INPUT_FLAGS] |= _IUTF8
        termios.tcsetattr(self.program_side, termios.TCSANOW, settings)
        self.resize(size)

    def resize(self, size: TerminalSize) -> None:
        if not self.closed:
            termios.tcsetwinsize(self.our_side, (size.rows, size.columns))

    def read(self, at_most: int) -> bytes:
        """What is there now."""
        data = b""
        with suppress(OSError):
            while len(data) < at_most and (more := os.read(self.our_side, at_most - len(data))):
                data += more
        return data

    def write(self, data: bytes) -> None:
        """What the program does not take at once waits here, in order."""
        if data == _INTERRUPT and self._waiting and self._interrupts():
            # Ctrl+C must not wait behind a paste that the program will never read.
            self._waiting.clear()
            termios.tcflush(self.program_side, termios.TCIFLUSH)
        if len(self._waiting) + len(data) > _WAITING_BYTES:
            message = "The program has not read what was typed before, so this was not sent."
            raise TreadleError(Code.LIMIT, message)
        self._waiting += data
        self._write_waiting()

    def close(self) -> None:
        """This hangs up on whatever still uses the terminal."""
        if not self.closed:
            self.closed = True
            self._loop.remove_reader(self.our_side)
            self._loop.remove_writer(self.our_side)
            os.close(self.our_side)
            os.close(self.program_side)

    def _interrupts(self) -> bool:
        return bool(termios.tcgetattr(self.our_side)[_LOCAL_FLAGS] & termios.ISIG)

    def _write_waiting(self) -> None:
        try:
            del self._waiting[: os.write(self.our_side, self._waiting)]
        except BlockingIOError:
            pass
        except OSError:
            # The program has hung up, and its exit follows.
            self._waiting.clear()
        if self._waiting:
            self._loop.add_writer(self.our_side, self._write_waiting)
        else:
            self._loop.remove_writer(self.our_side)
