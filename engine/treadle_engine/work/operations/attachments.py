"""Operations on attachments."""

import asyncio
import shutil
from pathlib import Path

from treadle_engine.contracts import operations as ops
from treadle_engine.contracts.attachments import (
    AddAttachment,
    Attachment,
    AttachmentPreview,
    ChangeAttachment,
    PreviewAttachment,
    SaveAttachment,
    WaitForAttachment,
)
from treadle_engine.contracts.base import Done, SavedFile
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.store.files import writing_for_user
from treadle_engine.store.tables import ATTACHMENTS, AttachmentRow
from treadle_engine.store.transaction import Transaction
from treadle_engine.work.attachments import rows
from treadle_engine.work.attachments.intake import Intake
from treadle_engine.work.attachments.previews import preview
from treadle_engine.work.operations.call import Call, Handlers
from treadle_engine.work.thread_rows import find_thread

handles = Handlers()


@handles(ops.ATTACHMENT_ADD)
async def add(call: Call, request: AddAttachment) -> Attachment:
    copies, source = call.work.copies, Path(request.path)
    if not source.is_absolute():
        raise TreadleError(Code.INVALID, f"“{source}” is not an absolute path.")
    intake = await asyncio.to_thread(Intake, source, call.work.store.home)

    def change(tx: Transaction) -> Attachment:
        attachment = copies.begin(tx, find_thread(tx, request.thread).id, request, intake)
        return copies.describe(tx.get(ATTACHMENTS, attachment))

    try:
        return call.commit(change)
    finally:
        if not copies.is_using(intake):
            intake.close()


@handles(ops.ATTACHMENT_WAIT)
async def wait(call: Call, request: WaitForAttachment) -> Attachment:
    attachment = rows.find_attachment(call.db, request.attachment).id
    await call.work.copies.wait([attachment], request.timeout)
    return call.work.copies.describe(rows.find_attachment(call.db, attachment))


@handles(ops.ATTACHMENT_REMOVE)
async def remove(call: Call, request: ChangeAttachment) -> Done:
    def change(tx: Transaction) -> Done:
        row = rows.find_attachment(tx, request.attachment)
        if row.use == "sent":
            raise TreadleError(Code.CONFLICT, f"“{row.name}” was sent, and stays with its message.")
        rows.discard(tx, row)
        tx.after_commit(lambda: call.work.copies.cancel(row.id))
        return Done()

    done = call.commit(change)
    call.work.store.collect_blobs()
    return done


@handles(ops.ATTACHMENT_PREVIEW)
async def show_preview(call: Call, request: PreviewAttachment) -> AttachmentPreview:
    row, _ = await _copied(call, request.attachment)
    return await asyncio.to_thread(preview, call.db.blobs, row, request.pixels)


@handles(ops.ATTACHMENT_SAVE)
async def save(call: Call, request: SaveAttachment) -> SavedFile:
    _, content = await _copied(call, request.attachment)

    def write() -> SavedFile:
        with writing_for_user(request.path, overwrite=request.overwrite) as partial:
            shutil.copyfile(content, partial)
            return SavedFile(path=request.path, size=partial.stat().st_size)

    saved = await asyncio.to_thread(write)
    return call.commit(lambda tx: saved)


async def _copied(call: Call, reference: str) -> tuple[AttachmentRow, Path]:
    await call.work.copies.wait([rows.find_attachment(call.db, reference).id])
    row = rows.find_attachment(call.db, reference)
    return row, rows.content_of(call.db, row)
