"""The engine's calls to one host, from when they are made until they settle."""

import asyncio
import itertools
import uuid
from dataclasses import dataclass, field
from typing import Any, Literal

from treadle_engine.contracts.base import Problem
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.host_links import WAITS_FOR_HOST
from treadle_engine.host.link.commands import Command, commands
from treadle_engine.host.link.wire import Hello, Message, Wire

Patience = Literal["link", "outage", "revocation"]
"""A call lasts while its link does, through any outage, or even while the host is revoked."""

_CANCEL_SECONDS = 3
_UNSURE = "What was asked of the host may or may not have been done."


@dataclass
class _Call:
    command: Command
    message: Message
    patience: Patience
    was_sent: bool = False
    reply: asyncio.Future[Message] = field(default_factory=asyncio.Future)


class Calls:
    def __init__(self, host: str, problem: Problem) -> None:
        self._host = host
        self.problem = problem
        """Why there is no link."""
        self._wire: Wire | None = None
        self._is_refusing = False
        self._sender = uuid.uuid4().hex[:12]
        self._numbers = itertools.count(1)
        self._open: dict[str, _Call] = {}
        self._abandoned: set[str] = set()
        self._cancelled: set[str] = set()

    async def call(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        patience: Patience = "outage" if WAITS_FOR_HOST.get() else "link"
        return await self.call_with(patience, name, *args, **kwargs)

    async def call_with(self, patience: Patience, name: str, /, *args: Any, **kwargs: Any) -> Any:
        if self._wire is None and not self._may_wait(patience):
            raise TreadleError(self.problem.code, self.problem.message, host=self._host)
        command, call_id = commands()[name], self._next_id()
        arguments = command.dump_arguments(*args, **kwargs)
        message = {"kind": "call", "id": call_id, "name": name, "arguments": arguments}
        call = self._open[call_id] = _Call(command, message, patience)
        self._send(call)
        try:
            reply = await asyncio.shield(call.reply)
        except asyncio.CancelledError:
            await self._cancel(call_id, call)
            raise
        finally:
            del self._open[call_id]
        if self._wire is not None:
            self._wire.send({"kind": "taken", "id": call_id})
        if "error" in reply:
            raise TreadleError.from_json(reply)
        return command.load("return", reply["value"])

    def hello(self, incarnation: int) -> Hello:
        return Hello(
            incarnation=incarnation,
            sender=self._sender,
            connection=next(self._numbers),
            awaited=list(self._open),
            abandoned=list(self._abandoned),
            cancelled=list(self._cancelled),
        )

    def link(self, wire: Wire, hello: Hello) -> None:
        """The daemon has taken that hello. All that waits is sent, again if need be, in order."""
        self._wire, self._is_refusing = wire, False
        self._abandoned.difference_update(hello.abandoned)
        self._cancelled.difference_update(hello.cancelled)
        for call_id in self._cancelled:
            wire.send({"kind": "cancel", "id": call_id})
        for call_id, call in self._open.items():
            if not call.reply.done() and call_id not in self._cancelled:
                self._send(call)

    def unlink(self, problem: Problem) -> None:
        self._wire = None
        if not self._is_refusing:
            self.problem = problem
        for call_id, call in self._open.items():
            is_over = call_id in self._cancelled or not self._may_wait(call.patience)
            if is_over and not call.reply.done():
                self._refuse(call_id, call)

    def refuse_all(self, problem: Problem) -> None:
        """Until the next link, no command waits."""
        self.problem, self._is_refusing = problem, True
        self.unlink(problem)

    def settle(self, reply: Message) -> None:
        if reply["kind"] == "cancelled":
            self._cancelled.discard(reply["id"])
        if (call := self._open.get(reply["id"])) and not call.reply.done():
            call.reply.set_result(reply)

    def _may_wait(self, patience: Patience) -> bool:
        return patience == "revocation" or (patience == "outage" and not self._is_refusing)

    def _next_id(self) -> str:
        return f"{self._sender}-{next(self._numbers)}"

    def _send(self, call: _Call) -> None:
        if self._wire is not None:
            self._wire.send(call.message)
            call.was_sent = True

    def _refuse(self, call_id: str, call: _Call) -> None:
        sentence = self.problem.message
        if call.was_sent:
            self._abandoned.add(call_id)
            if call.command.is_recorded:
                sentence = f"{sentence} {_UNSURE}"
        call.reply.set_result(TreadleError(self.problem.code, sentence, host=self._host).to_json())

    async def _cancel(self, call_id: str, call: _Call) -> None:
        if not call.was_sent:
            return
        self._cancelled.add(call_id)
        if self._wire is not None:
            self._wire.send({"kind": "cancel", "id": call_id})
            if call.command.is_recorded:
                # As on this machine, the caller goes on once the command has let go.
                await asyncio.wait([call.reply], timeout=_CANCEL_SECONDS)
