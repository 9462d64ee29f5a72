"""Implements `contracts.host_links.RemoteHost`, which says what each method does."""

import asyncio
import base64
import hashlib
import logging
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Mapping
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from treadle_engine.contracts import limits
from treadle_engine.contracts.base import Problem
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host import EventBatch, Shelve
from treadle_engine.contracts.host_links import Caller, Greeting, Pipe
from treadle_engine.contracts.hosts import SshWay
from treadle_engine.host.link.calls import Calls
from treadle_engine.host.link.commands import commands
from treadle_engine.host.link.handshake import await_greeting, introduce
from treadle_engine.host.link.remote_tools import RemoteTools
from treadle_engine.host.link.wire import Message, Wire

log = logging.getLogger(__name__)

OpenPipe = Callable[[SshWay, list[str]], Awaitable[Pipe]]

_UPLOAD_CHUNK_BYTES = 256 * 1024
_RETRY_SECONDS = 5
_NOT_YET = Problem(code=Code.HOST_OFFLINE, message="The host is not connected yet.")
_REPLACED = Problem(code=Code.HOST_OFFLINE, message="The host is being connected again.")
_CLOSED = Problem(code=Code.HOST_OFFLINE, message="Treadle has let go of the host.")


class _Forwarding:
    """Has a method for each command of the contract, and an attribute for each of its parts."""

    def __init__(self, calls: Calls, prefix: str = "") -> None:
        self._calls = calls
        self._prefix = prefix

    def __getattr__(self, attribute: str) -> Any:
        name = self._prefix + attribute
        if name in commands():
            return partial(self._calls.call, name)
        if any(each.startswith(f"{name}.") for each in commands()):
            return _Forwarding(self._calls, f"{name}.")
        raise AttributeError(f"A host has no command {name}")


class HostProxy(_Forwarding):
    def __init__(self, name: str, open_pipe: OpenPipe, caller: Caller) -> None:
        super().__init__(Calls(name, _NOT_YET))
        self.tools = RemoteTools(self._calls)
        self._open_pipe = open_pipe
        self._caller = caller
        self._connecting = asyncio.Lock()
        self._wire: Wire | None = None
        self._link: asyncio.Task[None] | None = None
        self._closing: asyncio.Task[None]
        self._endings = 0
        self._given: dict[str, int] = {}
        self._background: set[asyncio.Task[Any]] = set()
        self._closed = False

    async def start(self) -> None:
        """The daemon ends its own leftovers."""

    async def keep_awake(self, wanted: bool) -> None:
        """The daemon sees to that itself, since its turns outlast the link."""

    async def connect(
        self, way: SshWay, identity: str | None, others: Mapping[str, str] = {}
    ) -> Greeting:
        async with self._connecting:
            await self._hang_up(_REPLACED)
            try:
                return await self._connect(way, identity, others)
            except TreadleError as error:
                self._calls.unlink(Problem(code=error.code, message=error.message))
                raise

    async def try_way(self, way: SshWay, identity: str | None, others: Mapping[str, str]) -> None:
        async with self._greeted(way, identity, others) as (pipe, _):
            await pipe.close()

    async def lost(self) -> Problem:
        if self._link is not None:
            await asyncio.wait([self._link])
        return self._calls.problem

    async def revoke(self, problem: Problem) -> None:
        self._endings += 1
        self._calls.refuse_all(problem)
        self.tools.set_linked(False)
        if self._wire is not None and self._link is not None:
            self._wire.send({"kind": "leave"})
            await asyncio.wait([self._link], timeout=limits.STOP_SECONDS)
        await self._hang_up(problem)

    async def close(self) -> None:
        self._closed = True
        self._endings += 1
        self._calls.refuse_all(_CLOSED)
        self.tools.close()
        await self._hang_up(_CLOSED)
        for task in self._background:
            task.cancel()
        await asyncio.gather(*self._background, return_exceptions=True)

    async def receive(self) -> list[EventBatch]:
        if self._closed:
            return []
        asking = self._spawn(self._next_events())
        try:
            await asyncio.wait([asking])
        finally:
            asking.cancel()
        batches: list[EventBatch] = [] if asking.cancelled() else asking.result()
        self._given = {batch.carrier: batch.number for batch in batches}
        return batches

    async def drained(self) -> None:
        await self._calls.call_with("link", "drained")

    async def shelve(self, request: Shelve) -> str:
        name = uuid.uuid4().hex
        try:
            sha256 = await self._upload(Path(request.content), name)
            uploaded = request.model_copy(update={"content": name})
            path: str = await self._calls.call("shelve_upload", uploaded, sha256)
        except OSError as error:
            message = f"“{request.name}” could not be copied for the agent: {error}"
            raise TreadleError(Code.ATTACHMENT_UNAVAILABLE, message) from error
        finally:
            self._spawn(self._drop_upload(name))
        return path

    async def _connect(
        self, way: SshWay, identity: str | None, others: Mapping[str, str]
    ) -> Greeting:
        endings = self._endings
        async with self._greeted(way, identity, others) as (pipe, greeting):
            hello = self._calls.hello(self._caller.incarnation)
            await introduce(pipe, hello)
            if self._closed or endings != self._endings:
                raise TreadleError(self._calls.problem.code, self._calls.problem.message)
        self._wire = Wire(pipe)
        self._calls.link(self._wire, hello)
        self.tools.set_linked(True)
        self._link = asyncio.create_task(self._carry(self._wire))
        self._link.add_done_callback(lambda _: self._spawn_closing(pipe))
        return greeting

    @asynccontextmanager
    async def _greeted(
        self, way: SshWay, identity: str | None, others: Mapping[str, str]
    ) -> AsyncIterator[tuple[Pipe, Greeting]]:
        """The block shares the greeting's time limit, and the pipe is closed if it fails."""
        pipe = None
        try:
            async with asyncio.timeout(limits.LINK_GREETING_SECONDS):
                pipe = await self._open_pipe(way, ["daemon", "link", self._caller.node])
                yield pipe, await await_greeting(pipe, way.ssh, identity, others)
        except BaseException as error:
            if pipe is not None:
                await pipe.close()
            if isinstance(error, TimeoutError):
                message = f"{way.ssh} did not answer within {limits.LINK_GREETING_SECONDS} seconds."
                raise TreadleError(Code.HOST_OFFLINE, message) from None
            raise

    async def _carry(self, wire: Wire) -> None:
        cause = await wire.run(self._take)
        self._unlink(Problem(code=Code.HOST_OFFLINE, message=cause.message))

    def _take(self, message: Message) -> None:
        if message["kind"] == "end":
            raise TreadleError.from_json(message)
        self._calls.settle(message)

    def _unlink(self, problem: Problem) -> None:
        self._wire = None
        self._calls.unlink(problem)
        self.tools.set_linked(False)

    def _spawn_closing(self, pipe: Pipe) -> None:
        self._closing = asyncio.create_task(pipe.close())

    async def _hang_up(self, problem: Problem) -> None:
        if self._link is None:
            return
        if self._link.cancel():
            self._unlink(problem)
        await asyncio.wait([self._link])
        await asyncio.shield(self._closing)

    async def _next_events(self) -> list[EventBatch]:
        while True:
            try:
                batches: list[EventBatch] = await self._calls.call_with(
                    "revocation", "events", self._given
                )
            except TreadleError as error:
                log.warning("A host could not give its events: %s", error.message)
                await asyncio.sleep(_RETRY_SECONDS)
            else:
                return batches

    async def _upload(self, file: Path, name: str) -> str:
        digest = hashlib.sha256()
        with await asyncio.to_thread(file.open, "rb") as source:
            while True:
                offset = source.tell()
                chunk = await asyncio.to_thread(source.read, _UPLOAD_CHUNK_BYTES)
                digest.update(chunk)
                await self._calls.call("upload", name, offset, base64.b64encode(chunk).decode())
                if len(chunk) < _UPLOAD_CHUNK_BYTES:
                    return digest.hexdigest()

    async def _drop_upload(self, name: str) -> None:
        with suppress(TreadleError):
            await self._calls.call_with("outage", "drop_upload", name)

    def _spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = asyncio.create_task(work)
        self._background.add(task)
        task.add_done_callback(self._background.discard)
        return task
