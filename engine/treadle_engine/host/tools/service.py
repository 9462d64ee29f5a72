"""Gives each carrier its line to the tools."""

import logging
from collections.abc import Callable
from pathlib import Path

from treadle_engine.contracts.agents import AgentProfile
from treadle_engine.contracts.host import OpenSession
from treadle_engine.contracts.tools import TOOL_SERVER
from treadle_engine.host.helpers import helper_command
from treadle_engine.host.tools.calls import ToolCalls
from treadle_engine.host.tools.line import ToolLine
from treadle_engine.host.tools.listener import Listener

log = logging.getLogger(__name__)


class Tools:
    def __init__(self, folder: Path) -> None:
        self.calls = ToolCalls()
        self._listener = Listener(folder / "socket")

    async def open_line(
        self, request: OpenSession, profile: AgentProfile, last_batch: Callable[[], int]
    ) -> ToolLine | None:
        if (offer := request.tools) is None:
            return None
        line = ToolLine(self.calls, request.carrier, offer.guide, last_batch)
        if profile.protocol == "acp":
            variable, token = offer.token_variable, request.env[offer.token_variable]
            try:
                await self._listener.admit(line, token)
            except OSError as error:
                # The agent can still do its own work, and its adapter says what it lacks.
                log.warning("The tools' socket could not be opened: %s", error)
                return line
            program, *arguments = helper_command("tools")
            line.mcp_server = {
                "name": TOOL_SERVER,
                "command": program,
                "args": [*arguments, str(self._listener.path), variable],
                "env": [] if profile.tools.inherits_env else [{"name": variable, "value": token}],
            }
        return line

    def close_line(self, line: ToolLine) -> None:
        self._listener.dismiss(line)
        line.withdraw_all()

    async def close(self) -> None:
        await self._listener.close()
        self.calls.close()
