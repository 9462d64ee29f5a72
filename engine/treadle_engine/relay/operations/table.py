"""The table that ties this room's operations to their handlers."""

from collections.abc import Awaitable, Callable
from typing import Any

from treadle_engine.contracts.operation import AnyOperation, Operation, ReplyT, RequestT
from treadle_engine.relay.service import Relay
from treadle_engine.work.operations.call import Call

RelayHandler = Callable[[Relay, Call, RequestT], Awaitable[ReplyT]]

TABLE: dict[AnyOperation, RelayHandler[Any, Any]] = {}


def handles(
    operation: Operation[RequestT, ReplyT],
) -> Callable[[RelayHandler[RequestT, ReplyT]], RelayHandler[RequestT, ReplyT]]:
    def register(handler: RelayHandler[RequestT, ReplyT]) -> RelayHandler[RequestT, ReplyT]:
        TABLE[operation] = handler
        return handler

    return register
