"""Every host behind one contract, and whether each is in reach."""

import asyncio
import logging
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host import Host
from treadle_engine.contracts.host_links import Caller, Greeting, Links, RemoteHost
from treadle_engine.contracts.hosts import SshWay
from treadle_engine.contracts.preflight import Finding, HostState
from treadle_engine.store.store import Store
from treadle_engine.store.tables import AGENTS, ENVIRONMENTS, ThreadRow
from treadle_engine.store.transaction import Transaction
from treadle_engine.work.hosts import blockers
from treadle_engine.work.hosts.connection import Connection, Listeners
from treadle_engine.work.hosts.tables import HOSTS, HostRow
from treadle_engine.work.tasks import Tasks, cancel

log = logging.getLogger(__name__)

_INSTALLABLE = (Code.TREADLE_MISSING, Code.VERSION_MISMATCH)
_WAKE_CHECK_SECONDS = 3
# After a sleep this long the far end has given the link up, though ours cannot know that yet.
_LONG_SLEEP_SECONDS = 30


class Hosts:
    """Each change of a host's state publishes `hosts`, and each of that host's threads."""

    def __init__(self, store: Store, local: Host, links: Links, tasks: Tasks) -> None:
        self._store = store
        self._tasks = tasks
        self.local = local
        self.links = links
        self._listeners = Listeners()
        self.workers: list[Callable[[str, Host], Coroutine[Any, Any, None]]] = []
        """Each runs once for every host, from `start` or from its enrolment."""
        self.on_connected = self._listeners.connected
        """Awaited in order after each connect, before the host counts as online.

        They are cancelled when the link is lost.
        """
        self.on_online = self._listeners.online
        self.on_revoked: list[Callable[[str], Awaitable[None]]] = []
        """Also at each start while the host stays revoked, in case a crash cut them short."""
        self.on_forgotten: list[Callable[[str], None]] = []
        """The name is free now, and may be given to another machine."""
        self.installing: Counter[str] = Counter()
        self._changing: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._watching_sleep: asyncio.Task[None] | None = None
        self._connections: dict[str, Connection] = {}
        for row in store.db.all(HOSTS, order=HOSTS.c.ordinal):
            self._add_connection(row, self._new_remote(row.id))

    def names(self) -> list[str]:
        """With this machine first, and revoked hosts too."""
        return [LOCAL_HOST, *self._connections]

    def connection(self, name: str) -> Connection:
        if name == LOCAL_HOST:
            raise TreadleError(Code.INVALID, f"“{name}” is this machine. Name another host.")
        if name not in self._connections:
            message = f"There is no host “{name}”. `treadle host list` shows those that there are."
            raise TreadleError(Code.NOT_FOUND, message)
        return self._connections[name]

    def of(self, name: str) -> Host:
        """It may be out of reach, and then its commands refuse."""
        return self.local if name == LOCAL_HOST else self.connection(name).host

    def name_of(self, thread: ThreadRow) -> str:
        return self._store.db.get(ENVIRONMENTS, thread.environment).host

    def of_thread(self, thread: ThreadRow) -> Host:
        return self.of(self.name_of(thread))

    def require(self, name: str) -> Host:
        """For a name that a caller gave. Refuses one that is unknown or out of reach."""
        if blocker := self.blocker(name):
            raise TreadleError(blocker.code, blocker.message)
        return self.of(name)

    def state(self, name: str) -> HostState:
        """A host that has been forgotten is still revoked."""
        if connection := self._connections.get(name):
            return connection.state
        return "online" if name == LOCAL_HOST else "revoked"

    def is_online(self, name: str) -> bool:
        return self.state(name) == "online"

    def is_revoked(self, name: str) -> bool:
        return self.state(name) == "revoked"

    def blocker(self, name: str) -> Finding | None:
        return None if name == LOCAL_HOST else self.connection(name).blocker

    async def first_try(self, name: str) -> None:
        """Wait for the outcome of the first attempt to connect since the engine started."""
        if connection := self._connections.get(name):
            await connection.tried.wait()

    def start(self) -> None:
        """Begin to connect, without waiting for any host."""
        for worker in self.workers:
            self._tasks.spawn(worker(LOCAL_HOST, self.local))
        for connection in self._connections.values():
            if connection.state == "revoked":
                self._tasks.spawn(self._revoke_again(connection))
            else:
                connection.keep()
            self._start_workers(connection)

    async def close(self) -> None:
        remotes = [connection.host.close() for connection in self._connections.values()]
        await asyncio.gather(self.local.close(), *remotes)

    # What the user asks for.

    async def enrol(self, name: str, way: SshWay, *, install: bool, same_machine: bool) -> None:
        if name.casefold() == LOCAL_HOST:
            raise TreadleError(Code.INVALID, f"“{name}” means this machine. Choose another name.")
        try:
            await self._enrol(name, way, same_machine)
        except TreadleError as error:
            if not (install and error.code in _INSTALLABLE):
                raise
            await self._install(name, way)
            await self._enrol(name, way, same_machine)
        await self.connection(name).settled.wait()

    async def connect(self, name: str) -> None:
        """Try now, unless it is online, and wait for the outcome."""
        if name != LOCAL_HOST and (connection := self._unrevoked(name)).state != "online":
            await self._reconnect(connection)
            await connection.settled.wait()

    async def install(self, name: str) -> None:
        await self._install(name, self._unrevoked(name).way)
        await self.connect(name)

    async def remove(self, name: str) -> None:
        async with self._changing[name]:
            connection = self.connection(name)
            if connection.state != "revoked":
                with self._store.transaction() as tx:
                    tx.update(HOSTS, name, revoked_at=tx.now)
                await connection.let_go()
                connection.enter("revoked", blockers.revoked(name))
                await self._revoke(connection)
            if not self._store.db.count(ENVIRONMENTS, ENVIRONMENTS.c.host == name):
                await self._forget(connection)

    async def retry_blocked(self) -> None:
        """The user may have mended a key."""
        for connection in list(self._connections.values()):
            if connection.state == "blocked":
                await self._reconnect(connection)

    # Enrolling.

    async def _enrol(self, name: str, way: SshWay, same_machine: bool) -> None:
        async with self._changing[name]:
            known = self._connections.get(name)
            host = known.host if known else self._new_remote(name)
            identities = {row.identity: row.id for row in self._store.db.all(HOSTS)}
            others = {identity: other for identity, other in identities.items() if other != name}
            own = self._store.db.get(HOSTS, name).identity if known and not same_machine else None
            if known:
                # A way that does not work must not cost the link that does.
                await host.try_way(way, own, others)
                await known.let_go()
                if known.state == "online":
                    known.enter("connecting", blockers.connecting(name))
            try:
                greeting = await host.connect(way, own, others)
                with self._store.transaction() as tx:
                    _record(tx, name, way, greeting)
            except asyncio.CancelledError:
                if not known:
                    await host.close()
                raise
            except Exception:
                await self._undo_enrolment(known, host)
                raise
            connection = known or self._add_connection(self._store.db.get(HOSTS, name), host)
            connection.way = way
            connection.keep(connected=True)
            if not known:
                self._start_workers(connection)

    async def _undo_enrolment(self, known: Connection | None, host: RemoteHost) -> None:
        if known is None:
            await host.close()
        elif known.state == "revoked":
            await host.revoke(blockers.revoked(known.name))
        else:
            known.keep()

    async def _install(self, name: str, way: SshWay) -> None:
        self.installing[name] += 1
        try:
            self._store.announce("hosts")
            await self.links.install(way)
        finally:
            self.installing[name] -= 1
            self._store.announce("hosts")

    def _new_remote(self, name: str) -> RemoteHost:
        node = self._store.db.meta("node") or ""
        return self.links.host(name, Caller(node=node, incarnation=self._store.incarnation))

    def _add_connection(self, row: HostRow, host: RemoteHost) -> Connection:
        connection = Connection(self._store, self._tasks, self._listeners, row, host)
        self._connections[row.id] = connection
        return connection

    def _start_workers(self, connection: Connection) -> None:
        connection.workers = [
            self._tasks.spawn(worker(connection.name, connection.host)) for worker in self.workers
        ]
        if self._watching_sleep is None or self._watching_sleep.done():
            self._watching_sleep = self._tasks.spawn(self._reconnect_on_waking())

    # Reconnecting.

    def _unrevoked(self, name: str) -> Connection:
        connection = self.connection(name)
        if connection.state == "revoked":
            raise TreadleError(Code.HOST_REVOKED, blockers.revoked(name).message, host=name)
        return connection

    async def _reconnect(self, connection: Connection) -> None:
        async with self._changing[connection.name]:
            if connection.state not in ("revoked", "connecting"):
                await connection.let_go()
                connection.keep()

    async def _reconnect_on_waking(self) -> None:
        """No system tells of a sleep in the same way, but everywhere the two clocks drift apart."""
        clock = self._store.clock
        while self._connections:
            asleep = clock.now() - clock.awake()
            await asyncio.sleep(_WAKE_CHECK_SECONDS)
            if clock.now() - clock.awake() - asleep >= _LONG_SLEEP_SECONDS:
                for connection in self._connections.values():
                    if connection.state != "blocked":
                        self._tasks.spawn(self._reconnect(connection))

    # Revoking.

    async def _revoke(self, connection: Connection) -> None:
        await connection.host.revoke(blockers.revoked(connection.name))
        for hook in self.on_revoked:
            try:
                await hook(connection.name)
            except Exception:
                log.exception("Winding up the work on %s failed", connection.name)

    async def _revoke_again(self, connection: Connection) -> None:
        async with self._changing[connection.name]:
            if connection.state == "revoked":
                await self._revoke(connection)

    async def _forget(self, connection: Connection) -> None:
        name = connection.name
        with self._store.transaction() as tx:
            tx.delete(AGENTS, AGENTS.c.host == name)
            tx.delete(HOSTS, HOSTS.c.id == name)
            tx.publish("hosts")
        del self._connections[name]
        for listener in self.on_forgotten:
            listener(name)
        await cancel(*connection.workers)
        await connection.host.close()


def _record(tx: Transaction, name: str, way: SshWay, greeting: Greeting) -> None:
    if twin := tx.first(HOSTS, HOSTS.c.identity == greeting.identity, HOSTS.c.id != name):
        raise TreadleError(Code.CONFLICT, f"This machine is already enrolled as “{twin.id}”.")
    columns = {
        "way": way.model_dump_json(),
        "identity": greeting.identity,
        "version": greeting.version,
        "revoked_at": None,
    }
    if tx.find(HOSTS, name):
        tx.update(HOSTS, name, **columns)
    else:
        tx.insert(HOSTS, id=name, **columns)
    tx.publish("hosts")
