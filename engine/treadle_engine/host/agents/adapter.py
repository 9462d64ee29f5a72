"""The one interface behind which each protocol is spoken."""

import asyncio
import json
import logging
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from treadle_engine.contracts.agents import AgentProbe, AgentProfile
from treadle_engine.contracts.events import (
    AgentEvent,
    ApprovalAsked,
    QuestionAsked,
    RequestWithdrawn,
    ToolUpdated,
    UnknownEvent,
)
from treadle_engine.contracts.host import Answer, OpenSession, Prompt, Session
from treadle_engine.host.agents.wire import MALFORMED, Json, Wire
from treadle_engine.host.tools.line import ToolLine

log = logging.getLogger(__name__)

Emit = Callable[[AgentEvent], None]

_UNKNOWN_BODY_CHARS = 16 * 1024


@dataclass(frozen=True)
class Ask:
    """An approval or a question, and how to put the outcome to the agent."""

    event: ApprovalAsked | QuestionAsked
    reply: Callable[[Answer], Json]
    cancelled: Json


class Adapter(ABC):
    """Speaks for one process.

    A call raises `ConnectionError` once the agent has gone, and `RpcError` for an error reply
    that has no better meaning.
    """

    def __init__(self, wire: Wire, emit: Emit, profile: AgentProfile, workspace: str) -> None:
        self._wire = wire
        self._emit = emit
        self._profile = profile
        self._workspace = workspace
        self._asks: dict[str, tuple[Ask, Callable[[Json], None]]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._tools: ToolLine | None = None

    @abstractmethod
    async def listen(self) -> None:
        """Turn messages into events until the wire closes."""

    @abstractmethod
    async def probe(self, recognise: Callable[[str], AgentProfile]) -> AgentProbe:
        """`recognise` gives the profile for the name that the agent gives itself."""

    @abstractmethod
    async def open(self, request: OpenSession, shelf: Path, tools: ToolLine | None) -> Session:
        """`shelf` is the folder of the attachments that the agent must be able to read."""

    @abstractmethod
    async def fork(self, session: str, request: OpenSession) -> str:
        """In place of `open`. Returns the id of a copy of the session."""

    @abstractmethod
    def prompt(self, prompt: Prompt) -> None:
        """`TurnEnded` follows, unless the agent exits first."""

    @abstractmethod
    async def steer(self, prompt: Prompt) -> None: ...

    @abstractmethod
    def interrupt(self) -> None:
        """Ask the agent to end its turn."""

    async def find_message(self, session: str, message: str) -> bool:
        return False

    def answer(self, answer: Answer) -> None:
        if answer.request not in self._asks:
            return
        ask, send = self._asks.pop(answer.request)
        if not answer.allow and isinstance(ask.event, ApprovalAsked) and ask.event.item:
            self._emit(ToolUpdated(item=ask.event.item, status="declined"))
        send(ask.reply(answer))

    def cancel_asks(self) -> None:
        """End all that the agent waits for, its tool calls included."""
        if self._tools:
            self._tools.withdraw_all()
        asks, self._asks = self._asks, {}
        for ask, send in asks.values():
            send(ask.cancelled)

    def _on_notification(self, method: str, params: Any) -> None:
        try:
            self._notification(method, params)
        except MALFORMED as error:
            self._unreadable(method, params, error)

    @abstractmethod
    def _notification(self, method: str, params: Json) -> None: ...

    def _unreadable(self, method: str, params: object, error: Exception) -> None:
        log.warning("Could not read %s from %s: %r", method, self._profile.title, error)
        self._emit(unknown_event(method, params))

    def _use_tools(self, tools: ToolLine | None) -> None:
        self._tools = tools
        if tools:
            tools.emit = self._emit

    def _open_ask(self, ask: Ask, send: Callable[[Json], None]) -> None:
        self._asks[ask.event.request] = (ask, send)
        self._emit(ask.event)

    def _withdraw(self, request: str) -> None:
        if self._asks.pop(request, None):
            self._emit(RequestWithdrawn(request=request))

    def _in_background(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)


def new_id() -> str:
    return uuid.uuid4().hex[:16]


@cache
def client_info() -> Json:
    return {"name": "treadle", "title": "Treadle", "version": metadata.version("treadle")}


def moment(value: object) -> datetime | None:
    """From seconds or an ISO time. One that makes no sense is left out."""
    with suppress(ValueError, OverflowError, OSError):
        if isinstance(value, str):
            return datetime.fromisoformat(value).astimezone(UTC)
        if isinstance(value, int | float):
            return datetime.fromtimestamp(value, UTC)
    return None


def readable(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)


def unknown_event(name: str, body: object) -> UnknownEvent:
    text = json.dumps(body, ensure_ascii=False)
    if len(text) > _UNKNOWN_BODY_CHARS:
        text = f"{text[:_UNKNOWN_BODY_CHARS]}… (cut from {len(text)} characters)"
    return UnknownEvent(name=name[:200], body=text)
