"""One call of an operation, and the table that ties operations to their handlers."""

from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from typing import Any, TypeVar, cast

import sqlalchemy as sql

from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.base import Done, Model, Mutation, Request
from treadle_engine.contracts.operation import AnyOperation, Operation, ReplyT, RequestT
from treadle_engine.store.idempotency import KeyedRequest
from treadle_engine.store.transaction import Condition, Transaction
from treadle_engine.threads import access
from treadle_engine.work.clients import guard
from treadle_engine.work.clients.reserved import within_authority
from treadle_engine.work.workshop import Workshop

ModelT = TypeVar("ModelT", bound=Model)


class Call:
    def __init__(
        self, work: Workshop, actor: Actor, operation: AnyOperation, request: Request
    ) -> None:
        self.work = work
        self.db = work.store.db
        self.actor = actor
        self._operation = operation
        self._committed = False
        self._keyed = None
        if isinstance(request, Mutation) and request.key:
            self._keyed = KeyedRequest.of(actor, operation.name, request.key, request)
        self.request = request
        """Once checked, a client's request names things by their whole ids."""

    def check_access(self) -> None:
        """Refuse a caller that may not make this call now. What it has committed stands."""
        if not self._committed:
            now = self.work.store.clock.now()
            self.request = guard.admit(self.db, now, self.actor, self._operation, self.request)

    def may_read(self, thread: sql.ColumnElement[Any]) -> Condition:
        """Holds for the threads that the caller may read."""
        return access.may_read(self.actor.id, thread)

    def first_reply(self) -> Model | None:
        """The reply that this same request has had before."""
        stored = self._keyed.first_reply(self.db) if self._keyed else None
        if stored is None:
            return None
        first: Model = self._operation.reply.model_validate_json(stored)
        if fence := _FENCES.get(self._operation):
            fence(self, self.request, first)
        return first

    def commit(self, change: Callable[[Transaction], ModelT]) -> ModelT:
        """Make the call's one change. Its key is used up with it, and not by a refusal."""
        with self.work.store.transaction() as tx:
            self._committed = False
            self.check_access()
            # A twin may have committed while this call was waiting on the host.
            if (first := self.first_reply()) is not None:
                return cast(ModelT, first)
            with nullcontext() if self.actor.kind == "user" else within_authority(tx):
                reply = change(tx)
            if self._keyed:
                self._keyed.remember(tx, reply)
            self._committed = True
            return reply

    def amend(self, reply: ModelT) -> ModelT:
        """For a call that went on after its commit: a retry gets this reply instead."""
        if self._keyed:
            with self.work.store.transaction() as tx:
                self._keyed.amend(tx, reply)
        return reply

    def done(self) -> Done:
        """For a call that changed nothing in the store. It writes only to use up a key."""
        return self.commit(lambda tx: Done()) if self._keyed else Done()


Handler = Callable[[Call, RequestT], Awaitable[ReplyT]]
HandlerTable = dict[AnyOperation, Handler[Any, Any]]
RetryFence = Callable[[Call, RequestT, ReplyT], None]

_FENCES: dict[AnyOperation, RetryFence[Any, Any]] = {}


def fences_retry(
    operation: Operation[RequestT, ReplyT],
) -> Callable[[RetryFence[RequestT, ReplyT]], RetryFence[RequestT, ReplyT]]:
    """For a reply that says "go ahead". The check refuses a retry once that no longer holds.

    It belongs in the module of the operation's handler, since it loads with that.
    """

    def register(fence: RetryFence[RequestT, ReplyT]) -> RetryFence[RequestT, ReplyT]:
        _FENCES[operation] = fence
        return fence

    return register


class Handlers:
    def __init__(self) -> None:
        self.table: HandlerTable = {}

    def __call__(
        self, operation: Operation[RequestT, ReplyT]
    ) -> Callable[[Handler[RequestT, ReplyT]], Handler[RequestT, ReplyT]]:
        def register(handler: Handler[RequestT, ReplyT]) -> Handler[RequestT, ReplyT]:
            self.table[operation] = handler
            return handler

        return register
