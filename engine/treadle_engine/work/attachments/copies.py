"""The copies that are under way, and what an attachment is like now."""

import asyncio
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic_core import to_json

from treadle_engine.contracts.attachments import AddAttachment, Attachment
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.store.store import Store
from treadle_engine.store.tables import ATTACHMENTS, BLOBS, AttachmentRow
from treadle_engine.store.transaction import Transaction, new_id
from treadle_engine.work import findings
from treadle_engine.work.attachments import rows
from treadle_engine.work.attachments.intake import (
    FOLDER_TYPE,
    UNKNOWN_TYPE,
    Copied,
    Intake,
    safe_name,
)
from treadle_engine.work.tasks import Tasks

if TYPE_CHECKING:
    from treadle_engine.work.attachments.pictures import Picture

_UNSENT_SECONDS = 24 * 60 * 60


class Copies:
    def __init__(self, store: Store, tasks: Tasks) -> None:
        self._store = store
        self._tasks = tasks
        self._running: dict[str, tuple[Intake, asyncio.Task[None]]] = {}

    def tidy_up(self) -> None:
        """At the start: what was being copied is lost, and what nobody sent is not wanted."""
        with self._store.transaction() as tx:
            tx.blobs.drop_incoming()
            for row in tx.all(ATTACHMENTS, ATTACHMENTS.c.state == "copying"):
                problem = f"Treadle closed before “{row.name}” was copied. Attach it again."
                tx.update(ATTACHMENTS, row.id, state="failed", problem=problem)
            is_old = ATTACHMENTS.c.added_at < tx.now - _UNSENT_SECONDS
            for row in tx.all(ATTACHMENTS, ATTACHMENTS.c.use == "loose", is_old):
                rows.discard(tx, row)

    def begin(self, tx: Transaction, thread: str, request: AddAttachment, intake: Intake) -> str:
        if request.draft:
            rows.require_room(len(rows.of_draft(tx, thread)) + 1)
        findings.require_disk_room(self._store)
        attachment = new_id()
        tx.insert(
            ATTACHMENTS,
            id=attachment,
            thread=thread,
            use="draft" if request.draft else "loose",
            state="copying",
            name=safe_name(request.name or Path(request.path).name),
            source=request.path,
            kind="folder" if intake.is_folder else "file",
            media_type=FOLDER_TYPE if intake.is_folder else UNKNOWN_TYPE,
            size=intake.size,
            added_at=tx.now,
        )
        tx.publish("attachments", thread)
        tx.after_commit(lambda: self._start(attachment, intake))
        return attachment

    def is_using(self, intake: Intake) -> bool:
        return any(intake is each for each, _ in self._running.values())

    def cancel(self, attachment: str) -> None:
        if attachment in self._running:
            self._running[attachment][0].cancelled.set()

    async def wait(self, attachments: Iterable[str], timeout: float | None = None) -> None:
        if copying := [self._running[each][1] for each in attachments if each in self._running]:
            await asyncio.wait(copying, timeout=timeout)

    def describe(self, row: AttachmentRow) -> Attachment:
        problem = rows.problem_of(self._store.db, row)
        fields = rows.pointer_to(row).model_dump()
        copied = row.size if row.state == "ready" else 0
        if row.id in self._running:
            intake, _ = self._running[row.id]
            copied, fields["size"] = intake.copied, max(intake.size, intake.copied)
        state = "missing" if problem and row.state == "ready" else row.state
        return Attachment(**fields, thread=row.thread, state=state, copied=copied, problem=problem)

    def _start(self, attachment: str, intake: Intake) -> None:
        self._running[attachment] = intake, self._tasks.spawn(self._copy(attachment, intake))

    async def _copy(self, attachment: str, intake: Intake) -> None:
        incoming = None
        try:
            incoming = self._store.db.blobs.incoming(attachment)
            copied, picture = await asyncio.to_thread(_take_in, intake, incoming)
            self._finish(attachment, incoming, copied, picture)
        except (TreadleError, OSError) as error:
            self._fail(attachment, str(error))
        finally:
            intake.cancelled.set()
            del self._running[attachment]
            if incoming:
                incoming.unlink(missing_ok=True)

    def _finish(
        self, attachment: str, incoming: Path, copied: Copied, picture: "Picture | None"
    ) -> None:
        with self._store.transaction() as tx:
            if (row := tx.find(ATTACHMENTS, attachment)) is None:
                return
            tx.insert(BLOBS, id=copied.digest, holder=row.id, size=incoming.stat().st_size)
            tx.blobs.adopt(incoming, copied.digest)
            tx.update(
                ATTACHMENTS,
                row.id,
                state="ready",
                kind=copied.kind,
                media_type=copied.media_type,
                size=copied.size,
                left_out=to_json(copied.left_out).decode(),
                blob=copied.digest,
                picture=tx.write_blob(row.id, picture.content) if picture else None,
                picture_type=picture.media_type if picture else None,
            )
            tx.publish("attachments", row.thread)

    def _fail(self, attachment: str, problem: str) -> None:
        with self._store.transaction() as tx:
            if row := tx.find(ATTACHMENTS, attachment):
                tx.update(ATTACHMENTS, row.id, state="failed", problem=problem)
                tx.publish("attachments", row.thread)


def _take_in(intake: Intake, incoming: Path) -> tuple[Copied, "Picture | None"]:
    try:
        copied = intake.copy_to(incoming)
    finally:
        intake.close()
    if copied.kind != "image":
        return copied, None
    # Pillow is loaded for the first image, and not for the start.
    from treadle_engine.work.attachments.pictures import picture_of

    return copied, picture_of(incoming)
