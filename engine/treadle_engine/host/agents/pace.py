"""Reads a streaming agent once a beat, since waking for a line costs more than the line does."""

import asyncio
from collections.abc import Callable

from treadle_engine.contracts import limits
from treadle_engine.contracts.events import AgentEvent, TextAdded
from treadle_engine.host.processes.child import ChildProcess

# A short reply ends without waiting for a beat.
_STREAMING_PIECES = 8
# Time to read every agent before the beat on which their text leaves the queues.
_LEAD_SECONDS = 0.01
# An agent that writes this much in a beat would soon fill its pipe, and wait for us.
_FLOOD_BYTES = 16 * 1024
_FLOOD_SECONDS = 1


def next_beat(now: float) -> float:
    """The same for all agents, so that one wake-up and one commit serve them all."""
    return (now // limits.COALESCE_SECONDS + 1) * limits.COALESCE_SECONDS


class Pace:
    def __init__(self, process: ChildProcess, emit: Callable[[AgentEvent], None]) -> None:
        self._process = process
        self._emit = emit
        self._first: TextAdded | None = None
        self._pieces: list[str] = []
        self._pieces_in_a_row = 0
        self._floods_until = 0.0

    def emit(self, event: AgentEvent) -> None:
        """The pieces of a text that were read together go on as one event."""
        if event.type != "text_added":
            self._pieces_in_a_row = 0
            self._emit_text()
            self._emit(event)
            return
        first = self._first
        if not first or event.replace or event.item != first.item or event.channel != first.channel:
            self._emit_text()
            self._first = event
        self._pieces.append(event.text)
        self._pieces_in_a_row += 1

    async def rest(self) -> None:
        """For when all that was read has been dealt with."""
        self._emit_text()
        loop = asyncio.get_running_loop()
        now = loop.time()
        if self._pieces_in_a_row < _STREAMING_PIECES or now < self._floods_until:
            return
        await asyncio.sleep(next_beat(now + _LEAD_SECONDS) - _LEAD_SECONDS - now)
        if self._process.read_waiting() >= _FLOOD_BYTES:
            self._floods_until = loop.time() + _FLOOD_SECONDS

    def _emit_text(self) -> None:
        if first := self._first:
            text = "".join(self._pieces)
            self._first, self._pieces = None, []
            self._emit(
                TextAdded(item=first.item, channel=first.channel, text=text, replace=first.replace)
            )
