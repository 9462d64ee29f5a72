"""One of the engine's terminals, kept up to date on a screen."""

import asyncio
from collections import deque

from PySide6.QtCore import QObject, Signal

from treadle.ui.failures import explain, is_engine_lost, is_out_of_reach
from treadle.ui.link import EngineLink, Refresher
from treadle.ui.terminal.interpreter import Interpreter
from treadle.ui.terminal.screen import Screen
from treadle.ui.theme import theme
from treadle_engine.contracts import limits, operations
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.terminals import (
    ReadTerminal,
    ResizeTerminal,
    SendToTerminal,
    TerminalOutput,
    TerminalSize,
)

CLOSED = -1
"""Stands for the exit code of a terminal that the engine no longer has."""
SLICE_CHARS = 1024
_OVER = (Code.CONFLICT, Code.NOT_FOUND)


class Session(QObject):
    changed = Signal()
    ended = Signal(int)
    troubled = Signal(str)

    def __init__(self, link: EngineLink, terminal: str, screen: Screen, parent: QObject) -> None:
        super().__init__(parent)
        self._link = link
        self._terminal = terminal
        self._screen = screen
        self._interpreter = self._new_interpreter()
        self._offset = 0
        self._unsent: deque[str] = deque()
        self._sender = Refresher(link, self, self._send_unsent)
        self._sizer = Refresher(link, self, self._send_size)
        self.live = True
        self._following = link.spawn(self._follow(), self)
        link.resumed.connect(self._resume)
        link.changed.connect(self._note_change)

    def send(self, text: str) -> None:
        if len(text) > limits.TERMINAL_INPUT_CHARS:
            most = f"{limits.TERMINAL_INPUT_CHARS:,} characters"
            self.troubled.emit(f"Nothing was sent: a terminal takes up to {most} at once.")
        elif text and self.live:
            self._unsent.append(text)
            self._sender.request()

    def announce_size(self) -> None:
        if self.live:
            self._sizer.request()

    def detach(self) -> None:
        self.live = False
        self._following.cancel()
        self.blockSignals(True)
        self.deleteLater()

    def _resume(self) -> None:
        if self.live:
            self._following.cancel()
            self._following = self._link.spawn(self._follow(), self)

    def _note_change(self, topic: str, _subject: str) -> None:
        """A host that was out of reach may have refused a read, or missed a new size."""
        if topic == "hosts" and self._following.done():
            self._resume()
        elif topic == "hosts":
            self.announce_size()

    async def _follow(self) -> None:
        self.announce_size()
        exit_code = None
        while exit_code is None:
            request = ReadTerminal(
                terminal=self._terminal, offset=self._offset, timeout=limits.WAIT_SECONDS
            )
            try:
                output = await self._link.call(operations.TERMINAL_READ, request)
            except TreadleError as error:
                if error.code != Code.NOT_FOUND:
                    self._report(error)
                    return
                exit_code = CLOSED
            else:
                await self._show(output)
                exit_code = output.exit_code
        self.live = False
        self.ended.emit(exit_code)

    async def _show(self, output: TerminalOutput) -> None:
        """In slices, between which the window takes keys and paints."""
        if output.skipped:
            self._interpreter = self._new_interpreter()
            self._interpreter.feed("\r\n\x1b[0;2mEarlier output is no longer kept.\x1b[0m\r\n")
        self._offset = output.offset - len(output.text)
        for start in range(0, len(output.text), SLICE_CHARS):
            text = output.text[start : start + SLICE_CHARS]
            answers = self._interpreter.feed(text)
            self._offset += len(text)
            if not output.replayed:
                self.send(answers)
            self.changed.emit()
            await asyncio.sleep(0)

    async def _send_unsent(self) -> None:
        while self._unsent:
            try:
                request = SendToTerminal(terminal=self._terminal, text=self._unsent.popleft())
                await self._link.call(operations.TERMINAL_SEND, request)
            except TreadleError as error:
                self._report(error)

    async def _send_size(self) -> None:
        size = TerminalSize(rows=self._screen.lines, columns=self._screen.columns)
        try:
            request = ResizeTerminal(terminal=self._terminal, size=size)
            await self._link.call(operations.TERMINAL_RESIZE, request)
        except TreadleError as error:
            if not is_out_of_reach(error):
                self._report(error)

    def _report(self, error: TreadleError) -> None:
        if is_engine_lost(error):
            self.troubled.emit("The engine is not running, so this terminal takes no keys.")
        elif error.code not in _OVER:
            self.troubled.emit(explain(error))

    def _new_interpreter(self) -> Interpreter:
        return Interpreter(self._screen, lambda token: theme().color(token).name())
