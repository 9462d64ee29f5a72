"""The terminals that this engine has opened."""

from collections.abc import Awaitable, Callable

from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host import Host
from treadle_engine.contracts.host_terminals import StartTerminal
from treadle_engine.contracts.terminals import Terminal
from treadle_engine.store.store import Store
from treadle_engine.work.tasks import Tasks


class Terminals:
    def __init__(self, store: Store, host: Host, tasks: Tasks) -> None:
        self._store = store
        self._host = host.terminals
        self._tasks = tasks
        self._open: dict[str, Terminal] = {}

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
        await self._make_room()
        await self._host.open(start)
        self._open[terminal.id] = terminal
        self._tasks.spawn(self._watch(terminal, after))
        self._store.announce("terminals")

    async def close(self, terminal: str) -> None:
        await self._host.close(terminal)
        if self._open.pop(terminal, None):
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
        await self._host.wait(terminal.id)
        if terminal.id in self._open:
            self._open[terminal.id] = terminal.model_copy(update={"live": False})
            self._store.announce("terminals")
        if after:
            await after()
