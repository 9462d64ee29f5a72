"""The daemon's carriers: which are in a turn, and their events on the way to the spool."""

import asyncio
import logging
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass

from treadle_engine.contracts.events import AgentExited, TurnEnded
from treadle_engine.contracts.host import EventBatch, OpenSession, Prompt, Session
from treadle_engine.contracts.host_links import LivingCarrier
from treadle_engine.host.daemon.spool import Spool
from treadle_engine.host.local import LocalHost

log = logging.getLogger(__name__)

_RETRY_SECONDS = 2


@dataclass
class _Carrier:
    session: str
    in_turn: bool = False


class Turns:
    def __init__(self, host: LocalHost, spool: Spool, on_change: Callable[[], None]) -> None:
        self._host = host
        self._spool = spool
        self._on_change = on_change
        self._carriers: dict[str, _Carrier] = {}

    @property
    def agents(self) -> int:
        return len(self._carriers)

    @property
    def live(self) -> int:
        return sum(carrier.in_turn for carrier in self._carriers.values())

    async def living_carriers(self) -> list[LivingCarrier]:
        return [
            LivingCarrier(id=name, session=carrier.session, in_turn=carrier.in_turn)
            for name, carrier in self._carriers.items()
        ]

    async def open_session(self, request: OpenSession) -> Session:
        session = await self._host.open_session(request)
        try:
            self._spool.note_carrier(request.carrier)
        except sqlite3.Error:
            await self._host.close_session(request.carrier)
            raise
        self._carriers[request.carrier] = _Carrier(session.id)
        return session

    async def prompt(self, carrier: str, prompt: Prompt) -> None:
        known = self._carriers.get(carrier)
        if known is None or known.in_turn:
            return await self._host.prompt(carrier, prompt)
        known.in_turn = True
        try:
            await self._host.prompt(carrier, prompt)
        except BaseException:
            known.in_turn = False
            raise
        finally:
            self._on_change()

    async def close_idle(self) -> None:
        idle = [name for name, carrier in self._carriers.items() if not carrier.in_turn]
        await asyncio.gather(*map(self._host.close_session, idle))

    async def spool_events(self) -> None:
        """Until the host has closed. While the spool is full or fails, the agents wait."""
        while batches := await self._host.receive():
            await self._store(batches)
            for batch in batches:
                self._note(batch)
            await self._spool.wait_for_room()

    async def _store(self, batches: list[EventBatch]) -> None:
        while True:
            try:
                return self._spool.add(batches)
            except sqlite3.Error as error:
                log.warning("Events cannot be spooled, so the agents wait: %s", error)
                await asyncio.sleep(_RETRY_SECONDS)

    def _note(self, batch: EventBatch) -> None:
        for event in batch.events:
            if isinstance(event, AgentExited):
                self._carriers.pop(batch.carrier, None)
                self._on_change()
            elif isinstance(event, TurnEnded) and batch.carrier in self._carriers:
                self._carriers[batch.carrier].in_turn = False
                self._on_change()
