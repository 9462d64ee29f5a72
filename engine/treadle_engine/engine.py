"""Builds the parts, starts and stops the workers, and takes calls."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, nullcontext
from itertools import chain
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Any, cast

from treadle_engine.api.server import ApiServer
from treadle_engine.client.data_folder import LOCK_FILE, LOG_FILE
from treadle_engine.contracts import limits
from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.base import Model, Mutation
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.operation import AnyOperation, Operation, ReplyT, RequestT, may_wait
from treadle_engine.host.local import LocalHost
from treadle_engine.host.ssh.links import SshLinks
from treadle_engine.relay.operations import relay_handlers
from treadle_engine.relay.service import Relay
from treadle_engine.store.clock import Clock
from treadle_engine.store.ownership import owning
from treadle_engine.store.store import Store
from treadle_engine.store.tables import RUNS
from treadle_engine.store.upkeep import Upkeep
from treadle_engine.threads import runs
from treadle_engine.work.clients.reserved import without_other_threads
from treadle_engine.work.operations import handlers_by_area
from treadle_engine.work.operations.call import Call, Handler, HandlerTable
from treadle_engine.work.workshop import Workshop

log = logging.getLogger(__name__)

_LOG_BYTES = 2 * 1024 * 1024


class Engine:
    """Use it on the event loop that started it."""

    def __init__(self, relay: Relay, closing: AsyncExitStack) -> None:
        self.relay = relay
        self.work = work = relay.work
        self.handlers: HandlerTable = {}
        """Those that have been looked up."""
        self._closing = closing
        self._stopped = False
        self._calls = 0
        self._last_busy = work.store.clock.awake()

    @classmethod
    @asynccontextmanager
    async def running(cls, home: Path, *, clock: Clock | None = None) -> AsyncIterator["Engine"]:
        async with AsyncExitStack() as closing:
            closing.enter_context(owning(home / LOCK_FILE))
            closing.enter_context(_logging_to(home / LOG_FILE))
            store = Store(home, clock or Clock())
            closing.callback(store.close)
            upkeep = Upkeep(store)
            closing.push_async_callback(upkeep.close)
            host = LocalHost(home / "host", data_folder=home)
            work = Workshop(store, host, SshLinks(host.parts))
            relay = Relay(work)
            closing.push_async_callback(work.stop)
            await work.start()
            work.tasks.spawn(upkeep.run())
            engine = cls(relay, closing)
            relay.start(engine)
            try:
                yield engine
            finally:
                engine._stopped = True

    async def open_api(self, *, clients_expected: bool = True) -> str:
        """Serve the API until the engine stops, and return its URL."""
        server = ApiServer(self, self.work.store.home)
        self._closing.push_async_callback(server.stop)
        self.work.url = await server.start(clients_expected=clients_expected)
        return self.work.url

    def actor_of(self, token: str) -> Actor | None:
        return None if self._stopped else self.work.clients.actor_of(token)

    def handler_of(self, operation: AnyOperation) -> Handler[Any, Model]:
        if operation not in self.handlers:
            tables = chain(handlers_by_area(), relay_handlers(self.relay))
            self.handlers[operation] = next(each[operation] for each in tables if operation in each)
        return self.handlers[operation]

    async def call(
        self, actor: Actor, operation: Operation[RequestT, ReplyT], request: RequestT
    ) -> ReplyT:
        if self._stopped:
            raise TreadleError(Code.ENGINE_UNAVAILABLE, "The engine has stopped.")
        task = self.work.tasks.spawn(self._handle(actor, operation, request))
        self._calls += 1
        try:
            await asyncio.wait([task])
        finally:
            self._calls -= 1
            self._last_busy = self.work.store.clock.awake()
            # A change goes through even when its caller has left, but not one that waits for work.
            if not isinstance(request, Mutation) or may_wait(request):
                task.cancel()
        if task.cancelled():
            raise TreadleError(Code.ENGINE_UNAVAILABLE, "The engine has stopped.")
        return task.result()

    async def stop_when_idle(self) -> None:
        """Ask for shutdown once there has been no client and no run at work for the limit."""
        store = self.work.store
        while store.clock.awake() - self._last_busy < limits.ENGINE_IDLE_SECONDS:
            await asyncio.sleep(limits.ENGINE_IDLE_SECONDS / 20)
            if (
                self._calls
                or store.db.count(RUNS, runs.IS_STARTED)
                or self.work.nodes.has_errands()
            ):
                self._last_busy = store.clock.awake()
        self.work.shutdown_requested.set()

    async def _handle(
        self, actor: Actor, operation: Operation[RequestT, ReplyT], request: RequestT
    ) -> ReplyT:
        try:
            call = Call(self.work, actor, operation, request)
            call.check_access()
            # The fence that a retry has to pass loads with the handler.
            self.handler_of(operation)
            first = call.first_reply()
            return cast(ReplyT, await self._perform(call, operation) if first is None else first)
        except TreadleError:
            raise
        except UnicodeEncodeError:
            raise TreadleError(Code.INVALID, "The text is not valid Unicode.") from None
        except Exception as error:
            log.exception("%s failed", operation.name)
            where = self.work.store.home / LOG_FILE
            message = f"Treadle could not do that: {type(error).__name__}. {where} has the details."
            raise TreadleError(Code.INTERNAL, message) from error

    async def _perform(self, call: Call, operation: AnyOperation) -> Model:
        handler = self.handler_of(operation)
        request = call.request
        if call.actor.kind == "user":
            return await handler(call, request)
        # Only a wait is cut short. A change that is under way meets the check in its own commit.
        watched = self.work.clients.while_allowed(call.actor, call.check_access)
        async with watched if may_wait(request) else nullcontext():
            reply = await handler(call, request)
        call.check_access()
        # Relay itself decides which other threads an agent may hear of.
        return reply if call.actor.kind == "agent" else without_other_threads(reply)


@contextmanager
def _logging_to(path: Path) -> Iterator[None]:
    handler = RotatingFileHandler(path, maxBytes=_LOG_BYTES, backupCount=1, delay=True)
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logger = logging.getLogger("treadle_engine")
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        handler.close()
