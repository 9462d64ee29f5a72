"""The agent processes that this engine has started, one for each thread at most."""

import asyncio
import hmac
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from treadle_engine.client.endpoint import AGENT_VARIABLE
from treadle_engine.contracts import limits
from treadle_engine.contracts.access import THREAD_PREFIX, Actor
from treadle_engine.contracts.agents import Ability
from treadle_engine.contracts.host import Host, OpenSession
from treadle_engine.store.clock import Clock
from treadle_engine.threads.attempts import Fence
from treadle_engine.work.clients.credentials import new_secret


@dataclass
class Carrier:
    thread: str
    terms: OpenSession
    fence: Fence
    last_heard: float
    session: str | None = None
    abilities: Sequence[Ability] = ()
    idle_since: float | None = None
    exit_message: str | None = None

    @property
    def id(self) -> str:
        return self.terms.carrier

    def carry(self, fence: Fence) -> None:
        self.fence, self.idle_since = fence, None

    def serves(self, terms: OpenSession) -> bool:
        """Whether it holds that very session, under the same authority, model and options."""
        ignored = {"carrier", "resume", "folder", "env"}
        same_terms = self.terms.model_dump(exclude=ignored) == terms.model_dump(exclude=ignored)
        return same_terms and self.session == terms.resume


class Carriers:
    def __init__(self, host: Host, clock: Clock) -> None:
        self._host = host
        self._clock = clock
        self._serving: dict[str, Carrier] = {}
        # A retired carrier stays here until it exits, so that its last events are kept.
        self._alive: dict[str, Carrier] = {}
        self.before_opening: list[Callable[[str, OpenSession], Awaitable[OpenSession]]] = []
        """Amend what the host is asked for a thread, or refuse as the host would."""

    def serving(self) -> list[Carrier]:
        return list(self._serving.values())

    def of_thread(self, thread: str) -> Carrier | None:
        return self._serving.get(thread)

    def named(self, carrier: str) -> Carrier | None:
        return self._alive.get(carrier)

    def holder_of(self, token: str) -> Actor | None:
        """An agent's token is never stored, and is good for as long as its process lives."""
        offered = token.encode(errors="replace")
        for carrier in self._alive.values():
            if hmac.compare_digest(carrier.terms.env[AGENT_VARIABLE].encode(), offered):
                return Actor("agent", THREAD_PREFIX + carrier.thread, carrier.id)
        return None

    def quiet_seconds(self, thread: str) -> float | None:
        carrier = self.of_thread(thread)
        quiet = self._clock.awake() - carrier.last_heard if carrier else 0
        return quiet if quiet >= limits.QUIET_SECONDS else None

    async def open(self, thread: str, terms: OpenSession, fence: Fence) -> Carrier:
        # A closing process may still hold the lock on its session.
        await self.close_thread(thread)
        for amend in self.before_opening:
            terms = await amend(thread, terms)
        terms = terms.model_copy(update={"env": terms.env | {AGENT_VARIABLE: new_secret()}})
        carrier = Carrier(thread, terms, fence, self._clock.awake())
        self._serving[thread] = self._alive[carrier.id] = carrier
        try:
            carrier.session = (await self._host.open_session(terms)).id
        except BaseException:
            self.forget(carrier)
            raise
        return carrier

    def retire(self, carrier: Carrier) -> None:
        """Give it no more work. The caller closes it."""
        if self._serving.get(carrier.thread) is carrier:
            del self._serving[carrier.thread]

    async def close(self, *carriers: Carrier) -> None:
        for carrier in carriers:
            self.retire(carrier)
        await asyncio.gather(*(self._host.close_session(carrier.id) for carrier in carriers))

    async def close_thread(self, thread: str) -> None:
        await self.close(*(each for each in self._alive.values() if each.thread == thread))

    async def close_all(self) -> None:
        await self.close(*self._alive.values())

    def forget(self, carrier: Carrier) -> None:
        self.retire(carrier)
        self._alive.pop(carrier.id, None)
