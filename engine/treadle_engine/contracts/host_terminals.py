"""The part of the host contract that runs programs on pseudo-terminals."""

from typing import Protocol

from treadle_engine.contracts.agents import AgentLaunch
from treadle_engine.contracts.base import Model
from treadle_engine.contracts.terminals import TerminalOutput, TerminalSize


class StartTerminal(Model):
    terminal: str
    size: TerminalSize
    folder: str | None = None
    """By default an empty one, since an agent's sign-in may ask to trust it."""
    program: AgentLaunch | None = None
    """Found as an agent's program is. By default the user's login shell."""


class HostTerminals(Protocol):
    """A terminal that is unknown is refused with `not_found`."""

    async def open(self, request: StartTerminal) -> None:
        """Refuses with `workspace_missing` or `agent_missing`."""

    async def read(self, terminal: str, offset: int, wait: float) -> TerminalOutput:
        """Returns at once when there is output past the offset, or the program has ended."""

    async def write(self, terminal: str, text: str) -> None:
        """Refuses with `conflict` once the program has ended."""

    async def resize(self, terminal: str, size: TerminalSize) -> None: ...

    async def wait(self, terminal: str) -> int:
        """Wait for the program to end, or to be closed, and return its exit code."""

    async def close(self, terminal: str) -> None:
        """End its whole process tree and forget its output. It may be gone already."""
