"""Tool calls on their way up, and the agents that wait for the results."""

import asyncio
from collections.abc import Callable

from treadle_engine.contracts.host_tools import CallWithdrawn, ToolCall, ToolResult


class ToolCalls:
    """Implements `contracts.host_tools.HostTools`."""

    def __init__(self) -> None:
        self._due: list[ToolCall | CallWithdrawn] = []
        self._waiting: dict[str, Callable[[ToolResult], None]] = {}
        self._changed = asyncio.Event()
        self._closed = False

    async def calls(self) -> list[ToolCall | CallWithdrawn]:
        while not self._due and not self._closed:
            self._changed.clear()
            await self._changed.wait()
        due, self._due = self._due, []
        return due

    async def answer(self, result: ToolResult) -> None:
        self.settle(result)

    def settle(self, result: ToolResult) -> None:
        if take_result := self._waiting.pop(result.call, None):
            take_result(result)

    def send(self, call: ToolCall, take_result: Callable[[ToolResult], None]) -> None:
        self._waiting[call.id] = take_result
        self._put(call)

    def withdraw(self, call: str) -> None:
        if self._waiting.pop(call, None):
            self._put(CallWithdrawn(call=call))

    def close(self) -> None:
        self._closed = True
        self._changed.set()

    def _put(self, message: ToolCall | CallWithdrawn) -> None:
        self._due.append(message)
        self._changed.set()
