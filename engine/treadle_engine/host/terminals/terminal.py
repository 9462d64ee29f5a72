"""One program on one pseudo-terminal."""

import asyncio
from contextlib import suppress

from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.terminals import TerminalOutput, TerminalSize
from treadle_engine.host.agents.programs import Invocation
from treadle_engine.host.helpers import helper_command
from treadle_engine.host.processes.child import as_in_a_shell
from treadle_engine.host.processes.registry import ProcessRegistry
from treadle_engine.host.processes.tree import MARKER_VARIABLE
from treadle_engine.host.terminals.device import Device
from treadle_engine.host.terminals.transcript import READ_CHARS, Transcript

_READER_PATIENCE_SECONDS = 3.0
_UNWATCHED_PAUSE_SECONDS = 0.02
_LAST_OUTPUT_BYTES = 256 * 1024


class RunningTerminal:
    """A flood goes at its reader's pace, so none is lost and Ctrl+C shows at once.

    With no reader it is only slowed, since a build must finish whether it is watched or not.
    """

    def __init__(self, registry: ProcessRegistry, size: TerminalSize) -> None:
        self._loop = asyncio.get_running_loop()
        self._registry = registry
        self._tree = registry.new_tree()
        self._device = Device(size)
        self._transcript = Transcript()
        self._changed = asyncio.Event()
        self._pause: asyncio.TimerHandle | None = None
        self._watched_until = 0.0
        self._exit: asyncio.Task[int] | None = None

    async def start(self, program: Invocation) -> None:
        """`close` must follow, whether this succeeds or not."""
        process = await asyncio.create_subprocess_exec(
            *helper_command("terminal"),
            *program.command,
            stdin=self._device.program_side,
            stdout=self._device.program_side,
            stderr=self._device.program_side,
            cwd=program.folder,
            env={**program.env, "PWD": program.folder, MARKER_VARIABLE: self._tree.marker},
            start_new_session=True,
        )
        self._exit = asyncio.create_task(self._await_exit(process))
        self._registry.record_root(self._tree, process.pid)
        self._listen()

    async def read(self, offset: int, wait: float) -> TerminalOutput:
        with suppress(TimeoutError):
            async with asyncio.timeout(wait):
                while not self._transcript.has_news(offset):
                    self._changed.clear()
                    await self._changed.wait()
        output = self._transcript.read(offset)
        self._watched_until = self._loop.time() + _READER_PATIENCE_SECONDS
        if self._pause and self._transcript.unread < READ_CHARS:
            self._listen()
        return output

    def write(self, text: str) -> None:
        if self._device.closed:
            raise TreadleError(Code.CONFLICT, "The program in this terminal has ended.")
        self._device.write(text.encode(errors="replace"))

    def resize(self, size: TerminalSize) -> None:
        self._device.resize(size)

    async def wait(self) -> int:
        assert self._exit is not None
        return await asyncio.shield(self._exit)

    async def close(self) -> None:
        # Note the members while their parents live. Then hang up: a shell ignores SIGTERM.
        await asyncio.to_thread(self._tree.members)
        self._device.close()
        await asyncio.to_thread(self._tree.end)
        with suppress(OSError):
            self._registry.forget(self._tree)
        if self._exit:
            await asyncio.wait([self._exit], timeout=_READER_PATIENCE_SECONDS)

    def _listen(self) -> None:
        if self._pause:
            self._pause.cancel()
            self._pause = None
        if not self._device.closed:
            self._loop.add_reader(self._device.our_side, self._take_output)

    def _take_output(self) -> None:
        data = self._device.read(READ_CHARS)
        self._transcript.add(data)
        self._changed.set()
        if not data or self._transcript.unread >= READ_CHARS:
            self._loop.remove_reader(self._device.our_side)
            seconds = max(self._watched_until - self._loop.time(), _UNWATCHED_PAUSE_SECONDS)
            self._pause = self._loop.call_later(seconds, self._listen)

    async def _await_exit(self, process: asyncio.subprocess.Process) -> int:
        status = await process.wait()
        if not self._device.closed:
            self._transcript.add(self._device.read(_LAST_OUTPUT_BYTES))
            self._device.close()
        exit_code = as_in_a_shell(status)
        self._transcript.finish(exit_code)
        self._changed.set()
        return exit_code
