"""The table of all operations."""

from treadle_engine.contracts.access import Needs
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.operation import AnyOperation, Operation, ReplyT, RequestT

OPERATIONS: dict[str, AnyOperation] = {}


def find_operation(name: str) -> AnyOperation:
    if name not in OPERATIONS:
        message = f"There is no operation “{name[:80]}”. `treadle capabilities` lists them."
        raise TreadleError(Code.NOT_FOUND, message)
    return OPERATIONS[name]


def declare(
    name: str, request: type[RequestT], reply: type[ReplyT], needs: Needs, summary: str
) -> Operation[RequestT, ReplyT]:
    OPERATIONS[name] = operation = Operation(name, request, reply, needs, summary)
    return operation
