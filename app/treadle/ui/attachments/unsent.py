"""The attachments of a draft. The engine keeps them, so they outlive the window."""

import asyncio
import re
import tempfile
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from treadle.ui.failures import explain
from treadle.ui.link import EngineLink, Refresher
from treadle_engine.contracts import limits, operations
from treadle_engine.contracts.attachments import (
    AddAttachment,
    Attachment,
    ChangeAttachment,
    WaitForAttachment,
)
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.relay import ReferToThread
from treadle_engine.contracts.threads import ShowThread, Thread

_PROGRESS_SECONDS = 0.15
_TITLE_CHARS = 40


@dataclass(eq=False)
class Slot:
    """An attachment's place, from the moment it is asked for."""

    name: str
    attachment: Attachment | None = None
    """None until the engine has taken it."""
    sending: bool = False


class UnsentAttachments(QObject):
    changed = Signal()

    def __init__(self, link: EngineLink, thread_id: str, parent: QObject) -> None:
        super().__init__(parent)
        self.refusals: list[str] = []
        """Why the last ones that were asked for are not attached."""
        self._link = link
        self._thread_id = thread_id
        self._slots: list[Slot] = []
        self._gone: set[str] = set()
        # Calls take turns, which keeps the order, and no read overtakes a change.
        self._turn = asyncio.Lock()
        self._reader = Refresher(link, self, self._read)
        self._follower = Refresher(link, self, self._follow_copies)
        link.changed.connect(self._note_change)
        link.resumed.connect(self.refresh)
        self.refresh()

    @property
    def slots(self) -> list[Slot]:
        return [slot for slot in self._slots if not slot.sending]

    @property
    def known(self) -> list[Attachment]:
        return [slot.attachment for slot in self.slots if slot.attachment]

    def refresh(self) -> None:
        self._reader.request()

    def add_paths(self, paths: list[Path]) -> None:
        self._begin([(path.name, partial(self._add_path, path)) for path in paths])

    def add_content(self, stem: str, suffix: str, content: bytes | QImage) -> None:
        """What is not a file yet, under a name that no other in the draft has."""
        name = self._unused_name(stem, suffix)
        self._begin([(name, partial(self._add_content, name, content))])

    def add_excerpt(self, thread: Thread) -> None:
        """The end of another thread, as it is now."""
        words = re.sub(r"\W+", " ", thread.title)[:_TITLE_CHARS].strip()
        name = self._unused_name(f"Excerpt of {words or 'a thread'}", ".txt")
        self._begin([(name, partial(self._add_excerpt, name, thread.id))])

    def _unused_name(self, stem: str, suffix: str) -> str:
        name, number = stem + suffix, 1
        while any(slot.name == name for slot in self.slots):
            number += 1
            name = f"{stem} {number}{suffix}"
        return name

    def remove(self, slot: Slot) -> None:
        if slot in self._slots:
            self._forget([slot])
            self._link.spawn(self._remove(slot), self)

    def take(self) -> list[Slot]:
        """They leave the composer with their message. `restore` or `sent` follows."""
        taken = self.slots
        for slot in taken:
            slot.sending = True
        self.refusals = []
        self.changed.emit()
        return taken

    async def ids_of(self, taken: list[Slot]) -> list[str]:
        """Waits for those that the engine has yet to take. A message never goes without one."""
        if not taken:
            return []
        async with self._turn:
            ids = [slot.attachment.id for slot in taken if slot.attachment]
        if len(ids) < len(taken):
            raise TreadleError(Code.ATTACHMENT_UNAVAILABLE, "An attachment could not be added.")
        return ids

    def restore(self, taken: list[Slot]) -> None:
        for slot in taken:
            slot.sending = False
        self.changed.emit()
        self.refresh()

    def sent(self, taken: list[Slot]) -> None:
        self._forget(taken)

    def _begin(self, additions: list[tuple[str, Callable[[], Awaitable[Attachment]]]]) -> None:
        self.refusals = []
        room = max(limits.ATTACHMENTS - len(self.slots), 0)
        for name, add in additions[:room]:
            self._slots.append(slot := Slot(name))
            self._link.spawn(self._fill(slot, add), self)
        if extra := additions[room:]:
            others = f" and {len(extra) - 1:,} more were" if extra[1:] else " was"
            self.refusals.append(
                f"A message holds at most {limits.ATTACHMENTS} attachments, so "
                f"“{extra[0][0]}”{others} left out. Attach a folder instead."
            )
        self.changed.emit()

    async def _fill(self, slot: Slot, add: Callable[[], Awaitable[Attachment]]) -> None:
        async with self._turn:
            try:
                slot.attachment = await add()
            except Exception as error:
                self._slots = [each for each in self._slots if each is not slot]
                self.refusals.append(explain(error))
        self.changed.emit()
        self._follower.request()

    async def _add_path(self, path: Path) -> Attachment:
        request = AddAttachment(thread=self._thread_id, path=str(path), draft=True)
        return await self._link.call(operations.ATTACHMENT_ADD, request)

    async def _add_excerpt(self, name: str, thread_id: str) -> Attachment:
        request = ReferToThread(locator=thread_id, source=self._thread_id)
        excerpt = await self._link.call(operations.RELAY_EXCERPT, request)
        return await self._add_content(name, excerpt.text.encode())

    async def _add_content(self, name: str, content: bytes | QImage) -> Attachment:
        try:
            with tempfile.TemporaryDirectory(prefix="treadle-") as folder:
                path = Path(folder) / name
                await asyncio.to_thread(_write, path, content)
                return await self._add_path(path)
        except OSError as error:
            message = f"“{name}” could not be kept: {error.strerror or error}."
            raise TreadleError(Code.ATTACHMENT_UNAVAILABLE, message) from error

    async def _remove(self, slot: Slot) -> None:
        async with self._turn:
            if slot.attachment is None:
                return
            self._gone.add(slot.attachment.id)
            request = ChangeAttachment(attachment=slot.attachment.id)
            try:
                await self._link.call(operations.ATTACHMENT_REMOVE, request)
            except TreadleError as error:
                self._gone.discard(slot.attachment.id)
                self._slots.append(slot)
                self.refusals = [f"“{slot.name}” was not removed. {error.message}"]
                self.changed.emit()
                self.refresh()

    def _forget(self, slots: list[Slot]) -> None:
        self._gone |= {slot.attachment.id for slot in slots if slot.attachment}
        self._slots = [slot for slot in self._slots if slot not in slots]
        if not any(slot.sending for slot in slots):
            self.refusals = []
        self.changed.emit()

    def _note_change(self, topic: str, subject: str) -> None:
        if (topic, subject) == ("attachments", self._thread_id):
            self.refresh()

    async def _read(self) -> None:
        async with self._turn:
            draft = await self._link.call(operations.DRAFT_SHOW, ShowThread(thread=self._thread_id))
            known = {slot.attachment.id: slot for slot in self._slots if slot.attachment}
            stored = []
            for attachment in draft.attachments:
                if attachment.id not in self._gone:
                    slot = known.get(attachment.id) or Slot(attachment.name)
                    slot.name, slot.attachment = attachment.name, attachment
                    stored.append(slot)
            unsettled = [slot for slot in self._slots if slot.sending or not slot.attachment]
            self._slots = stored + [slot for slot in unsettled if slot not in stored]
        self.changed.emit()
        self._follower.request()

    async def _follow_copies(self) -> None:
        while copying := [each for each in self.known if each.state == "copying"]:
            for each in copying:
                await self._read_progress(each.id, _PROGRESS_SECONDS / len(copying))
            self.changed.emit()

    async def _read_progress(self, attachment_id: str, seconds: float) -> None:
        request = WaitForAttachment(attachment=attachment_id, timeout=seconds)
        try:
            attachment = await self._link.call(operations.ATTACHMENT_WAIT, request)
        except TreadleError as error:
            if error.code != Code.NOT_FOUND:
                raise
            await self._read()
            return
        for slot in self._slots:
            if slot.attachment and slot.attachment.id == attachment_id:
                slot.attachment = attachment


def _write(path: Path, content: bytes | QImage) -> None:
    if isinstance(content, bytes):
        path.write_bytes(content)
    elif not content.save(str(path)):
        raise OSError("the image cannot be read")
