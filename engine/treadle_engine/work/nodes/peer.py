"""One other node: its links, and the calls that keep one up if this engine has a way there."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from functools import partial
from typing import Any

from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host_links import Links
from treadle_engine.contracts.hosts import SshWay
from treadle_engine.contracts.nodes import NodeState
from treadle_engine.delivery import outbox
from treadle_engine.store.store import Store
from treadle_engine.threads.access_tables import NODES, NodeRow
from treadle_engine.work.nodes import courier, greeting
from treadle_engine.work.nodes.link import FellAsleepError, Link, lost
from treadle_engine.work.nodes.reception import PASSING, Reception
from treadle_engine.work.tasks import cancel

_FIRST_RETRY_SECONDS = 1
_WAITS_FOR_CALL = "It has no link to this engine now, and only it can make one."


class Peer:
    def __init__(self, store: Store, ssh: Links, name: str) -> None:
        self._store = store
        self._ssh = ssh
        self._name = name
        self.links: list[Link] = []
        """Two when each node has a way to the other. The newest is last."""
        self.inbound: Link | None = None
        self.calling: asyncio.Task[None] | None = None
        self.since = store.clock.now()
        self._unlinked: NodeState = "offline"
        self._cause: TreadleError | None = lost(_WAITS_FOR_CALL)
        self._carrying = asyncio.Lock()
        self._wanted = asyncio.Event()
        self._tried = asyncio.Event()
        self._tried.set()

    @property
    def state(self) -> NodeState:
        return "online" if self.links else self._unlinked

    @property
    def cause(self) -> TreadleError | None:
        return None if self.links else self._cause

    def want(self) -> None:
        """Call now, whatever came of the last call."""
        if self.calling and not self.links:
            self._tried.clear()
            self._wanted.set()

    async def outcome(self) -> None:
        """Wait for the call that is under way or wanted, if there is one."""
        await self._tried.wait()

    def hang_up(self, cause: TreadleError) -> None:
        for link in self.links:
            link.end(cause)
        if self.calling:
            self.calling.cancel()
        self.calling = None
        self._tried.set()

    async def serve(self, node: NodeRow, link: Link) -> TreadleError:
        """Until the link ends. Returns the cause."""
        reception = Reception(self._store, node, link)
        self.links.append(link)
        self._changed()
        try:
            carry = partial(self._carry, node, link)
            return await link.run(reception.take, carry, reception.keep_informed)
        finally:
            self.links.remove(link)
            if not self.links:
                self._changed()

    def begin_calling(self, way: SshWay, first: Link | None) -> Coroutine[Any, Any, None]:
        self._unlinked, self._cause = "connecting", None
        self._tried.clear()
        return self._keep_calling(way, first)

    async def _keep_calling(self, way: SshWay, link: Link | None) -> None:
        pause = _FIRST_RETRY_SECONDS
        while True:
            self._wanted.clear()
            try:
                link = link or await self._call(way)
            except TreadleError as error:
                cause = error
            else:
                began = self._store.clock.awake()
                cause = await self._use(link)
                if self._store.clock.awake() - began > limits.NODE_RETRY_SECONDS:
                    pause = _FIRST_RETRY_SECONDS
            link = None
            if isinstance(cause, FellAsleepError):
                continue
            passes = cause.code in (Code.HOST_OFFLINE, *PASSING)
            self._become("offline" if passes else "blocked", cause)
            with suppress(TimeoutError):
                async with asyncio.timeout(pause if passes else None):
                    await self._wanted.wait()
            pause = min(2 * pause, limits.NODE_RETRY_SECONDS)

    async def _call(self, way: SshWay) -> Link:
        node = self._store.db.get(NODES, self._name)
        link, hello = await greeting.call(
            self._store, self._ssh, way, node.id, node.identity, node.known_as
        )
        if (hello.version, hello.name) != (node.version, node.known_as):
            with suppress(TreadleError), self._store.transaction() as tx:
                tx.update(NODES, node.id, version=hello.version, known_as=hello.name)
        return link

    async def _use(self, link: Link) -> TreadleError:
        self._unlinked, self._cause = "offline", lost("The link has ended.")
        try:
            cause = await self.serve(self._store.db.get(NODES, self._name), link)
            if isinstance(cause, FellAsleepError):
                await self._let_sleep(link)
            return cause
        finally:
            await link.close()

    async def _let_sleep(self, link: Link) -> None:
        """A call would start its engine again. The pipe ends when something else does that."""
        self._wanted.clear()
        if not outbox.count(self._store.db, self._name):
            self._become("asleep", None)
            waits = [asyncio.create_task(each) for each in (self._wanted.wait(), _end_of(link))]
            try:
                await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
            finally:
                await cancel(*waits)
        self._become("connecting", None)

    async def _carry(self, node: NodeRow, link: Link) -> None:
        async with self._carrying:
            await courier.carry(self._store, node, link)

    def _become(self, state: NodeState, cause: TreadleError | None) -> None:
        before = self._unlinked, self._cause and self._cause.message
        self._unlinked, self._cause = state, cause
        # A call that was under way before one was wanted is not that call.
        if state == "connecting" or self._wanted.is_set():
            self._tried.clear()
        else:
            self._tried.set()
        if before != (state, cause and cause.message):
            self._changed()

    def _changed(self) -> None:
        self.since = self._store.clock.now()
        if self.links:
            self._tried.set()
        with suppress(TreadleError):
            self._store.announce("nodes", self._name)


async def _end_of(link: Link) -> None:
    with suppress(TreadleError):
        while True:
            await link.pipe.receive()
