"""The sheet that makes a command an agent."""

import shlex
from collections.abc import Callable

from pydantic import ValidationError
from PySide6.QtWidgets import QWidget

from treadle.ui.hosts.wording import on_host
from treadle.ui.kit.segments import Segments
from treadle.ui.kit.sheet import Sheet
from treadle.ui.link import EngineLink
from treadle_engine.contracts import operations
from treadle_engine.contracts.agents import AddAgent, Agent, AgentProtocol
from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.errors import Code, TreadleError

_PROTOCOLS: dict[AgentProtocol, str] = {"acp": "Agent Client Protocol", "codex": "Codex app-server"}
_MISTAKES = {
    "name": "Give it a name of up to 64 letters, digits, dots and dashes, with no spaces.",
    "command": "Give the command that starts the agent.",
}


def ask_for_agent(
    link: EngineLink, parent: QWidget, added: Callable[[Agent], object], host: str = LOCAL_HOST
) -> None:
    about = "Treadle starts the command once, to see what it can do."
    sheet = Sheet(link, parent, f"Add an agent{on_host(host)}", about)
    name = sheet.add_line("Name", placeholder="my-agent")
    command = sheet.add_line("Command", placeholder="my-agent --acp")
    protocol = Segments("Protocol", _PROTOCOLS, "acp")
    sheet.body.addWidget(protocol)

    async def add() -> None:
        request = _request(name.text().strip(), host, protocol.value, command.text())
        added(await link.call(operations.AGENT_ADD, request))

    sheet.add_submit("Add", add)
    sheet.open()


def _request(name: str, host: str, protocol: AgentProtocol, command: str) -> AddAgent:
    try:
        return AddAgent(name=name, host=host, protocol=protocol, command=shlex.split(command))
    except ValidationError as error:
        raise TreadleError(Code.INVALID, _MISTAKES[str(error.errors()[0]["loc"][0])]) from None
    except ValueError as error:
        raise TreadleError(Code.INVALID, f"The command cannot be read. {error}.") from None
