"""The user's notices. Each is written with its cause, and goes with it or when it is read."""

from treadle_engine.contracts.attention import Notice, NoticeKind
from treadle_engine.contracts.threads import UNTITLED
from treadle_engine.store.clock import moment
from treadle_engine.store.tables import ITEMS, NOTICES, PROJECTS, THREADS, NoticeRow
from treadle_engine.store.transaction import Condition, Reader, Transaction
from treadle_engine.threads.wording import one_line


def notify(
    tx: Transaction, thread: str, cause: str, kind: NoticeKind, text: str, item: str | None
) -> None:
    """`cause` is the id of the run, action or delivery. One cause has one notice."""
    row = tx.get(THREADS, thread)
    if row.archived_at is not None or row.deleted_at is not None:
        return
    position = tx.get(ITEMS, thread, item).position if item else 0
    tx.insert(
        NOTICES,
        id=cause,
        thread=thread,
        kind=kind,
        item=item,
        position=position,
        text=one_line(text),
        at=tx.now,
    )
    tx.publish("notices")


def withdraw(tx: Transaction, *conditions: Condition) -> None:
    if tx.first(NOTICES, *conditions):
        tx.delete(NOTICES, *conditions)
        tx.publish("notices")


def describe_notice(db: Reader, row: NoticeRow) -> Notice:
    thread = db.get(THREADS, row.thread)
    return Notice(
        id=row.id,
        kind=row.kind,
        thread=row.thread,
        item=row.item,
        title=f"{db.get(PROJECTS, thread.project).name} › {thread.title or UNTITLED}",
        text=row.text,
        at=moment(row.at),
        announced=row.announced,
    )
