"""One shell command of a project, with its output and errors as one stream."""

import asyncio
import codecs
import shutil
from collections.abc import Mapping
from typing import cast

from treadle_engine.contracts.host_checks import CommandOutput
from treadle_engine.host.processes.child import ChildProcess, as_in_a_shell
from treadle_engine.host.processes.registry import ProcessRegistry

_UNREAD_BYTES = 1024 * 1024
# What Python leaves in a repository that does not ignore it would be taken for the thread's work.
_DEFAULTS = {"PYTHONDONTWRITEBYTECODE": "1"}


class Command(ChildProcess):
    def __init__(self, registry: ProcessRegistry) -> None:
        super().__init__(registry)
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._is_over = False

    async def run(self, command: str, folder: str, env: Mapping[str, str]) -> None:
        # The file is shared with people who use other shells, so it is never the user's own.
        shell = await asyncio.to_thread(shutil.which, "bash", path=env.get("PATH")) or "/bin/sh"
        # Otherwise only the last of several lines could fail.
        options = "-ec" if "\n" in command.strip() else "-c"
        script = f"exec </dev/null 2>&1; {command}"
        await self.start([shell, options, script], folder, {**_DEFAULTS, **env})
        self.end_input()

    async def read(self) -> CommandOutput:
        while not self._unread and not self.exited.is_set():
            await self._read_more()
        exit_code = None
        if self.exited.is_set():
            await self.end()
            exit_code = as_in_a_shell(cast(int, self.return_code))
        text = self._decoder.decode(self._unread, final=exit_code is not None)
        self._unread.clear()
        if exit_code is None:
            self._stdout.resume_reading()
        return CommandOutput(text=text, exit_code=exit_code)

    async def end(self) -> None:
        if not self._is_over:
            await super().end()
            self._is_over = True

    # Called by asyncio.

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._unread += data
        self._stdout_changed.set()
        if len(self._unread) > _UNREAD_BYTES and not self._ended:
            self._stdout.pause_reading()

    def process_exited(self) -> None:
        super().process_exited()
        self._stdout_changed.set()
