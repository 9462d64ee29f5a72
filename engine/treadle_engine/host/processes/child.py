"""One owned process with its pipes."""

import asyncio
import os
import re
import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import cast

from treadle_engine.contracts import limits
from treadle_engine.host.processes.registry import ProcessRegistry
from treadle_engine.host.processes.tree import MARKER_VARIABLE

_STDIN, _STDOUT, _STDERR = 0, 1, 2
_PIPE_CLOSE_SECONDS = 1
_PIPE_BYTES = 64 * 1024
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")

SIGNALLED = 128
"""A shell adds the number of a signal to this."""


class LineTooLongError(Exception):
    pass


def as_in_a_shell(return_code: int) -> int:
    return return_code if return_code >= 0 else SIGNALLED - return_code


class ChildProcess(asyncio.SubprocessProtocol):
    """Unlike asyncio's `Process`, it tells of the exit even while a grandchild holds the pipes."""

    def __init__(self, registry: ProcessRegistry) -> None:
        self._registry = registry
        self.tree = registry.new_tree()
        self.exited = asyncio.Event()
        self._pipes_closed = asyncio.Event()
        self._transport: asyncio.SubprocessTransport | None = None
        self._unread = bytearray()
        self._stdout_changed = asyncio.Event()
        self._stdout_closed = False
        self._ended = False
        self._stderr_tail = b""

    async def start(self, command: Sequence[str], folder: str, env: Mapping[str, str]) -> None:
        """`end` must follow, whether this succeeds or not."""
        transport, _ = await asyncio.get_running_loop().subprocess_exec(
            lambda: self,
            *command,
            cwd=folder,
            env={**env, "PWD": folder, MARKER_VARIABLE: self.tree.marker},
            start_new_session=True,
        )
        self._registry.record_root(self.tree, transport.get_pid())

    def write(self, data: bytes) -> None:
        stdin = cast(asyncio.WriteTransport, self._pipe(_STDIN))
        if not stdin.is_closing():
            stdin.write(data)

    def end_input(self) -> None:
        cast(asyncio.WriteTransport, self._pipe(_STDIN)).close()

    async def read_line(self, limit: int) -> bytes | None:
        """The next line of stdout, or None at its end. While nobody reads, the process waits."""
        searched = 0
        while (end := self._unread.find(b"\n", searched)) < 0 and len(self._unread) <= limit:
            searched = len(self._unread)
            if not self._stdout_closed:
                await self._read_more()
            elif self._unread:
                self._unread += b"\n"
            else:
                return None
        if not 0 <= end <= limit:
            self._unread.clear()
            raise LineTooLongError
        line = bytes(self._unread[:end])
        del self._unread[: end + 1]
        return line

    async def read_lines(self, limit: int) -> list[bytes]:
        """The next line, and each whole one that came with it. Empty at the end of stdout."""
        if (first := await self.read_line(limit)) is None:
            return []
        *others, rest = bytes(self._unread).split(b"\n")
        self._unread[:] = rest
        return [first, *others]

    def read_waiting(self) -> int:
        """Between two lines, take what the pipe holds now. Gives the number of unread bytes."""
        # Until then asyncio's own reading is paused, so nothing can be overtaken.
        if not self._ended and not self._stdout_closed:
            with suppress(BlockingIOError):
                self._unread += os.read(self._stdout.get_extra_info("pipe").fileno(), _PIPE_BYTES)
        return len(self._unread)

    async def end(self) -> None:
        """End the whole tree. What it wrote can still be read."""
        await asyncio.to_thread(self.tree.end)
        with suppress(OSError):
            self._registry.forget(self.tree)
        if self._transport is None:
            return
        # All that remains is what the pipe holds, so take it now, however slow the reader is.
        self._ended = True
        self._stdout.resume_reading()
        # A process outside the tree may have got hold of the pipes, and would keep them open.
        with suppress(TimeoutError):
            await asyncio.wait_for(self._pipes_closed.wait(), _PIPE_CLOSE_SECONDS)
        self._transport.close()

    @property
    def return_code(self) -> int | None:
        """Negative for a signal, and None while it runs."""
        return self._transport.get_returncode() if self._transport else None

    @property
    def exit_status(self) -> str:
        """Completes "The agent ..."."""
        code = self.return_code
        if code is None:
            return "stopped answering"
        if code >= 0:
            return f"exited with status {code}"
        return f"was ended by signal {-code} ({signal.strsignal(-code)})"

    @property
    def stderr_tail(self) -> str:
        return _TERMINAL_CODES.sub("", self._stderr_tail.decode(errors="replace")).strip()

    async def _read_more(self) -> None:
        self._stdout_changed.clear()
        self._stdout.resume_reading()
        await self._stdout_changed.wait()

    @property
    def _stdout(self) -> asyncio.ReadTransport:
        return cast(asyncio.ReadTransport, self._pipe(_STDOUT))

    def _pipe(self, number: int) -> asyncio.BaseTransport:
        assert self._transport is not None
        return cast(asyncio.BaseTransport, self._transport.get_pipe_transport(number))

    # Called by asyncio.

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == _STDERR:
            self._stderr_tail = (self._stderr_tail + data)[-limits.AGENT_STDERR_CHARS :]
            return
        self._unread += data
        self._stdout_changed.set()
        if not self._ended:
            self._stdout.pause_reading()

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == _STDOUT:
            self._stdout_closed = True
            self._stdout_changed.set()

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self._pipes_closed.set()
