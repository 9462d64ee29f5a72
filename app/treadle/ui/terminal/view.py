"""Shows one of the engine's terminals."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QPlainTextEdit

from treadle.ui.link import EngineLink
from treadle_engine.contracts import limits, operations
from treadle_engine.contracts.terminals import ReadTerminal, TerminalSize


class TerminalView(QPlainTextEdit):
    ended = Signal(int)

    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self._link = link

    def attach(self, terminal_id: str) -> None:
        self._link.spawn(self._follow(terminal_id), self)

    def size_in_cells(self) -> TerminalSize:
        return TerminalSize()

    async def _follow(self, terminal: str) -> None:
        offset = 0
        while True:
            request = ReadTerminal(terminal=terminal, offset=offset, wait=limits.FEED_WAIT_SECONDS)
            output = await self._link.call(operations.TERMINAL_READ, request)
            self.insertPlainText(output.text)
            offset = output.offset
            if output.exit_code is not None:
                self.ended.emit(output.exit_code)
                return
