"""Implements `contracts.host_tools.HostTools` across a link."""

import asyncio
from contextlib import suppress

from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.host_tools import CallWithdrawn, ToolCall, ToolResult
from treadle_engine.host.link.calls import Calls


class RemoteTools:
    """No tool call outlasts its link: the daemon has told the agent that the engine is offline."""

    def __init__(self, calls: Calls) -> None:
        self._calls = calls
        self._unanswered: set[str] = set()
        self._withdrawn: list[ToolCall | CallWithdrawn] = []
        self._linked = False
        self._closed = False
        self._changed = asyncio.Event()

    async def calls(self) -> list[ToolCall | CallWithdrawn]:
        while not self._closed:
            if self._withdrawn:
                withdrawn, self._withdrawn = self._withdrawn, []
                return withdrawn
            self._changed.clear()
            if arrived := self._linked and await self._next_calls():
                return arrived
            await self._changed.wait()
        return []

    async def answer(self, result: ToolResult) -> None:
        if result.call in self._unanswered:
            self._unanswered.remove(result.call)
            with suppress(TreadleError):
                await self._calls.call_with("link", "tools.answer", result)

    def set_linked(self, linked: bool) -> None:
        self._linked = linked
        self._withdrawn += [CallWithdrawn(call=call) for call in self._unanswered]
        self._unanswered.clear()
        self._changed.set()

    def close(self) -> None:
        self._closed = True
        self._changed.set()

    async def _next_calls(self) -> list[ToolCall | CallWithdrawn]:
        try:
            arrived: list[ToolCall | CallWithdrawn] = await self._calls.call_with(
                "link", "tools.calls"
            )
        except TreadleError:
            return []
        if self._changed.is_set():
            return []
        for each in arrived:
            if isinstance(each, ToolCall):
                self._unanswered.add(each.id)
            else:
                self._unanswered.discard(each.call)
        return arrived
