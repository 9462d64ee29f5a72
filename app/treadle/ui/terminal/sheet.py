"""A sheet in which a program asks the user something in a terminal."""

import asyncio
from contextlib import suppress

from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from treadle.ui.kit.controls import Button
from treadle.ui.kit.layouts import clear, column
from treadle.ui.kit.sheet import Sheet
from treadle.ui.link import EngineLink
from treadle.ui.terminal.view import TerminalView
from treadle_engine.contracts import operations
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.terminals import CloseTerminal, Terminal, TerminalSize


class TerminalSheet(Sheet):
    """The program ends with the sheet."""

    def __init__(self, link: EngineLink, parent: QWidget, title: str, about: str) -> None:
        super().__init__(link, parent, title, about, width=820)
        self._terminal: str | None = None
        screen = QWidget()
        screen.setMinimumHeight(360)
        self._screen = column(on=screen)
        self.body.addWidget(screen, 1)
        self._again = Button("Start again", self._start)
        self.add_button(self._again)
        self.finished.connect(self._end_terminal)

    async def start_program(self, size: TerminalSize) -> Terminal:
        raise NotImplementedError

    def program_ended(self, exit_code: int) -> None:
        raise NotImplementedError

    def open(self) -> None:
        super().open()
        self._start()

    def _start(self) -> None:
        self._end_terminal()
        clear(self._screen)
        view = TerminalView(self._link)
        view.ended.connect(self.program_ended)
        self._screen.addWidget(view)
        view.show()
        view.setFocus()
        self._screen.activate()

        async def start() -> None:
            # The engine's reply is awaited apart from the sheet, so no terminal is left behind.
            opening = self._link.spawn(self._open_terminal(view.size_in_cells()), self._link)
            await asyncio.wait([opening])
            if isinstance(opened := opening.result(), TreadleError):
                raise opened
            view.attach(opened.id)

        self.attempt(start, self._again)

    async def _open_terminal(self, size: TerminalSize) -> Terminal | TreadleError:
        try:
            terminal = await self.start_program(size)
        except TreadleError as error:
            return error
        self._terminal = terminal.id
        if not (isValid(self) and self.isVisible()):
            self._end_terminal()
        return terminal

    def _end_terminal(self) -> None:
        if terminal := self._terminal:
            self._terminal = None
            self._link.spawn(_close(self._link, terminal), self._link)


async def _close(link: EngineLink, terminal: str) -> None:
    # It is refused only when the terminal or the engine has gone already.
    with suppress(TreadleError):
        await link.call(operations.TERMINAL_CLOSE, CloseTerminal(terminal=terminal))
