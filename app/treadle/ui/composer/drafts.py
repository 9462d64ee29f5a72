"""An unsent message: saved as it is typed, and sent at most once."""

import asyncio
import uuid
from collections.abc import Awaitable, Callable

from PySide6.QtCore import QObject, QTimer, Signal

from treadle.ui.attachments.unsent import Slot, UnsentAttachments
from treadle.ui.failures import explain, is_engine_lost
from treadle.ui.link import EngineLink
from treadle_engine.contracts import operations
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.races import Race, StartRace
from treadle_engine.contracts.runs import Send
from treadle_engine.contracts.threads import SaveDraft, ShowThread

_SAVE_MILLISECONDS = 300


class Draft(QObject):
    """One thread's unsent message. It outlives the composers that show it."""

    edited = Signal()
    changed = Signal()
    refused = Signal()

    def __init__(self, link: EngineLink, thread_id: str, parent: QObject) -> None:
        super().__init__(parent)
        self.text = ""
        self.attachments = UnsentAttachments(link, thread_id, self)
        self.sending = False
        self.refusal = ""
        """Why the last send or paste did not go."""
        self.save_problem = ""
        self.is_orphan = False
        """Its thread has been deleted."""
        self.courier: Callable[[Send], Awaitable[object]] | None = None
        """Sends in place of `thread.send`."""
        self._link = link
        self._thread_id = thread_id
        self._key: str | None = None
        self._stored = ""
        # A save waits for a send: until admission, the stored draft is the message's only copy.
        self._turn = asyncio.Lock()
        self._resumed = asyncio.Event()
        self._timer = QTimer(self, singleShot=True, interval=_SAVE_MILLISECONDS)
        self._timer.timeout.connect(self.save_now)
        self.attachments.changed.connect(self.changed)
        link.resumed.connect(self._resume)
        self.save_now()

    @property
    def saved(self) -> bool:
        return self.text == self._stored

    @property
    def can_send(self) -> bool:
        return bool(self.text.strip() or self.attachments.slots) and not self.sending

    def remove(self, slot: Slot) -> None:
        self.refusal = ""
        self.attachments.remove(slot)

    def edit(self, text: str) -> None:
        self.text = text
        self.refusal = ""
        if not self._timer.isActive():
            self._timer.start()
        self.edited.emit()
        self.changed.emit()

    def put_first(self, text: str) -> None:
        if text:
            self.edit(f"{text}\n{self.text}" if self.text else text)

    def put_last(self, text: str) -> None:
        if text:
            self.edit(f"{self.text}\n{text}" if self.text else text)

    def save_now(self) -> None:
        self._link.spawn(self.flush(), self)

    async def flush(self) -> None:
        async with self._turn:
            try:
                await self._load()
                await self._store(self.text)
                self.save_problem = ""
            except TreadleError as error:
                self.is_orphan = error.code == Code.NOT_FOUND
                self.save_problem = "" if self.saved else f"Draft not saved. {error.message}"
            self.changed.emit()

    def send(self, *, steer: bool = False, allow_secret: bool = False) -> None:
        """The message leaves the composer at once, so what is typed next is a new draft."""
        if not self.can_send:
            return
        request = Send(
            thread=self._thread_id, text=self.text, steer=steer, allow_secret=allow_secret
        )
        self.sending = True
        self.edit("")
        self._link.spawn(self._send(request, self.attachments.take()), self)

    async def start_race(self, request: StartRace) -> Race:
        """The message stays in the composer until the race has it."""
        async with self._turn:
            await self._load()
            await self._store(request.text)
            slots = self.attachments.take()
            try:
                extras = {"key": self._key, "attachments": await self.attachments.ids_of(slots)}
                race = await self._link.call(
                    operations.RACE_START, request.model_copy(update=extras)
                )
            except BaseException:
                self.attachments.restore(slots)
                raise
            self._key, self._stored = _new_key(), ""
            self.attachments.sent(slots)
        if self.text == request.text:
            self.edit("")
        return race

    async def _send(self, request: Send, slots: list[Slot]) -> None:
        async with self._turn:
            try:
                await self._admit(request, slots)
            except Exception as error:
                self.put_first(request.text)
                self.attachments.restore(slots)
                self.refusal = f"Not sent. {_reason(error)}"
                self.refused.emit()
            else:
                # Only `thread.send` clears the stored draft. After a courier, the flush does.
                self._key, self._stored = _new_key(), request.text if self.courier else ""
                self.attachments.sent(slots)
            self.sending = False
            self.changed.emit()
        await self.flush()

    async def _admit(self, request: Send, slots: list[Slot]) -> None:
        await self._load()
        await self._store(request.text)
        attachments = await self.attachments.ids_of(slots)
        request = request.model_copy(update={"key": self._key, "attachments": attachments})
        while True:
            self._resumed.clear()
            try:
                if self.courier:
                    await self.courier(request)
                else:
                    await self._link.call(operations.THREAD_SEND, request)
                return
            except TreadleError as error:
                if not is_engine_lost(error):
                    raise
            # It may have been admitted. The same request under the same key finds out safely.
            await self._resumed.wait()

    async def _load(self) -> None:
        if self._key is None:
            stored = await self._link.call(
                operations.DRAFT_SHOW, ShowThread(thread=self._thread_id)
            )
            self._key, self._stored = stored.send_key, stored.text
            self.put_first(stored.text)

    async def _store(self, text: str) -> None:
        """A key stands for one text, so a send that is repeated is known and a new one is not."""
        if text != self._stored:
            request = SaveDraft(thread=self._thread_id, text=text, send_key=_new_key())
            await self._link.call(operations.DRAFT_SAVE, request)
            self._key, self._stored = request.send_key, text

    def _resume(self) -> None:
        self._resumed.set()
        self.save_now()


class Drafts(QObject):
    def __init__(self, link: EngineLink, parent: QObject) -> None:
        super().__init__(parent)
        self._link = link
        self._drafts: dict[str, Draft] = {}

    def of(self, thread_id: str) -> Draft:
        if thread_id not in self._drafts:
            self._drafts[thread_id] = Draft(self._link, thread_id, self)
        return self._drafts[thread_id]

    def save(self, thread_id: str) -> None:
        if draft := self._drafts.get(thread_id):
            draft.save_now()

    def unsaved(self) -> list[str]:
        """The threads whose typed text the engine does not have."""
        return [
            thread
            for thread, draft in self._drafts.items()
            if draft.text and not (draft.saved or draft.is_orphan)
        ]

    async def flush(self) -> None:
        await asyncio.gather(*(draft.flush() for draft in self._drafts.values()))


def _reason(error: Exception) -> str:
    if isinstance(error, TreadleError) and error.blockers:
        return " ".join(blocker["message"] for blocker in error.blockers)
    return explain(error)


def _new_key() -> str:
    return uuid.uuid4().hex
