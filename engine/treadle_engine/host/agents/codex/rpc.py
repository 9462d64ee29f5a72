"""JSON-RPC as Codex speaks it: without the `jsonrpc` member."""

import asyncio
import itertools
from collections.abc import Callable
from typing import Any

from treadle_engine.host.agents.wire import Json, OnNotification, RpcError, Wire

OnRequest = Callable[[object, str, Any], None]

_METHOD_NOT_FOUND = -32601


class Rpc:
    def __init__(self, wire: Wire, on_request: OnRequest, on_notification: OnNotification) -> None:
        self._wire = wire
        self._on_request = on_request
        self._on_notification = on_notification
        self._ids = itertools.count(1)
        self._replies: dict[object, asyncio.Future[Json]] = {}

    async def listen(self) -> None:
        while (message := await self._wire.receive()) is not None:
            if "id" not in message:
                self._on_notification(message["method"], message.get("params") or {})
            elif "method" in message:
                self._on_request(message["id"], message["method"], message.get("params") or {})
            elif (reply := self._replies.get(message["id"])) and not reply.done():
                reply.set_result(message)
        for reply in self._replies.values():
            if not reply.done():
                reply.set_exception(ConnectionError())

    async def call(self, method: str, params: Json) -> Json:
        if self._wire.closed.is_set():
            raise ConnectionError
        request_id = next(self._ids)
        self._replies[request_id] = asyncio.get_running_loop().create_future()
        self._wire.write({"id": request_id, "method": method, "params": params})
        try:
            reply = await self._replies[request_id]
        finally:
            del self._replies[request_id]
        if "result" not in reply:
            error = reply["error"]
            raise RpcError(error.get("code"), error.get("message", ""), error.get("data"))
        result: Json = reply["result"]
        return result

    def notify(self, method: str) -> None:
        self._wire.write({"method": method})

    def reply(self, request_id: object, result: Json) -> None:
        self._wire.write({"id": request_id, "result": result})

    def refuse(self, request_id: object, method: str) -> None:
        error = {"code": _METHOD_NOT_FOUND, "message": f"Treadle cannot answer {method}."}
        self._wire.write({"id": request_id, "error": error})


def is_open_elsewhere(error: RpcError) -> bool:
    """Every refusal has the same code, so only its words tell."""
    return "active writer" in error.message
