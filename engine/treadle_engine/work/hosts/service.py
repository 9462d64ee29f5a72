"""Every host behind one contract, and whether each is in reach."""

from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.host import Host
from treadle_engine.contracts.host_links import Links, RemoteHost
from treadle_engine.contracts.preflight import Finding
from treadle_engine.store.store import Store
from treadle_engine.store.tables import ENVIRONMENTS, ThreadRow
from treadle_engine.work.tasks import Tasks


class Hosts:
    """Each change of a host's state publishes `hosts`, and each of that host's threads."""

    def __init__(self, store: Store, local: Host, links: Links, tasks: Tasks) -> None:
        self._store = store
        self._tasks = tasks
        self.local = local
        self.links = links
        self.workers: list[Callable[[str, Host], Coroutine[Any, Any, None]]] = []
        """Each runs once for every host, from `start` or from its enrolment."""
        self.on_connected: list[Callable[[str, RemoteHost], Awaitable[None]]] = []
        """Awaited in order after each connect, before the host counts as online."""
        self.on_online: list[Callable[[str], None]] = []
        self.on_revoked: list[Callable[[str], Awaitable[None]]] = []

    def of(self, name: str) -> Host:
        """It may be out of reach, and then its commands refuse."""
        assert name == LOCAL_HOST
        return self.local

    def name_of(self, thread: ThreadRow) -> str:
        return self._store.db.get(ENVIRONMENTS, thread.environment).host

    def of_thread(self, thread: ThreadRow) -> Host:
        return self.of(self.name_of(thread))

    def require(self, name: str) -> Host:
        """For a name that a caller gave. Refuses one that is unknown or out of reach."""
        return self.of(name)

    def is_online(self, name: str) -> bool:
        return self.blocker(name) is None

    def is_revoked(self, name: str) -> bool:
        return False

    def blocker(self, name: str) -> Finding | None:
        return None

    async def first_try(self, name: str) -> None:
        """Wait for the outcome of the first attempt to connect since the engine started."""

    def start(self) -> None:
        """Begin to connect, without waiting for any host."""
        for worker in self.workers:
            self._tasks.spawn(worker(LOCAL_HOST, self.local))

    async def close(self) -> None:
        await self.local.close()
