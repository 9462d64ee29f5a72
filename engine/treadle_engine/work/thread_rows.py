"""Finding threads in the store, and refusing one that is not as the caller expects."""

import sqlalchemy as sql

from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.store.tables import THREADS, ThreadRow
from treadle_engine.store.transaction import Condition, Reader

IS_KEPT = THREADS.c.deleted_at.is_(None)
IS_DELETED = THREADS.c.deleted_at.is_not(None)
IS_ARCHIVED = THREADS.c.archived_at.is_not(None)
IS_ACTIVE = ~IS_ARCHIVED & IS_KEPT


def ids_of(*conditions: Condition) -> sql.Select[tuple[str]]:
    return sql.select(THREADS.c.id).where(*conditions).correlate(None)


def kept_thread(db: Reader, thread: str | None) -> ThreadRow | None:
    row = db.find(THREADS, thread)
    return row if row and row.deleted_at is None else None


def find_thread(db: Reader, reference: str) -> ThreadRow:
    return kept_thread(db, reference) or db.resolve(THREADS, reference, "thread", IS_KEPT)


def require_revision(thread: ThreadRow, expected: int | None, *, called: str = "thread") -> None:
    if expected is not None and expected != thread.revision:
        message = (
            f"The {called} has changed: it is at revision {thread.revision}, not {expected}. "
            "Read it again."
        )
        raise TreadleError(Code.STALE_REVISION, message)


def require_unarchived(thread: ThreadRow) -> None:
    if thread.archived_at is not None:
        raise TreadleError(Code.THREAD_ARCHIVED, "The thread is archived. Unarchive it first.")
