"""Every terminal of this host."""

import asyncio
import os
import pwd
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from treadle_engine.contracts.agents import AgentLaunch
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host_terminals import StartTerminal
from treadle_engine.contracts.terminals import TerminalOutput, TerminalSize
from treadle_engine.host.agents.programs import Invocation, invocation
from treadle_engine.host.login_environment import LoginEnvironment
from treadle_engine.host.processes.registry import ProcessRegistry
from treadle_engine.host.terminals.browser import opener_variables
from treadle_engine.host.terminals.terminal import RunningTerminal

_THIS_TERMINAL = {"TERM": "xterm-256color", "COLORTERM": "truecolor", "TERM_PROGRAM": "Treadle"}
# These describe the terminal that Treadle was started from.
_OTHER_TERMINAL = {
    "COLORFGBG",
    "COLUMNS",
    "LINES",
    "STY",
    "TERM_PROGRAM_VERSION",
    "TMUX",
    "TMUX_PANE",
    "VTE_VERSION",
    "WINDOWID",
}


class Terminals:
    """Implements `contracts.host_terminals.HostTerminals`, which says what each method does."""

    def __init__(
        self, registry: ProcessRegistry, environment: LoginEnvironment, scratch: Path
    ) -> None:
        self._scratch = scratch
        self._registry = registry
        self._environment = environment
        self._open: dict[str, RunningTerminal] = {}
        self._closing: set[asyncio.Task[None]] = set()

    async def open(self, request: StartTerminal) -> None:
        self._scratch.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder = request.folder or str(self._scratch)
        program = await asyncio.to_thread(_program, request, folder, await self._environment.get())
        try:
            self._open[request.terminal] = await self._start(program, request.size)
        except OSError as error:
            message = f"A terminal could not be opened in {program.folder}: {error.strerror}."
            raise TreadleError(Code.AGENT_FAILED, message) from error

    async def read(self, terminal: str, offset: int, wait: float) -> TerminalOutput:
        return await self._find(terminal).read(offset, wait)

    async def write(self, terminal: str, text: str) -> None:
        self._find(terminal).write(text)

    async def resize(self, terminal: str, size: TerminalSize) -> None:
        self._find(terminal).resize(size)

    async def wait(self, terminal: str) -> int:
        return await self._find(terminal).wait()

    async def close(self, terminal: str) -> None:
        if running := self._open.pop(terminal, None):
            await asyncio.shield(self._begin_closing(running))

    async def close_all(self) -> None:
        while self._open:
            self._begin_closing(self._open.popitem()[1])
        await asyncio.gather(*self._closing)

    async def _start(self, program: Invocation, size: TerminalSize) -> RunningTerminal:
        running = RunningTerminal(self._registry, size)
        try:
            await running.start(program)
        except BaseException:
            await asyncio.shield(self._begin_closing(running))
            raise
        return running

    def _begin_closing(self, running: RunningTerminal) -> asyncio.Task[None]:
        """A task of its own, so that a caller who gives up leaves no process behind."""
        task = asyncio.create_task(running.close())
        self._closing.add(task)
        task.add_done_callback(self._closing.discard)
        return task

    def _find(self, terminal: str) -> RunningTerminal:
        if terminal not in self._open:
            raise TreadleError(Code.NOT_FOUND, "That terminal has been closed.")
        return self._open[terminal]


def _program(request: StartTerminal, folder: str, login: Mapping[str, str]) -> Invocation:
    launch = request.program or _login_shell(login)
    program = invocation(launch, login, folder, {})
    env = {name: value for name, value in program.env.items() if name not in _OTHER_TERMINAL}
    if request.program:
        env |= opener_variables(env)
    return replace(program, env=env | _THIS_TERMINAL)


def _login_shell(login: Mapping[str, str]) -> AgentLaunch:
    shell = login.get("SHELL") or pwd.getpwuid(os.getuid()).pw_shell or "sh"
    # A shell is found as an agent is. Nothing here reads the protocol.
    return AgentLaunch(protocol="acp", command=[shell, "-l"])
