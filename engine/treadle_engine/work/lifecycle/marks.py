"""Archiving and deleting begin with a mark: one statement, however many threads it takes.

Each function takes its threads as a condition on their table. The sweep does all that follows.
"""

import sqlalchemy as sql

from treadle_engine.contracts import limits
from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.delivery import queue
from treadle_engine.store.idempotency import forget_replies
from treadle_engine.store.tables import (
    ACTIONS,
    DELIVERIES,
    NOTICES,
    PROJECTS,
    RULES,
    THREADS,
    ThreadRow,
)
from treadle_engine.store.transaction import Condition, Transaction, new_id
from treadle_engine.threads import actions, journal, notices
from treadle_engine.threads.records import ThreadChanged
from treadle_engine.work.thread_settings import IS_KEPT

IS_ARCHIVED = THREADS.c.archived_at.is_not(None)
IS_DELETED = THREADS.c.deleted_at.is_not(None)
IS_ACTIVE = ~IS_ARCHIVED & IS_KEPT


def ids_of(*conditions: Condition) -> sql.Select[tuple[str]]:
    return sql.select(THREADS.c.id).where(*conditions)


def stops_at(thread: ThreadRow) -> float | None:
    """When all that works for the thread is to be stopped."""
    if thread.deleted_at is not None:
        return 0
    return None if thread.archived_at is None else thread.archived_at + limits.ARCHIVE_GRACE_SECONDS


def require_unarchived(thread: ThreadRow) -> None:
    if thread.archived_at is not None:
        raise TreadleError(Code.THREAD_ARCHIVED, "The thread is archived. Unarchive it first.")


def archive(tx: Transaction, threads: Condition, actor: Actor) -> list[str]:
    """Those that were archived before keep their time, and so their grace."""
    batch = new_id()
    taken = _mark(tx, threads & IS_ACTIVE, archived_at=tx.now, archive=batch)
    _record(tx, taken, actor, archived=True)
    _quieten(tx, THREADS.c.archive == batch)
    return taken


def unarchive(tx: Transaction, threads: Condition, actor: Actor) -> list[str]:
    wanted = threads & IS_ARCHIVED & IS_KEPT
    _lift_holds(tx, wanted)
    back = _mark(tx, wanted, archived_at=None, archive=None)
    _record(tx, back, actor, archived=False)
    return back


def delete(tx: Transaction, threads: Condition) -> list[str]:
    taken = _mark(tx, threads & IS_KEPT, deleted_at=tx.now)
    marked = threads & IS_DELETED
    _quieten(tx, marked)
    actions.lapse_actions(tx, "The thread was deleted.", ACTIONS.c.thread.in_(ids_of(marked)))
    tx.delete(RULES, RULES.c.thread.in_(ids_of(marked)))
    tx.publish("rules")
    for thread in taken:
        forget_replies(tx, thread)
    for child in tx.all(THREADS, IS_KEPT, THREADS.c.parent.in_(ids_of(marked))):
        tx.update(THREADS, child.id, parent=None)
        tx.publish("thread", child.id)
    return taken


def delete_project(tx: Transaction, project: str) -> None:
    tx.update(PROJECTS, project, deleted_at=tx.now)
    tx.delete(RULES, RULES.c.project == project)
    tx.publish("project", project)


def _mark(tx: Transaction, threads: Condition, **columns: object) -> list[str]:
    taken = [thread for (thread,) in tx.query(ids_of(threads).order_by(THREADS.c.ordinal))]
    marking = sql.update(THREADS.sql).where(threads)
    tx.execute(marking.values(revision=THREADS.c.revision + 1, **columns))
    for thread in taken:
        tx.publish("thread", thread)
    tx.publish("actions")
    tx.publish("environments")
    return taken


def _record(tx: Transaction, threads: list[str], actor: Actor, *, archived: bool) -> None:
    for thread in threads:
        journal.append(tx, thread, ThreadChanged(settings={"archived": archived}), actor=actor.id)


def _quieten(tx: Transaction, threads: Condition) -> None:
    notices.withdraw(tx, NOTICES.c.thread.in_(ids_of(threads)))
    _lift_holds(tx, threads)


def _lift_holds(tx: Transaction, threads: Condition) -> None:
    """A blocker is looked at again and again, which nobody wants of a thread that is put away."""
    waiting = (DELIVERIES.c.state == "pending", DELIVERIES.c.hold.in_(["blocker", "cap"]))
    for delivery in tx.all(DELIVERIES, *waiting, DELIVERIES.c.recipient.in_(ids_of(threads))):
        queue.set_hold(tx, delivery, None)
