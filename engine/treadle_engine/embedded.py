"""The ways to start an engine: on a thread of this process, or in the foreground."""

import asyncio
import concurrent.futures
import signal
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from pathlib import Path

from treadle_engine.client.data_folder import LOCK_FILE
from treadle_engine.contracts import limits
from treadle_engine.contracts.access import USER
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.operation import Connection, Operation, ReplyT, RequestT
from treadle_engine.contracts.operations import FEED_READ
from treadle_engine.contracts.system import FeedPage, ReadFeed
from treadle_engine.engine import Engine
from treadle_engine.store.backups import restore_backup
from treadle_engine.store.clock import Clock
from treadle_engine.store.ownership import owning


async def start_engine(home: Path) -> Connection:
    """Start an engine on its own thread. It also serves the API.

    Refuses with `engine_running` when another owns the folder, or `store_damaged`, `store_newer`
    or `store_failed`.
    """
    connection = _EngineThread(home)
    await connection.start()
    return connection


def serve(
    home: Path, *, exit_when_idle: bool = False, on_ready: Callable[[str], None] | None = None
) -> None:
    """Run an engine until SIGINT, SIGTERM or `engine.shutdown`. `on_ready` gets the API's URL."""

    async def run() -> None:
        async with Engine.running(home) as engine:
            stop = engine.work.shutdown_requested
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                asyncio.get_running_loop().add_signal_handler(number, stop.set)
            url = await engine.open_api()
            if on_ready:
                on_ready(url)
            if exit_when_idle:
                engine.work.tasks.spawn(engine.stop_when_idle())
            await stop.wait()

    asyncio.run(run())


def restore(home: Path, backup: Path) -> Path | None:
    """Replace the store with a backup, while no engine runs. Returns where the old one was put."""
    with owning(home / LOCK_FILE):
        return restore_backup(home, backup, Clock().now())


class _EngineThread:
    """A `Connection` to an engine that runs on its own event loop in this process."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._started: concurrent.futures.Future[tuple[Engine, asyncio.AbstractEventLoop]]
        self._started = concurrent.futures.Future()
        self._ended: concurrent.futures.Future[None] = concurrent.futures.Future()
        self._thread = threading.Thread(target=self._main, name="treadle-engine", daemon=True)
        # Running futures cannot be cancelled by a caller that stops waiting for them.
        self._started.set_running_or_notify_cancel()
        self._ended.set_running_or_notify_cancel()
        self._open = threading.Lock()
        self._takes_calls = True

    async def start(self) -> None:
        self._thread.start()
        try:
            await asyncio.wrap_future(self._started)
        except asyncio.CancelledError:
            self._started.add_done_callback(lambda _: self._ask_to_stop())
            raise

    async def call(self, operation: Operation[RequestT, ReplyT], request: RequestT) -> ReplyT:
        engine, loop = self._started.result()
        with self._open:
            if not self._takes_calls:
                raise TreadleError(Code.ENGINE_UNAVAILABLE, "The engine has stopped.")
            reply = asyncio.run_coroutine_threadsafe(engine.call(USER, operation, request), loop)
        return await asyncio.wrap_future(reply)

    async def feed(self, cursor: int) -> AsyncIterator[FeedPage]:
        while True:
            request = ReadFeed(cursor=cursor, timeout=limits.WAIT_SECONDS)
            page = await self.call(FEED_READ, request)
            cursor = page.cursor
            if page.items:
                yield page

    async def close(self) -> None:
        self._ask_to_stop()
        await asyncio.wrap_future(self._ended)
        self._thread.join()

    def _ask_to_stop(self) -> None:
        with self._open, suppress(TreadleError):
            engine, loop = self._started.result()
            if self._takes_calls:
                loop.call_soon_threadsafe(engine.work.shutdown_requested.set)

    def _main(self) -> None:
        try:
            asyncio.run(self._run())
        except BaseException as error:
            if self._started.done():
                raise
            self._started.set_exception(error)
        finally:
            self._ended.set_result(None)

    async def _run(self) -> None:
        async with Engine.running(self._home) as engine:
            await engine.open_api(clients_expected=False)
            self._started.set_result((engine, asyncio.get_running_loop()))
            try:
                await engine.work.shutdown_requested.wait()
            finally:
                # Each call that got in before this is answered while the engine winds down.
                with self._open:
                    self._takes_calls = False
