"""The agent processes that work for this engine, on any host, one for each thread at most."""

import asyncio
import hmac
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from treadle_engine.client.endpoint import AGENT_VARIABLE
from treadle_engine.contracts import limits
from treadle_engine.contracts.access import THREAD_PREFIX, Actor
from treadle_engine.contracts.agents import Ability
from treadle_engine.contracts.base import LOCAL_HOST, Problem
from treadle_engine.contracts.host import OpenSession
from treadle_engine.store.clock import Clock
from treadle_engine.threads.attempts import Fence
from treadle_engine.work.clients.credentials import new_secret
from treadle_engine.work.hosts.service import Hosts
from treadle_engine.work.tasks import Tasks


@dataclass
class Carrier:
    id: str
    host: str
    thread: str
    workspace: str
    route_url: str | None
    fence: Fence
    last_heard: float
    terms: OpenSession | None = None
    """Unknown for one that an earlier engine started, since they hold secrets."""
    session: str | None = None
    abilities: Sequence[Ability] = ()
    idle_since: float | None = None
    exit_message: str | None = None
    closed_for: Problem | None = None
    """Why Treadle closes it, should its exit be stored before that is."""
    last_batch: int = 0
    """The last that was dealt with, whether it was stored or refused."""

    def carry(self, fence: Fence) -> None:
        self.fence, self.idle_since = fence, None

    def serves(self, terms: OpenSession) -> bool:
        """Whether it holds that very session, under the same authority, model and options."""
        if self.terms is None:
            return False
        ignored = {"carrier", "resume", "folder", "env"}
        same_terms = self.terms.model_dump(exclude=ignored) == terms.model_dump(exclude=ignored)
        return same_terms and self.session == terms.resume


class Carriers:
    def __init__(self, hosts: Hosts, clock: Clock, tasks: Tasks) -> None:
        self._hosts = hosts
        self._clock = clock
        self._tasks = tasks
        self._serving: dict[str, Carrier] = {}
        # A retired carrier stays here until it exits, so that its last events are kept.
        self._alive: dict[str, Carrier] = {}
        self.before_opening: list[Callable[[str, OpenSession], Awaitable[OpenSession]]] = []
        """Amend what the host is asked for a thread, or refuse as the host would."""

    def serving(self) -> list[Carrier]:
        return list(self._serving.values())

    def alive(self, host: str | None = None) -> list[Carrier]:
        return [each for each in self._alive.values() if host in (None, each.host)]

    def of_thread(self, thread: str) -> Carrier | None:
        return self._serving.get(thread)

    def named(self, host: str, carrier: str) -> Carrier | None:
        """No host can speak for another's carrier."""
        found = self._alive.get(carrier)
        return found if found and found.host == host else None

    def holder_of(self, token: str) -> Actor | None:
        """An agent's token is never stored, and is good for as long as its process lives."""
        offered = token.encode(errors="replace")
        for carrier in self._alive.values():
            own = carrier.terms and carrier.terms.env[AGENT_VARIABLE]
            if own and hmac.compare_digest(own.encode(), offered):
                return Actor("agent", THREAD_PREFIX + carrier.thread, carrier.id)
        return None

    def quiet_seconds(self, thread: str) -> float | None:
        carrier = self.of_thread(thread)
        if carrier is None or not self._hosts.is_online(carrier.host):
            return None
        quiet = self._clock.awake() - carrier.last_heard
        return quiet if quiet >= limits.QUIET_SECONDS else None

    async def open(self, host: str, thread: str, terms: OpenSession, fence: Fence) -> Carrier:
        # A closing process may still hold the lock on its session.
        await self.close_thread(thread)
        for amend in self.before_opening:
            terms = await amend(thread, terms)
        terms = terms.model_copy(update={"env": terms.env | {AGENT_VARIABLE: new_secret()}})
        route_url = terms.route.url if terms.route else None
        now = self._clock.awake()
        carrier = Carrier(
            terms.carrier, host, thread, terms.workspace, route_url, fence, now, terms
        )
        self.add(carrier)
        try:
            carrier.session = (await self._hosts.of(host).open_session(terms)).id
        except BaseException as error:
            self.forget(carrier)
            if isinstance(error, asyncio.CancelledError) and host != LOCAL_HOST:
                # The cancellation may have crossed the reply.
                self._tasks.spawn(self._end(carrier))
            raise
        return carrier

    def add(self, carrier: Carrier) -> None:
        self._serving[carrier.thread] = self._alive[carrier.id] = carrier

    def retire(self, carrier: Carrier) -> None:
        """Give it no more work. The caller closes it, or else the next connection to its host."""
        if self._serving.get(carrier.thread) is carrier:
            del self._serving[carrier.thread]

    def dismiss(self, carrier: Carrier) -> asyncio.Task[None]:
        """Close it in the background."""
        self.retire(carrier)
        return self._tasks.spawn(self._end(carrier))

    async def close(self, *carriers: Carrier) -> None:
        for carrier in carriers:
            self.retire(carrier)
        await asyncio.gather(*map(self._end, carriers))

    async def close_thread(self, thread: str) -> None:
        await self.close(*(each for each in self._alive.values() if each.thread == thread))

    def forget(self, carrier: Carrier) -> None:
        self.retire(carrier)
        self._alive.pop(carrier.id, None)

    async def _end(self, carrier: Carrier) -> None:
        await self._hosts.of(carrier.host).close_session(carrier.id)
