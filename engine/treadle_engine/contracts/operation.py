"""Client to engine: how an operation is declared, and the two ends that carry a call."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from treadle_engine.contracts.access import Actor, Needs
from treadle_engine.contracts.base import Model, Request
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.system import FeedPage

RequestT = TypeVar("RequestT", bound=Request)
ReplyT = TypeVar("ReplyT", bound=Model)

_MISTAKES_NAMED = 5


@dataclass(frozen=True, eq=False)
class Operation(Generic[RequestT, ReplyT]):
    """The in-process call, `POST /v1/NAME`, OpenAPI and `treadle call` all come from this."""

    name: str
    request: type[RequestT]
    reply: type[ReplyT]
    needs: Needs
    summary: str

    def parse(self, body: bytes | str) -> RequestT:
        """Read a request from JSON, or refuse with the fields that are wrong."""
        try:
            return self.request.model_validate_json(body)
        except ValidationError as error:
            mistakes = [
                f"{'.'.join(map(str, mistake['loc']))[:80] or 'body'}: {self._explain(mistake)}"
                for mistake in error.errors()[:_MISTAKES_NAMED]
            ]
            message = f"The request to {self.name} is not valid. {'; '.join(mistakes)}."
            raise TreadleError(Code.INVALID, message) from None

    def _explain(self, mistake: ErrorDetails) -> str:
        """Pydantic would show a regular expression."""
        if mistake["type"] != "string_pattern_mismatch":
            return mistake["msg"]
        field = self.request.model_fields.get(str(mistake["loc"][0]))
        wanted = f". {field.description.rstrip('.')}" if field and field.description else ""
        return f"It is empty, or holds a character that is not allowed{wanted}"


AnyOperation = Operation[Any, Any]


def may_wait(request: Request) -> bool:
    """Such a call is cut short when its caller leaves. To a model, the tools say `wait`."""
    fields = vars(request)
    return bool(fields.get("timeout") or fields.get("wait"))


class Service(Protocol):
    """The engine, as a transport sees it. Use it on the engine's own event loop."""

    async def call(
        self, actor: Actor, operation: Operation[RequestT, ReplyT], request: RequestT
    ) -> ReplyT:
        """Raises `TreadleError` and nothing else."""


class Served(Service, Protocol):
    """The engine, as its API sees it."""

    def actor_of(self, token: str) -> Actor | None:
        """The client or agent that holds a token. `call` judges whether it is still good."""


class Connection(Protocol):
    """The engine, as a client sees it: in process or over the API, from any one event loop."""

    async def call(self, operation: Operation[RequestT, ReplyT], request: RequestT) -> ReplyT:
        """Raises `TreadleError` and nothing else."""

    def feed(self, cursor: int) -> AsyncIterator[FeedPage]:
        """Pages of what was committed after `cursor`. Raises `engine_unavailable` at the end."""

    async def close(self) -> None:
        """Detach. An engine that this connection started is stopped."""
