"""The sheet in which ssh asks about a host key, or for a passphrase."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from treadle.ui.link import EngineLink
from treadle.ui.terminal.sheet import TerminalSheet
from treadle_engine.contracts import operations
from treadle_engine.contracts.hosts import OpenSshTerminal, SshWay
from treadle_engine.contracts.terminals import Terminal, TerminalSize

_ABOUT = (
    "This is your own ssh, and Treadle keeps nothing that you type. Before you accept a host "
    "key, compare its fingerprint with the machine’s own. A key that you unlock goes to your "
    "SSH agent, which Treadle needs in order to use it."
)


class SshTerminalSheet(TerminalSheet):
    """Closes once ssh has got in, and then calls `got_in`."""

    def __init__(
        self, link: EngineLink, parent: QWidget, way: SshWay, got_in: Callable[[], object]
    ) -> None:
        super().__init__(link, parent, f"Connect to {way.ssh}", _ABOUT)
        self._way = way
        self.accepted.connect(got_in)

    async def start_program(self, size: TerminalSize) -> Terminal:
        request = OpenSshTerminal(size=size, **self._way.model_dump())
        return await self._link.call(operations.HOST_TERMINAL, request)

    def program_ended(self, exit_code: int) -> None:
        if exit_code == 0:
            self.accept()
        elif exit_code > 0:
            self.show_problem("ssh did not get in. Its reason is above.")
