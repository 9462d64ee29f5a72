"""Implements `contracts.host_checks`."""

import asyncio
from pathlib import Path

from treadle_engine.contracts.checks import SuggestedCheck
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host_checks import CommandOutput, ConfigFile
from treadle_engine.host.agents.programs import without_our_python
from treadle_engine.host.checks import config_file, suggestions
from treadle_engine.host.checks.command import Command
from treadle_engine.host.parts import Parts


class Checks:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._commands: dict[str, Command] = {}

    async def close(self) -> None:
        await asyncio.gather(*map(self.end, list(self._commands)))

    async def read_config(self, folder: str) -> ConfigFile:
        return await asyncio.to_thread(config_file.read_config, folder)

    async def write_config(self, folder: str, text: str, replacing: str | None) -> None:
        await asyncio.to_thread(config_file.write_config, folder, text, replacing)

    async def suggest(self, folder: str) -> list[SuggestedCheck]:
        try:
            return await asyncio.to_thread(suggestions.suggest, Path(folder))
        except OSError as error:
            message = f"{error.filename} cannot be read: {error.strerror}."
            raise TreadleError(Code.DENIED, message) from error

    async def start(self, name: str, folder: str, command: str) -> None:
        folder = await self._parts.workspaces.resolve_folder(folder)
        env = without_our_python(await self._parts.environment.complete())
        self._commands[name] = Command(self._parts.registry)
        try:
            await self._commands[name].run(command, folder, env)
        except OSError as error:
            message = f"The command could not be started: {error.strerror}."
            raise TreadleError(Code.CHECK_FAILED, message) from error

    async def read(self, name: str) -> CommandOutput:
        if name not in self._commands:
            message = "Treadle was restarted on the host, which cut the command off."
            raise TreadleError(Code.ENGINE_STOPPED, message)
        return await self._commands[name].read()

    async def under_way(self) -> list[str]:
        return list(self._commands)

    async def end(self, name: str) -> None:
        if command := self._commands.pop(name, None):
            await command.end()
