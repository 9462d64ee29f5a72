"""JSON-RPC by the `acp` library's `Connection`.

The library's typed client is left out: that drops the updates and fields that it does not know,
such as Gemini's models.
"""

from collections.abc import Awaitable, Callable
from typing import Any

from acp import RequestError
from acp.connection import Connection

from treadle_engine.host.agents.wire import Json, OnNotification, RpcError, Wire

OnRequest = Callable[[str, Any], Awaitable[Json]]

_CANCEL_REQUEST = "$/cancel_request"


class Rpc:
    def __init__(self, wire: Wire, on_request: OnRequest, on_notification: OnNotification) -> None:
        self._wire = wire
        self._connection = Connection(
            lambda method, params, _is_notification: on_request(method, params),
            _Transport(wire, on_notification),
            listening=False,
        )

    async def listen(self) -> None:
        await self._connection.main_loop()

    async def close(self) -> None:
        await self._connection.close()

    async def call(self, method: str, params: Json) -> Json:
        try:
            reply = await self._connection.send_request(method, params)
        except RequestError as error:
            raise RpcError(error.code, str(error), error.data) from error
        return reply if isinstance(reply, dict) else {}

    def notify(self, method: str, params: Json) -> None:
        """Written at once, so that it precedes any reply that follows."""
        self._wire.write({"jsonrpc": "2.0", "method": method, "params": params})


class _Transport:
    """Passes notifications on itself. The library would start a task and a trace for each chunk."""

    def __init__(self, wire: Wire, on_notification: OnNotification) -> None:
        self._wire = wire
        self._on_notification = on_notification

    async def send(self, message: Json) -> None:
        self._wire.write(message)

    async def receive(self) -> Json | None:
        while (message := await self._wire.receive()) is not None:
            if "id" in message or message["method"] == _CANCEL_REQUEST:
                break
            self._on_notification(message["method"], message.get("params"))
        return message

    async def close(self) -> None:
        """The carrier owns the pipes, and closes them with the process."""
