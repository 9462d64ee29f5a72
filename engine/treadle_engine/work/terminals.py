"""The terminals that this engine has opened."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from treadle_engine.contracts import limits
from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.errors import OUT_OF_REACH, Code, TreadleError
from treadle_engine.contracts.host_links import waiting_for_host
from treadle_engine.contracts.host_terminals import HostTerminals, StartTerminal
from treadle_engine.contracts.terminals import Terminal, TerminalOutput, TerminalSize
from treadle_engine.store.store import Store
from treadle_engine.work.hosts.service import Hosts
from treadle_engine.work.reach import reached
from treadle_engine.work.tasks import Tasks

# For the reply to a read to cross the link, once its wait is over.
_REPLY_SECONDS = 2
# What a shell reports of a program whose terminal was hung up.
_HUNG_UP = 129


class Terminals:
    def __init__(self, store: Store, hosts: Hosts, tasks: Tasks) -> None:
        self._store = store
        self._hosts = hosts
        self._tasks = tasks
        self._open: dict[str, Terminal] = {}
        self._why_lost: dict[str, str] = {}

    def all(self) -> list[Terminal]:
        return list(self._open.values())

    def find(self, reference: str) -> Terminal:
        found = [terminal for terminal in self.all() if terminal.id.startswith(reference)]
        if len(found) > 1:
            message = f"More than one terminal starts with “{reference}”. Give more of its id."
            raise TreadleError(Code.AMBIGUOUS, message)
        if not found:
            raise TreadleError(Code.NOT_FOUND, f"There is no terminal “{reference}”.")
        return found[0]

    async def open(
        self,
        terminal: Terminal,
        start: StartTerminal,
        after: Callable[[], Awaitable[object]] | None = None,
    ) -> None:
        host = await reached(self._hosts, terminal.host)
        await self._make_room()
        try:
            await host.terminals.open(start)
        except TreadleError as error:
            if error.code in OUT_OF_REACH:
                self._tasks.spawn(self._close_on_return(terminal))
            raise
        self._open[terminal.id] = terminal
        self._tasks.spawn(self._watch(terminal, after))
        self._store.announce("terminals")

    async def read(self, terminal: Terminal, offset: int, wait: float) -> TerminalOutput:
        """A reader that waits sits out a cut link, and then reads on from where it was."""
        if terminal.id not in self._why_lost:
            try:
                return await self._read(terminal, offset, wait)
            except TreadleError as error:
                if terminal.id not in self._open or not self._is_lost(terminal, error):
                    raise
        last_words = f"\r\n{self._why_lost[terminal.id]}\r\n"
        return TerminalOutput(text=last_words, offset=offset, exit_code=_HUNG_UP)

    async def write(self, terminal: Terminal, text: str) -> None:
        self._require_not_lost(terminal)
        await self._host_of(terminal).write(terminal.id, text)

    async def resize(self, terminal: Terminal, size: TerminalSize) -> None:
        if terminal.id not in self._why_lost:
            await self._host_of(terminal).resize(terminal.id, size)

    async def close(self, reference: str) -> None:
        """On a host that is out of reach, its program ends when the host returns."""
        if (terminal := self._open.get(reference)) is None:
            return
        try:
            if terminal.id not in self._why_lost:
                await self._host_of(terminal).close(terminal.id)
        except TreadleError as error:
            if error.code not in OUT_OF_REACH:
                raise
            self._tasks.spawn(self._close_on_return(terminal))
        self._why_lost.pop(terminal.id, None)
        if self._open.pop(terminal.id, None):
            self._store.announce("terminals")

    async def _read(self, terminal: Terminal, offset: int, wait: float) -> TerminalOutput:
        host = self._host_of(terminal)
        if not wait:
            return await host.read(terminal.id, offset, 0)
        with suppress(TimeoutError), waiting_for_host():
            async with asyncio.timeout(wait + _REPLY_SECONDS):
                return await host.read(terminal.id, offset, wait)
        return TerminalOutput(text="", offset=offset)

    def _host_of(self, terminal: Terminal) -> HostTerminals:
        return self._hosts.of(terminal.host).terminals

    async def _close_on_return(self, terminal: Terminal) -> None:
        with waiting_for_host(), suppress(TreadleError):
            await self._host_of(terminal).close(terminal.id)

    def _is_lost(self, terminal: Terminal, error: TreadleError) -> bool:
        """Whether its host will never tell how it ended. If so, it ends here."""
        host = terminal.host
        if error.code == Code.HOST_REVOKED:
            self._why_lost.setdefault(terminal.id, f"This terminal ended when {host} was revoked.")
        elif host != LOCAL_HOST and error.code not in OUT_OF_REACH:
            reason = f"This terminal ended when Treadle's daemon on {host} stopped."
            self._why_lost.setdefault(terminal.id, reason)
        if terminal.id in self._why_lost:
            self._mark_ended(terminal)
        return terminal.id in self._why_lost

    def _require_not_lost(self, terminal: Terminal) -> None:
        if reason := self._why_lost.get(terminal.id):
            raise TreadleError(Code.CONFLICT, f"{reason} Open a new one.")

    def _mark_ended(self, terminal: Terminal) -> None:
        if self._open[terminal.id].live:
            self._open[terminal.id] = terminal.model_copy(update={"live": False})
            self._store.announce("terminals")

    async def _make_room(self) -> None:
        if len(self._open) < limits.TERMINALS:
            return
        ended = next((terminal for terminal in self.all() if not terminal.live), None)
        if ended is None:
            raise TreadleError(Code.LIMIT, f"{limits.TERMINALS} terminals are open. Close one.")
        await self.close(ended.id)

    async def _watch(
        self, terminal: Terminal, after: Callable[[], Awaitable[object]] | None
    ) -> None:
        try:
            with waiting_for_host():
                await self._host_of(terminal).wait(terminal.id)
        except TreadleError as error:
            if terminal.id in self._open and not self._is_lost(terminal, error):
                raise
            return
        if terminal.id in self._open:
            self._mark_ended(terminal)
        if after:
            await after()
