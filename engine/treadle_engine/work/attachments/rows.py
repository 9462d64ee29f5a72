"""Attachments as the store holds them."""

import json
from collections.abc import Sequence
from pathlib import Path

from treadle_engine.contracts import limits
from treadle_engine.contracts.attachments import Attached
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.store.tables import ATTACHMENTS, AttachmentRow
from treadle_engine.store.transaction import Reader, Transaction


def find_attachment(db: Reader, reference: str) -> AttachmentRow:
    return db.resolve(ATTACHMENTS, reference, "attachment")


def of_message(db: Reader, thread: str, references: Sequence[str]) -> list[AttachmentRow]:
    require_room(len(references))
    rows = {row.id: row for row in (find_attachment(db, each) for each in references)}
    for row in rows.values():
        if row.thread != thread:
            raise TreadleError(Code.INVALID, f"“{row.name}” was attached to another thread.")
    return list(rows.values())


def of_draft(db: Reader, thread: str) -> list[AttachmentRow]:
    in_draft = (ATTACHMENTS.c.thread == thread, ATTACHMENTS.c.use == "draft")
    return db.all(ATTACHMENTS, *in_draft, order=ATTACHMENTS.c.ordinal)


def require_room(count: int) -> None:
    if count > limits.ATTACHMENTS:
        message = (
            f"A message holds at most {limits.ATTACHMENTS} attachments. Attach a folder instead."
        )
        raise TreadleError(Code.LIMIT, message)


def problem_of(db: Reader, row: AttachmentRow) -> str | None:
    """Why its bytes cannot be had."""
    blobs = filter(None, [row.blob, row.picture])
    if row.state == "ready" and not all(db.blobs.path(blob).exists() for blob in blobs):
        return f"The copy of “{row.name}” is missing from the data folder."
    return row.problem


def content_of(db: Reader, row: AttachmentRow) -> Path:
    problem = problem_of(db, row)
    if problem or row.blob is None:
        raise TreadleError(Code.ATTACHMENT_UNAVAILABLE, problem or f"“{row.name}” is not ready.")
    return db.blobs.path(row.blob)


def pointer_to(row: AttachmentRow) -> Attached:
    return Attached.model_validate(row._asdict() | {"left_out": json.loads(row.left_out)})


def take_for_message(tx: Transaction, thread: str, references: Sequence[str]) -> list[Attached]:
    """They leave the draft in the commit that admits their message."""
    rows = of_message(tx, thread, references)
    for row in rows:
        tx.update(ATTACHMENTS, row.id, use="sent")
        tx.publish("attachments", thread)
    return [pointer_to(row) for row in rows]


def discard(tx: Transaction, row: AttachmentRow) -> None:
    tx.release_blobs(row.id)
    tx.delete(ATTACHMENTS, ATTACHMENTS.c.id == row.id)
    tx.publish("attachments", row.thread)
