"""The window's one way to the engine: calls, the feed, and the tasks that wait on them."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal

from treadle.ui.failures import explain, is_engine_lost, is_for_want_of_host, is_out_of_reach
from treadle_engine.contracts import limits, operations
from treadle_engine.contracts.base import ItemT, Page, PageRequest, Request
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.operation import Connection, Operation, ReplyT, RequestT
from treadle_engine.contracts.system import FeedEntry, ReadFeed, Settings

log = logging.getLogger(__name__)

PageRequestT = TypeVar("PageRequestT", bound=PageRequest)


class EngineLink(QObject):
    changed = Signal(str, str)
    """A feed entry's topic and id, for every topic but `narrative`."""
    narratives_changed = Signal(object)
    """A set of threads. Each streaming agent changes one all the time, and few need to hear it."""
    failed = Signal(str)
    """A sentence for the user, from a spawned task that did not handle its own failure."""
    missed_host = Signal(str, str)
    """Follows `failed` with the same sentence, and the name, if known, of a host out of reach."""
    lost = Signal()
    resumed = Signal()
    settings_changed = Signal()

    def __init__(self, connection: Connection, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._connection = connection
        self.is_lost = False
        """From `lost` until `resumed`."""
        self._cursor = 0
        self._tasks: dict[int, set[asyncio.Task[Any]]] = {}
        self.settings = Settings()
        self._settings_reader = Refresher(self, self, self._read_settings)

    async def start(self) -> None:
        """Follow the feed from now. Whatever is read after this misses no change."""
        self._cursor = (await self.call(operations.FEED_READ, ReadFeed())).cursor
        await self._read_settings()
        self.spawn(self._follow(), self)

    async def resume(self, connection: Connection) -> None:
        """After `lost`, go on through another connection from where the feed stopped."""
        lost, self._connection = self._connection, connection
        self.is_lost = False
        self.spawn(self._follow(), self)
        self._settings_reader.request()
        self.resumed.emit()
        await lost.close()

    async def close(self) -> None:
        tasks = [task for owned in self._tasks.values() for task in owned]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._connection.close()

    async def call(self, operation: Operation[RequestT, ReplyT], request: RequestT) -> ReplyT:
        return await self._connection.call(operation, request)

    async def read_all(
        self, operation: Operation[PageRequestT, Page[ItemT]], request: PageRequestT
    ) -> list[ItemT]:
        """The items of every page of a list."""
        items: list[ItemT] = []
        cursor = None
        while True:
            paging = {"limit": limits.PAGE_ITEMS, "cursor": cursor}
            page = await self.call(operation, request.model_copy(update=paging))
            items += page.items
            if (cursor := page.next_cursor) is None:
                return items

    def spawn(self, coroutine: Coroutine[Any, Any, Any], owner: QObject) -> asyncio.Task[Any]:
        """Run a task for no longer than its owner lives. Its failure becomes `failed`."""
        key = id(owner)
        if key not in self._tasks:
            self._tasks[key] = set()
            owner.destroyed.connect(partial(_cancel_owned, self._tasks, key))
        owned = self._tasks[key]
        task = asyncio.get_running_loop().create_task(coroutine)
        owned.add(task)
        task.add_done_callback(owned.discard)
        task.add_done_callback(self._report)
        return task

    def complain(self, error: BaseException, message: str = "") -> None:
        """Tell the user of a failure, by default in its own words."""
        message = message or explain(error)
        self.failed.emit(message)
        if isinstance(error, TreadleError) and is_for_want_of_host(error):
            self.missed_host.emit(message, error.host)

    def _report(self, task: asyncio.Task[Any]) -> None:
        if not task.cancelled() and (error := task.exception()):
            self.complain(error)

    async def _read_settings(self) -> None:
        self.settings = await self.call(operations.SETTINGS_SHOW, Request())
        self.settings_changed.emit()

    async def _follow(self) -> None:
        try:
            async for page in self._connection.feed(self._cursor):
                self._cursor = page.cursor
                self._announce(page.items)
        except TreadleError as error:
            log.info("The feed ended: %s", error.message)
        self.is_lost = True
        self.lost.emit()

    def _announce(self, entries: list[FeedEntry]) -> None:
        if threads := {entry.id for entry in entries if entry.topic == "narrative"}:
            self.narratives_changed.emit(threads)
        for entry in entries:
            if entry.topic == "settings":
                self._settings_reader.request()
            if entry.topic != "narrative":
                self.changed.emit(entry.topic, entry.id)


class Refresher:
    """Runs a read one at a time, and once more if it was asked for meanwhile."""

    def __init__(
        self, link: EngineLink, owner: QObject, refresh: Callable[[], Awaitable[object]]
    ) -> None:
        self._link = link
        self._owner = owner
        self._refresh = refresh
        self._wanted = False
        self._running = False

    def request(self) -> None:
        self._wanted = True
        if not self._running:
            self._running = True
            self._link.spawn(self._run(), self._owner)

    async def _run(self) -> None:
        try:
            while self._wanted:
                self._wanted = False
                try:
                    await self._refresh()
                except Exception as error:
                    # A lost engine, host or thread is told once, not by every read of it.
                    is_gone = isinstance(error, TreadleError) and error.code == Code.NOT_FOUND
                    if not (is_gone or is_engine_lost(error) or is_out_of_reach(error)):
                        self._link.complain(error)
        finally:
            self._running = False


class Follower(QObject):
    """Reads now, and again whenever the feed has one of these topics, while its owner lives."""

    def __init__(
        self, link: EngineLink, owner: QObject, read: Callable[[], Awaitable[object]], *topics: str
    ) -> None:
        super().__init__(owner)
        self._topics = topics
        self._reader = Refresher(link, owner, read)
        link.changed.connect(self._note_change)
        link.resumed.connect(self.request)
        self.request()

    def request(self) -> None:
        self._reader.request()

    def _note_change(self, topic: str, _: str) -> None:
        if topic in self._topics:
            self.request()


def _cancel_owned(tasks: dict[int, set[asyncio.Task[Any]]], key: int, *_: object) -> None:
    for task in tasks.pop(key):
        task.cancel()
