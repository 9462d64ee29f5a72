"""The part of the host contract for checks."""

from typing import Protocol

from treadle_engine.contracts.base import Model
from treadle_engine.contracts.checks import SuggestedCheck


class ConfigFile(Model):
    path: str
    text: str | None = None
    """None when there is no such file, or when it cannot be read."""
    problem: str | None = None


class CommandOutput(Model):
    text: str
    exit_code: int | None
    """Set once the command has ended, and this is the last of its output."""


class HostChecks(Protocol):
    async def read_config(self, folder: str) -> ConfigFile:
        """The folder's `.treadle.toml`. A failure is told in the reply and never raised."""

    async def write_config(self, folder: str, text: str, replacing: str | None) -> None:
        """Whole or not at all. Refuses with `stale` unless the file still reads `replacing`."""

    async def suggest(self, folder: str) -> list[SuggestedCheck]:
        """From the files at the top of the folder. Runs nothing."""

    async def start(self, name: str, folder: str, command: str) -> None:
        """Run a shell command with no input. `end` must follow, whether this succeeds or not."""

    async def read(self, name: str) -> CommandOutput:
        """Wait for more output, or for the end. While nobody reads, the command waits.

        Refuses with `engine_stopped` when the host has no such command, as after a restart.
        """

    async def under_way(self) -> list[str]:
        """The commands that were started, and that `end` has not followed yet."""

    async def end(self, name: str) -> None:
        """End all that the command started."""
