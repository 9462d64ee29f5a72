"""What one thread is doing and what would happen on Send, kept current from the feed."""

import asyncio
from collections.abc import Coroutine
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, Signal

from treadle.ui.link import EngineLink, Refresher
from treadle_engine.contracts import operations
from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.preflight import Preflight, RunPreflight
from treadle_engine.contracts.threads import Activity, ShowThread


class Message(NamedTuple):
    """What would be sent, which can be blocked too."""

    text: str = ""
    attachments: tuple[str, ...] = ()


class ThreadWatch(QObject):
    """Follows one thread for its whole life. Another thread gets another watch."""

    activity_changed = Signal()
    preflight_changed = Signal()
    message_fix_requested = Signal(object)
    """A `Fix` that changes the message, for whichever holds it: the composer or the queue."""

    def __init__(self, link: EngineLink, thread_id: str, parent: QObject) -> None:
        super().__init__(parent)
        self.link = link
        self.thread_id = thread_id
        self.activity: Activity | None = None
        self.preflight: Preflight | None = None
        self.checked = Message()
        """The message that `preflight` is about."""
        self._message = Message()
        self._chores: list[str] = []
        self._activity_reader = Refresher(link, self, self._read_activity)
        self._preflight_reader = Refresher(link, self, self._read_preflight)
        self._rechecker = Refresher(link, self, self.recheck_now)
        link.changed.connect(self._note_change)
        link.resumed.connect(self.refresh)
        link.lost.connect(self.preflight_changed)
        link.resumed.connect(self.preflight_changed)
        self.refresh()

    @property
    def chore(self) -> str | None:
        """What is being done to change the preflight, such as enabling an agent."""
        return self._chores[-1] if self._chores else None

    @property
    def host(self) -> str:
        if self.activity:
            return self.activity.thread.host
        return self.preflight.workspace.host if self.preflight else LOCAL_HOST

    @property
    def waits_for_host(self) -> bool:
        """All that blocks a send is an outage, which passes by itself."""
        blockers = self.preflight.blockers if self.preflight else []
        return [each.code for each in blockers] == [Code.HOST_OFFLINE]

    @property
    def runs_commands(self) -> bool:
        return self.preflight is not None and self.preflight.agent.runs_commands

    def check_message(self, message: Message) -> None:
        self._message = message
        self.refresh_preflight()

    def refresh(self) -> None:
        self._activity_reader.request()
        self._preflight_reader.request()

    def refresh_preflight(self) -> None:
        self._preflight_reader.request()

    def recheck(self) -> None:
        self._rechecker.request()

    async def recheck_now(self) -> Preflight:
        """Ask the agent again too, which may take a while, so no other read waits for it."""
        request = RunPreflight(thread=self.thread_id, recheck=True)
        preflight = await self.link.call(operations.THREAD_PREFLIGHT, request)
        self.refresh_preflight()
        return preflight

    def do(self, chore: str, work: Coroutine[Any, Any, object]) -> None:
        """Change the preflight, showing `chore` meanwhile. Leaving the thread does not stop it."""
        self._chores.append(chore)
        self.preflight_changed.emit()
        task = self.link.spawn(work, self.link)

        async def finish() -> None:
            await asyncio.wait([task])
            self._chores.remove(chore)
            self.preflight_changed.emit()
            self.refresh()

        self.link.spawn(finish(), self)

    def _note_change(self, topic: str, subject: str) -> None:
        if topic == "thread" and subject == self.thread_id:
            self._activity_reader.request()
        elif topic in ("agents", "hosts", "project", "routes"):
            self.refresh()
        elif topic == "environments":
            self.refresh_preflight()
        elif topic == "jobs" and self.activity and self.activity.queue:
            self._activity_reader.request()

    async def _read_activity(self) -> None:
        request = ShowThread(thread=self.thread_id)
        activity = await self.link.call(operations.THREAD_ACTIVITY, request)
        before, self.activity = self.activity, activity
        if before and not _is_same_turn(before, activity):
            self.refresh_preflight()
        if activity != before:
            self.activity_changed.emit()

    async def _read_preflight(self) -> None:
        message = self._message
        try:
            preflight = await self._preflight_of(message)
        except TreadleError as error:
            if error.code != Code.NOT_FOUND or not message.attachments:
                raise
            # One was removed meanwhile. The draft hears of that, and asks again.
            message = Message(message.text)
            preflight = await self._preflight_of(message)
        self.checked = message
        if preflight != self.preflight:
            self.preflight = preflight
            self.preflight_changed.emit()

    async def _preflight_of(self, message: Message) -> Preflight:
        request = RunPreflight(
            thread=self.thread_id,
            recheck=False,
            text=message.text,
            attachments=list(message.attachments),
        )
        return await self.link.call(operations.THREAD_PREFLIGHT, request)


def _is_same_turn(before: Activity, after: Activity) -> bool:
    """A turn that merely goes on changes the thread often, and its preflight never."""
    return (
        before.live is not None
        and after.live is not None
        and before.live.id == after.live.id
        and before.thread.revision == after.thread.revision
    )
