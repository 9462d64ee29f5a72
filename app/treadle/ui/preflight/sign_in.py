"""The sheet in which an agent's own sign-in runs."""

from collections.abc import Awaitable, Callable

from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from treadle.ui.hosts.wording import on_host
from treadle.ui.kit.controls import Button
from treadle.ui.link import EngineLink
from treadle.ui.terminal.sheet import TerminalSheet
from treadle_engine.contracts import operations
from treadle_engine.contracts.agents import Agent
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.terminals import SignIn, Terminal, TerminalSize


class SignInSheet(TerminalSheet):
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
        super().__init__(link, parent, f"Sign in to {agent.title}{on_host(agent.host)}", about)
        self._agent = agent
        self._look_again = look_again
        self._done = Button("Done", self._check, "primary")
        self.add_button(self._done)

    async def start_program(self, size: TerminalSize) -> Terminal:
        request = SignIn(agent=self._agent.name, host=self._agent.host, size=size)
        return await self._link.call(operations.AGENT_SIGN_IN, request)

    def program_ended(self, exit_code: int) -> None:
        self._check()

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
