"""Keeps one host connected, and knows why it is not."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

import sqlalchemy as sql

from treadle_engine.contracts import limits
from treadle_engine.contracts.base import Problem
from treadle_engine.contracts.errors import OUT_OF_REACH, Code, TreadleError
from treadle_engine.contracts.host_links import RemoteHost
from treadle_engine.contracts.preflight import Finding, HostState
from treadle_engine.store.store import Store
from treadle_engine.store.tables import ENVIRONMENTS, THREADS
from treadle_engine.work.hosts import blockers
from treadle_engine.work.hosts.tables import HOSTS, HostRow, way_of
from treadle_engine.work.tasks import Tasks, cancel
from treadle_engine.work.thread_rows import IS_KEPT

log = logging.getLogger(__name__)

_FIRST_PAUSE = 1
# A link that drops sooner than this counts as a failed attempt.
_STEADY_SECONDS = 10


@dataclass
class Listeners:
    connected: list[Callable[[str, RemoteHost], Awaitable[None]]] = field(default_factory=list)
    online: list[Callable[[str], None]] = field(default_factory=list)


class Connection:
    def __init__(
        self, store: Store, tasks: Tasks, listeners: Listeners, row: HostRow, host: RemoteHost
    ) -> None:
        self._store = store
        self._tasks = tasks
        self._listeners = listeners
        self.name = row.id
        self.host = host
        self.way = way_of(row)
        self.since = row.revoked_at or store.clock.now()
        self.state: HostState = "revoked" if row.revoked_at else "connecting"
        problem = blockers.revoked if row.revoked_at else blockers.connecting
        self.blocker: Finding | None = blockers.blocker(self.name, self.way, problem(self.name))
        self.tried = asyncio.Event()
        """The first attempt has its outcome."""
        self.settled = asyncio.Event()
        """The state is any but `connecting`."""
        self.workers: list[asyncio.Task[None]] = []
        self._keeping: asyncio.Task[None] | None = None
        if row.revoked_at:
            self.tried.set()
            self.settled.set()

    def keep(self, *, connected: bool = False) -> None:
        """Connect now, and again whenever the link is lost. `let_go` must come between two."""
        self.enter("connecting", blockers.connecting(self.name))
        self._keeping = self._tasks.spawn(self._keep(connected))

    async def let_go(self) -> None:
        """Stop looking after the link, which stays as it is."""
        if self._keeping:
            await cancel(self._keeping)

    def enter(self, state: HostState, problem: Problem | None = None) -> None:
        blocker = blockers.blocker(self.name, self.way, problem) if problem else None
        if (state, blocker) == (self.state, self.blocker):
            return
        if state != self.state:
            self.since = self._store.clock.now()
        self.state, self.blocker = state, blocker
        if state == "connecting":
            self.settled.clear()
        else:
            self.tried.set()
            self.settled.set()
        try:
            self._publish()
        except TreadleError as error:
            log.warning("The state of %s could not be announced: %s", self.name, error.message)

    def _publish(self) -> None:
        threads = sql.select(THREADS.c.id).where(
            THREADS.c.environment == ENVIRONMENTS.c.id,
            ENVIRONMENTS.c.host == self.name,
            IS_KEPT,
        )
        with self._store.transaction() as tx:
            tx.publish("hosts")
            for (thread,) in tx.query(threads):
                tx.publish("thread", thread)

    async def _keep(self, connected: bool) -> None:
        clock, pause = self._store.clock, _FIRST_PAUSE
        while True:
            problem = None if connected else await self._connect()
            connected = False
            if problem is None:
                began = clock.awake()
                problem = await self._serve()
                if clock.awake() - began >= _STEADY_SECONDS:
                    pause = _FIRST_PAUSE
            if problem.code != Code.HOST_OFFLINE:
                # Trying again would not help, and a server may ban one who keeps failing.
                self.enter("blocked", problem)
                return
            self.enter("offline", problem)
            await asyncio.sleep(pause)
            pause = min(2 * pause, limits.HOST_RETRY_SECONDS)

    async def _connect(self) -> Problem | None:
        row = self._store.db.get(HOSTS, self.name)
        try:
            greeting = await self.host.connect(self.way, row.identity)
            if greeting.version != row.version:
                with self._store.transaction() as tx:
                    tx.update(HOSTS, self.name, version=greeting.version)
        except TreadleError as error:
            code = error.code if error.code in OUT_OF_REACH else Code.HOST_OFFLINE
            return Problem(code=code, message=error.message)
        except Exception as error:
            log.exception("Connecting to %s failed", self.name)
            message = f"Treadle could not connect to {self.name}: {error}."
            return Problem(code=Code.HOST_OFFLINE, message=message)
        return None

    async def _serve(self) -> Problem:
        """Returns when the link is lost."""
        self.enter("connecting", blockers.connecting(self.name))
        lost = self._tasks.spawn(self.host.lost())
        catching_up = self._tasks.spawn(self._catch_up())
        try:
            await asyncio.wait(
                [lost, catching_up],
                timeout=limits.HOST_CATCH_UP_SECONDS,
                return_when=asyncio.FIRST_COMPLETED,
            )
            if not lost.done():
                self.enter("online")
                self._tell_online()
            return await lost
        finally:
            await cancel(lost, catching_up)

    async def _catch_up(self) -> None:
        for hook in self._listeners.connected:
            try:
                await hook(self.name, self.host)
            except TreadleError as error:
                log.warning("Catching up with %s was refused: %s", self.name, error.message)
            except Exception:
                log.exception("Catching up with %s failed", self.name)

    def _tell_online(self) -> None:
        for listener in self._listeners.online:
            try:
                listener(self.name)
            except Exception:
                log.exception("Resuming the work on %s failed", self.name)
