"""Event batches on disk, from when an agent gives them until the engine confirms them."""

import asyncio
import json
import sqlite3
from collections.abc import Mapping
from contextlib import closing
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from treadle_engine.contracts import limits
from treadle_engine.contracts.events import AgentEvent, AgentExited, UnknownEvent
from treadle_engine.contracts.host import EventBatch
from treadle_engine.host.daemon.records import spooled_bytes

_PORTION_BYTES = 512 * 1024
_PORTION_BATCHES = 200
_DIED = "Treadle's daemon on the host ended unexpectedly, and the agent was ended with it."


class Spool:
    def __init__(self, records: sqlite3.Connection) -> None:
        self._records = records
        self.size = spooled_bytes(records)
        self._is_bounded = True
        self._added = asyncio.Event()
        self._room = asyncio.Event()

    def note_carrier(self, carrier: str) -> None:
        """From now on it is owed an exit, whatever becomes of this daemon."""
        with self._records as records:
            records.execute("INSERT OR IGNORE INTO carriers VALUES (?, 0)", (carrier,))

    def add_owed_exits(self) -> None:
        """For the carriers of a daemon that died, once their processes are gone."""
        owed = self._records.execute("SELECT id, last_batch FROM carriers").fetchall()
        exit_event = AgentExited(message=_DIED)
        self.add([EventBatch(carrier=id_, number=n + 1, events=[exit_event]) for id_, n in owed])

    def add(self, batches: list[EventBatch]) -> None:
        with self._records:
            added = sum(map(self._insert, batches))
        self.size += added
        self._added.set()

    def confirm(self, confirmed: Mapping[str, int]) -> None:
        where, freed = "FROM batches WHERE carrier = ? AND number <= ?", 0
        with self._records as records:
            for last in confirmed.items():
                freed += int(records.execute(f"SELECT total(size) {where}", last).fetchone()[0])
                records.execute(f"DELETE {where}", last)
        self.size -= freed
        self._room.set()

    async def first_portion(self) -> list[EventBatch]:
        while not (portion := self._read_portion()):
            self._added.clear()
            await self._added.wait()
        return portion

    async def drained(self) -> None:
        (last,) = self._records.execute("SELECT max(position) FROM batches").fetchone()
        query = "SELECT 1 FROM batches WHERE position <= ? LIMIT 1"
        while self._records.execute(query, (last,)).fetchall():
            self._room.clear()
            await self._room.wait()

    async def wait_for_room(self) -> None:
        while self._is_bounded and self.size >= limits.SPOOL_BYTES:
            self._room.clear()
            await self._room.wait()

    def lift_bound(self) -> None:
        """For the last events of a daemon that leaves."""
        self._is_bounded = False
        self._room.set()

    def _insert(self, batch: EventBatch) -> int:
        events = json.dumps(batch.model_dump(mode="json")["events"], separators=(",", ":"))
        place = (batch.carrier, batch.number)
        self._records.execute(
            "INSERT INTO batches VALUES (NULL, ?, ?, ?, ?)", (*place, len(events), events)
        )
        if any(isinstance(event, AgentExited) for event in batch.events):
            self._records.execute("DELETE FROM carriers WHERE id = ?", (batch.carrier,))
        else:
            self._records.execute("INSERT OR REPLACE INTO carriers VALUES (?, ?)", place)
        return len(events)

    def _read_portion(self) -> list[EventBatch]:
        portion, size = [], 0
        query = "SELECT carrier, number, events FROM batches ORDER BY position LIMIT ?"
        with closing(self._records.execute(query, (_PORTION_BATCHES,))) as rows:
            for carrier, number, stored in rows:
                events = [_event(each) for each in json.loads(stored)]
                portion.append(EventBatch(carrier=carrier, number=number, events=events))
                if (size := size + len(stored)) >= _PORTION_BYTES:
                    break
        return portion


def _event(stored: dict[str, Any]) -> AgentEvent:
    try:
        return _events().validate_python(stored)
    except ValidationError:
        # A daemon of another version spooled it.
        return UnknownEvent(name=stored["type"], body=json.dumps(stored))


@cache
def _events() -> TypeAdapter[AgentEvent]:
    return TypeAdapter(AgentEvent)
