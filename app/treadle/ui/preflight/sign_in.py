"""The sheet in which an agent's own sign-in runs."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from treadle.ui.kit.controls import Button
from treadle.ui.kit.layouts import clear, column
from treadle.ui.kit.sheet import Sheet
from treadle.ui.link import EngineLink
from treadle.ui.terminal.view import TerminalView
from treadle_engine.contracts import operations
from treadle_engine.contracts.agents import Agent
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.terminals import CloseTerminal, SignIn, Terminal, TerminalSize


class SignInSheet(Sheet):
    """Closes once `look_again` finds the agent signed in. Until then, its output stays in view."""

    def __init__(
        self,
        link: EngineLink,
        parent: QWidget,
        agent: Agent,
        look_again: Callable[[], Awaitable[Agent]],
    ) -> None:
        about = (
            f"This is {agent.title}'s own sign-in, and Treadle keeps nothing of it. "
            "Ctrl+click opens a link. If it stays open when you are through, press Done."
        )
        super().__init__(link, parent, f"Sign in to {agent.title}", about, width=820)
        self._agent = agent
        self._look_again = look_again
        self._terminal: str | None = None
        screen = QWidget()
        screen.setMinimumHeight(360)
        self._screen = column(on=screen)
        self.body.addWidget(screen, 1)
        self._again = Button("Start again", self._start)
        self._done = Button("Done", self._check, "primary")
        self.add_button(self._again)
        self.add_button(self._done)
        self.finished.connect(self._end_terminal)

    def open(self) -> None:
        super().open()
        self._start()

    def _start(self) -> None:
        self._end_terminal()
        clear(self._screen)
        view = TerminalView(self._link)
        view.ended.connect(self._check)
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
        request = SignIn(agent=self._agent.name, size=size)
        try:
            terminal = await self._link.call(operations.AGENT_SIGN_IN, request)
        except TreadleError as error:
            return error
        self._terminal = terminal.id
        if not (isValid(self) and self.isVisible()):
            self._end_terminal()
        return terminal

    def _check(self) -> None:
        async def check() -> None:
            self._done.setText("Checking…")
            try:
                agent = await self._look_again()
            finally:
                if isValid(self):
                    self._done.setText("Done")
            if agent.state == "signed_out":
                message = f"{agent.title} is not signed in yet."
                raise TreadleError(Code.SIGN_IN_REQUIRED, message)

        if self._done.isEnabled():
            self.attempt(check, self._done, close=True)

    def _end_terminal(self) -> None:
        if terminal := self._terminal:
            self._terminal = None
            self._link.spawn(_close(self._link, terminal), self._link)


async def _close(link: EngineLink, terminal: str) -> None:
    # It is refused only when the terminal or the engine has gone already.
    with suppress(TreadleError):
        await link.call(operations.TERMINAL_CLOSE, CloseTerminal(terminal=terminal))
