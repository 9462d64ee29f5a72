"""Which workspaces are gone. A view never waits for a link to find that out."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable
from contextvars import Context

from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.store.store import Store
from treadle_engine.store.tables import ENVIRONMENTS, THREADS, EnvironmentRow
from treadle_engine.work.hosts.service import Hosts
from treadle_engine.work.reach import if_in_reach
from treadle_engine.work.tasks import Tasks


class Presence:
    def __init__(self, store: Store, hosts: Hosts, tasks: Tasks) -> None:
        self._store = store
        self._hosts = hosts
        self._tasks = tasks
        # With the path, so that the answer lapses when a source is relocated.
        self._gone: set[tuple[str, str]] = set()
        self._to_ask: defaultdict[str, set[EnvironmentRow]] = defaultdict(set)
        self._asking: dict[str, asyncio.Task[None]] = {}

    async def missing(self, places: Iterable[EnvironmentRow]) -> set[str]:
        """Their ids. Another host's answer is the last known, and the feed tells of a new one."""
        local, gone = [], set()
        for place in places:
            if place.host == LOCAL_HOST:
                local.append(place)
            elif place.state == "ready":
                self._ask_soon(place)
                if (place.id, place.path) in self._gone:
                    gone.add(place.id)
        exist = await self._hosts.local.folders_exist([place.path for place in local])
        return gone | {place.id for place, exists in zip(local, exist, strict=True) if not exists}

    def note(self, place: EnvironmentRow, *, exists: bool) -> None:
        """What a host said of the environment as it was when it was asked."""
        key, is_gone = (place.id, place.path), place.state == "ready" and not exists
        if place.host == LOCAL_HOST or is_gone == (key in self._gone):
            return
        if self._store.db.find(ENVIRONMENTS, place.id) != place:
            return
        self._gone ^= {key}
        with self._store.transaction() as tx:
            tx.publish("environments")
            for thread in tx.all(THREADS, THREADS.c.environment == place.id):
                tx.publish("thread", thread.id)

    def _ask_soon(self, place: EnvironmentRow) -> None:
        if not self._hosts.is_online(place.host):
            return
        self._to_ask[place.host].add(place)
        if place.host not in self._asking or self._asking[place.host].done():
            self._asking[place.host] = Context().run(self._tasks.spawn, self._ask(place.host))

    async def _ask(self, host: str) -> None:
        with if_in_reach():
            while places := list(self._to_ask.pop(host, ())):
                exist = await self._hosts.of(host).folders_exist([each.path for each in places])
                for place, exists in zip(places, exist, strict=True):
                    self.note(place, exists=exists)
