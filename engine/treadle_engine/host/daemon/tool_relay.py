"""Passes the agents' tool calls to a linked engine, and answers them itself while none is."""

import asyncio
import json

from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host_tools import CallWithdrawn, ToolCall, ToolResult
from treadle_engine.host.tools.calls import ToolCalls

_OFFLINE = "Treadle is offline: this machine has no link to it. Go on without it, or try later."
_CUT_OFF = f"{_OFFLINE} The link was lost during this call, which may or may not have been done."


class ToolRelay:
    def __init__(self, agents: ToolCalls) -> None:
        self._agents = agents
        self._due: asyncio.Queue[ToolCall | CallWithdrawn] | None = None
        self._unanswered: set[str] = set()

    async def run(self) -> None:
        while arrived := await self._agents.calls():
            for each in arrived:
                if self._due is not None:
                    self._due.put_nowait(each)
                if isinstance(each, CallWithdrawn):
                    self._unanswered.discard(each.call)
                elif self._due is None:
                    self._refuse(each.id, _OFFLINE)
                else:
                    self._unanswered.add(each.id)

    def set_linked(self, linked: bool) -> None:
        # Each link has its own queue, so a wait that an earlier one left takes nothing.
        self._due = asyncio.Queue() if linked else None
        while self._unanswered:
            self._refuse(self._unanswered.pop(), _CUT_OFF)

    async def calls(self) -> list[ToolCall | CallWithdrawn]:
        if (due := self._due) is None:
            raise TreadleError(Code.HOST_OFFLINE, _OFFLINE)
        return [await due.get(), *(due.get_nowait() for _ in range(due.qsize()))]

    async def answer(self, result: ToolResult) -> None:
        self._unanswered.discard(result.call)
        self._agents.settle(result)

    def _refuse(self, call: str, sentence: str) -> None:
        text = json.dumps(TreadleError(Code.HOST_OFFLINE, sentence).to_json())
        self._agents.settle(ToolResult(call=call, text=text, failed=True))
