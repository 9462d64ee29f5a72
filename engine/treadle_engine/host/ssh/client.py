"""One run of the user's `ssh`, as a pipe to a shell script on another machine."""

import asyncio
import shutil
from contextlib import suppress

from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.hosts import SshWay
from treadle_engine.host.parts import Parts
from treadle_engine.host.processes.child import ChildProcess, LineTooLongError
from treadle_engine.host.processes.tree import MARKER_VARIABLE
from treadle_engine.host.ssh import failures

# These beat the user's config. Nothing here touches keys, jump hosts or the checking of host keys.
_OPTIONS = (
    "BatchMode=yes",
    f"ConnectTimeout={limits.SSH_CONNECT_SECONDS}",
    "ServerAliveInterval=10",
    "ServerAliveCountMax=3",
    # The reason for a failure must be told, and not drowned.
    "LogLevel=INFO",
    # A master that is there is used. One of our own would take the user's sessions along with it.
    "ControlMaster=no",
    # What a config sets up for interactive sessions.
    "ClearAllForwardings=yes",
    "ForkAfterAuthentication=no",
    "ForwardX11=no",
    "PermitLocalCommand=no",
    "RemoteCommand=none",
    "RequestTTY=no",
    "SessionType=default",
    "StdinNull=no",
)
# The remote login shell may be fish or csh. It sees only these words, which all shells read alike,
# and the script follows as the first line of input.
_RUN_FIRST_LINE = """exec /bin/sh -c 'IFS= read -r script && eval "$script"'"""
_LONGEST_LINE = 16 * 1024 * 1024
_EXIT_SECONDS = 2


class _Ssh(ChildProcess):
    def __init__(self, parts: Parts) -> None:
        super().__init__(parts.registry)
        self.has_room = asyncio.Event()
        self.has_room.set()

    def pause_writing(self) -> None:
        self.has_room.clear()

    def resume_writing(self) -> None:
        self.has_room.set()

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        super().pipe_connection_lost(fd, exc)
        if fd == 0:
            self.has_room.set()

    def process_exited(self) -> None:
        super().process_exited()
        self.has_room.set()


class SshPipe:
    """Implements `contracts.host_links.Pipe`."""

    def __init__(self, parts: Parts, way: SshWay) -> None:
        self._way = way
        self._ssh = _Ssh(parts)
        self._has_spoken = False
        self._ending: asyncio.Task[None] | None = None

    @classmethod
    async def open(cls, parts: Parts, way: SshWay, script: str) -> "SshPipe":
        """`script` is one line for `sh`."""
        env = await parts.environment.complete()
        if not shutil.which("ssh", path=env["PATH"]):
            raise failures.no_ssh()
        # A jump host's ssh gets none of our options. It has no terminal to ask on, and this keeps
        # it from asking in a window.
        env["SSH_ASKPASS_REQUIRE"] = "never"
        # It may also leave a shared master behind, which is spared since it bears no marker.
        unmarked = ["/usr/bin/env", "-u", MARKER_VARIABLE]
        ssh = way.ssh_words(*(f"-o{option}" for option in _OPTIONS))
        pipe = cls(parts, way)
        try:
            await pipe._ssh.start([*unmarked, *ssh, _RUN_FIRST_LINE], "/", env)
        except BaseException:
            await pipe.close()
            raise
        pipe._ssh.write(script.encode() + b"\n")
        return pipe

    async def send(self, line: bytes) -> None:
        if self._ending or self._ssh.exited.is_set():
            raise await self._failure()
        self._ssh.write(line + b"\n")
        await self._ssh.has_room.wait()

    def end_input(self) -> None:
        self._ssh.end_input()

    async def receive(self) -> bytes:
        try:
            line = await self._ssh.read_line(_LONGEST_LINE)
        except LineTooLongError:
            await self.close()
            message = f"{self._way.ssh} sent something that is not from Treadle."
            raise TreadleError(Code.HOST_OFFLINE, message) from None
        if line is None:
            raise await self._failure()
        self._has_spoken = True
        return line

    async def close(self) -> None:
        self._ending = self._ending or asyncio.create_task(self._ssh.end())
        await asyncio.shield(self._ending)

    async def _failure(self) -> TreadleError:
        # Its output ends a moment before it tells why.
        with suppress(TimeoutError):
            await asyncio.wait_for(self._ssh.exited.wait(), _EXIT_SECONDS)
        await self.close()
        if self._ssh.return_code == 0 and not self._has_spoken:
            return failures.never_answered(self._way)
        return failures.explain(self._way, self._ssh.return_code, self._ssh.stderr_tail)
