"""The part of a foreign thread's conversation that has been read."""

import asyncio
from datetime import UTC, datetime

from PySide6.QtCore import QObject, Signal

from treadle.ui.link import EngineLink
from treadle_engine.contracts import operations
from treadle_engine.contracts.relay import ReadRelayThread
from treadle_engine.contracts.relay_models import ProjectedMessage, ThreadReadProjectionV1

PAGE_MESSAGES = 50


class Reading(QObject):
    changed = Signal()

    def __init__(self, link: EngineLink, parent: QObject) -> None:
        super().__init__(parent)
        self.locator: str | None = None
        self.newest: ThreadReadProjectionV1 | None = None
        self.messages: list[ProjectedMessage] = []
        self.cursor: str | None = None
        """Leads to older messages."""
        self.read_at = datetime.now(UTC)
        self.is_busy = False
        self.failure: Exception | None = None
        self._link = link
        self._task: asyncio.Task[None] | None = None

    def turn_to(self, locator: str | None) -> None:
        """Forget what was read, and read nothing yet."""
        if self._task:
            self._task.cancel()
        self.locator, self.newest, self.messages, self.cursor = locator, None, [], None
        self.is_busy, self.failure = False, None
        self.changed.emit()

    def refresh(self) -> None:
        self._start(None)

    def read_older(self) -> None:
        if self.cursor and not self.is_busy:
            self._start(self.cursor)

    def _start(self, cursor: str | None) -> None:
        if self.locator is None:
            return
        if self._task:
            self._task.cancel()
        request = ReadRelayThread(locator=self.locator, cursor=cursor, limit=PAGE_MESSAGES)
        self.is_busy, self.failure = True, None
        self._task = self._link.spawn(self._read(request), self)
        self.changed.emit()

    async def _read(self, request: ReadRelayThread) -> None:
        try:
            page = await self._link.call(operations.RELAY_READ, request)
        except Exception as error:
            self.failure = error
        else:
            if request.cursor is None:
                self.newest, self.messages, self.read_at = page, [], datetime.now(UTC)
            self.messages, self.cursor = page.messages + self.messages, page.cursor
        self.is_busy = False
        self.changed.emit()
