"""Tool calls on their way up, and the agents that wait for the results."""

import asyncio
import json
import uuid
from collections.abc import Callable
from typing import Any

from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host_tools import CallWithdrawn, ToolCall, ToolResult

_WITHDRAWN = TreadleError(Code.CANCELLED, "The turn ended before this call was answered.")


class ToolCalls:
    """Implements `contracts.host_tools.HostTools`."""

    def __init__(self) -> None:
        self._due: list[ToolCall | CallWithdrawn] = []
        self._results: dict[str, asyncio.Future[ToolResult]] = {}
        self._changed = asyncio.Event()
        self._closed = False

    async def calls(self) -> list[ToolCall | CallWithdrawn]:
        while not self._due and not self._closed:
            self._changed.clear()
            await self._changed.wait()
        due, self._due = self._due, []
        return due

    async def answer(self, result: ToolResult) -> None:
        if waiting := self._results.pop(result.call, None):
            waiting.set_result(result)

    def send(self, call: ToolCall) -> asyncio.Future[ToolResult]:
        self._results[call.id] = asyncio.get_running_loop().create_future()
        self._put(call)
        return self._results[call.id]

    def withdraw(self, call: str) -> None:
        if waiting := self._results.pop(call, None):
            text = json.dumps(_WITHDRAWN.to_json())
            waiting.set_result(ToolResult(call=call, text=text, failed=True))
            self._put(CallWithdrawn(call=call))

    def close(self) -> None:
        self._closed = True
        self._changed.set()

    def _put(self, message: ToolCall | CallWithdrawn) -> None:
        self._due.append(message)
        self._changed.set()


class ToolLine:
    """One carrier's way to the tools."""

    def __init__(
        self, calls: ToolCalls, carrier: str, guide: str, last_batch: Callable[[], int]
    ) -> None:
        self.guide = guide
        self._calls = calls
        self._carrier = carrier
        self._last_batch = last_batch
        self._open: set[str] = set()

    async def call(self, tool: str, arguments: Any) -> ToolResult:
        call = ToolCall(
            id=uuid.uuid4().hex,
            carrier=self._carrier,
            after_batch=self._last_batch(),
            tool=tool,
            arguments={} if arguments is None else arguments,
        )
        self._open.add(call.id)
        try:
            return await asyncio.shield(self._calls.send(call))
        finally:
            self._open.discard(call.id)
            self._calls.withdraw(call.id)

    def withdraw_all(self) -> None:
        for call in self._open:
            self._calls.withdraw(call)
