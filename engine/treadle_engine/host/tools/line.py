"""One carrier's way to the tools. It reports each call itself, so a row shows what took place."""

import asyncio
import json
import uuid
from collections import Counter
from collections.abc import Callable
from typing import Any

from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.events import AgentEvent, TextAdded, ToolStatus, ToolUpdated
from treadle_engine.contracts.host_tools import ToolCall, ToolResult
from treadle_engine.host.tools.calls import ToolCalls
from treadle_engine.host.tools.wording import call_kind, call_title

_WITHDRAWN = TreadleError(Code.CANCELLED, "The turn ended before this call was answered.")


class ToolLine:
    def __init__(
        self, calls: ToolCalls, carrier: str, guide: str, last_batch: Callable[[], int]
    ) -> None:
        self.guide = guide
        self.mcp_server: dict[str, Any] | None = None
        """How an ACP agent is to start the bridge."""
        self.is_connected = False
        self.emit: Callable[[AgentEvent], None] = lambda _event: None
        self._calls = calls
        self._carrier = carrier
        self._last_batch = last_batch
        self._open: dict[str, asyncio.Future[ToolResult]] = {}
        self._served: Counter[str] = Counter()
        self._claimed: Counter[str] = Counter()

    async def call(self, tool: str, arguments: Any) -> ToolResult:
        item, kind, title = (
            uuid.uuid4().hex,
            call_kind(tool, arguments),
            call_title(tool, arguments),
        )
        result: asyncio.Future[ToolResult] = asyncio.get_running_loop().create_future()
        self._open[item] = result
        self._served[tool] += 1
        self.emit(ToolUpdated(item=item, tool=kind, title=title, status="running"))
        call = ToolCall(
            id=item,
            carrier=self._carrier,
            after_batch=self._last_batch(),
            tool=tool,
            arguments={} if arguments is None else arguments,
        )
        self._calls.send(call, self._take_result)
        try:
            return await asyncio.shield(result)
        finally:
            self._withdraw(item)

    def expect(self, tool: str) -> Callable[[], bool]:
        """For a call that the agent has announced. Ask at its end whether it really came here."""
        before = self._served[tool]

        def has_come() -> bool:
            # It may have overtaken its announcement, which travels another way.
            is_unclaimed = self._claimed[tool] < self._served[tool]
            self._claimed[tool] += is_unclaimed
            return is_unclaimed or self._served[tool] > before

        return has_come

    def begin_turn(self) -> None:
        self._claimed = self._served.copy()

    def withdraw_all(self) -> None:
        for item in list(self._open):
            self._withdraw(item)

    def _take_result(self, result: ToolResult) -> None:
        # Any other result may hold another thread's words, which are not this one's to keep.
        if result.failed:
            sentence = json.loads(result.text)["error"]["message"]
            self.emit(TextAdded(item=result.call, channel="output", text=sentence))
        self._end(result, "failed" if result.failed else "completed")

    def _withdraw(self, item: str) -> None:
        if item in self._open:
            self._calls.withdraw(item)
            text = json.dumps(_WITHDRAWN.to_json())
            self._end(ToolResult(call=item, text=text, failed=True), "stopped")

    def _end(self, result: ToolResult, status: ToolStatus) -> None:
        self.emit(ToolUpdated(item=result.call, status=status))
        self._open.pop(result.call).set_result(result)
