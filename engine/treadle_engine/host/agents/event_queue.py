"""Events on their way up: coalesced, numbered, and few enough to hold in memory."""

import asyncio
from collections import deque

from pydantic_core import to_json

from treadle_engine.contracts.events import AgentEvent, TextAdded
from treadle_engine.contracts.host import EventBatch
from treadle_engine.host.agents.pace import next_beat

# Past this much, an agent is not read until the engine has taken what waits.
_FULL_CHARS = 512 * 1024
_EVENT_CHARS = 256
_OPENING_EVENTS = 100


class EventQueues:
    """The queues of all carriers, with one place to wait for any of them."""

    def __init__(self) -> None:
        self._due: dict[EventQueue, None] = {}
        self._changed = asyncio.Event()
        self._closed = False

    def mark_due(self, queue: "EventQueue") -> None:
        self._due[queue] = None
        self._changed.set()

    def close(self) -> None:
        self._closed = True
        self._changed.set()

    async def receive(self) -> list[EventBatch]:
        while not self._due and not self._closed:
            self._changed.clear()
            await self._changed.wait()
        due, self._due = self._due, {}
        return [queue.take() for queue in due]


class EventQueue:
    """One carrier's events. None leaves before `release`, so a refused session sends nothing."""

    def __init__(self, carrier: str, queues: EventQueues) -> None:
        self._carrier = carrier
        self._queues = queues
        self._held: deque[AgentEvent] | None = deque(maxlen=_OPENING_EVENTS)
        # Each event, with the text that has been joined to it.
        self._events: list[tuple[AgentEvent, list[str]]] = []
        self._open_texts: dict[tuple[str, str], list[str]] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._number = 0
        self._chars = 0
        self._bounded = True
        self._room = asyncio.Event()

    def release(self) -> None:
        held, self._held = self._held or (), None
        for event in held:
            self.put(event)

    def put(self, event: AgentEvent) -> None:
        if self._held is not None:
            self._held.append(event)
        elif isinstance(event, TextAdded):
            self._put_text(event)
        else:
            self._open_texts.clear()
            self._events.append((event, []))
            self._chars += _EVENT_CHARS + len(to_json(event))
            self._queues.mark_due(self)

    def take(self) -> EventBatch:
        events = [_whole(event, texts) for event, texts in self._events]
        if self._timer is not None:
            self._timer.cancel()
        self._events, self._open_texts, self._timer, self._chars = [], {}, None, 0
        self._room.set()
        self._number += 1
        return EventBatch(carrier=self._carrier, number=self._number, events=events)

    def last_batch(self) -> int:
        """Send what waits at once, and give the number of the batch that holds the last event."""
        if not self._events:
            return self._number
        self._queues.mark_due(self)
        return self._number + 1

    async def wait_for_room(self) -> None:
        while self._bounded and self._chars >= _FULL_CHARS:
            self._room.clear()
            await self._room.wait()

    def lift_bound(self) -> None:
        """For the little that an ended process left in its pipe."""
        self._bounded = False
        self._room.set()

    def _put_text(self, event: TextAdded) -> None:
        key = (event.item, event.channel)
        if event.replace or key not in self._open_texts:
            self._open_texts[key] = []
            self._events.append((event, self._open_texts[key]))
            self._chars += _EVENT_CHARS
        self._open_texts[key].append(event.text)
        self._chars += len(event.text)
        if self._chars >= _FULL_CHARS:
            self._queues.mark_due(self)
        elif self._timer is None:
            loop = asyncio.get_running_loop()
            self._timer = loop.call_at(next_beat(loop.time()), self._queues.mark_due, self)


def _whole(first: AgentEvent, texts: list[str]) -> AgentEvent:
    if len(texts) < 2 or first.type != "text_added":
        return first
    text = "".join(texts)
    return TextAdded(item=first.item, channel=first.channel, text=text, replace=first.replace)
