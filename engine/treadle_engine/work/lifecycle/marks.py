"""Archiving and deleting begin with a mark: one statement, however many threads it takes.

Each function takes its threads as a condition on their table. Archiving and deleting also take all
that those own. The sweep does what follows.
"""

import sqlalchemy as sql

from treadle_engine.contracts import limits
from treadle_engine.contracts.access import Actor
from treadle_engine.delivery import claims, queue, watches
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
from treadle_engine.threads import actions, notices
from treadle_engine.threads.access import may_read
from treadle_engine.work.lifecycle.journals import forget_replies, record_archived
from treadle_engine.work.lifecycle.owners import require_owners_back, with_dependents
from treadle_engine.work.thread_rows import IS_ACTIVE, IS_ARCHIVED, IS_KEPT, ids_of


def stops_at(thread: ThreadRow) -> float | None:
    """When all that works for the thread is to be stopped."""
    if thread.deleted_at is not None:
        return 0
    return None if thread.archived_at is None else thread.archived_at + limits.ARCHIVE_GRACE_SECONDS


def archive(tx: Transaction, threads: Condition, actor: Actor) -> list[str]:
    """Those that were archived before keep their time, and so their grace and their own Undo."""
    batch = new_id()
    taken = _mark(tx, with_dependents(threads) & IS_ACTIVE, archived_at=tx.now, archive=batch)
    record_archived(tx, THREADS.c.archive == batch, actor, archived=True)
    _quieten(tx, THREADS.c.archive == batch)
    return taken


def unarchive(tx: Transaction, threads: Condition, actor: Actor) -> list[str]:
    """Only these threads, and none of their dependents."""
    wanted = threads & IS_ARCHIVED & IS_KEPT
    require_owners_back(tx, wanted, may_read(actor.id, THREADS.c.id))
    _lift_holds(tx, wanted)
    claims.wake_recipients(tx, ids_of(wanted))
    record_archived(tx, wanted, actor, archived=False)
    return _mark(tx, wanted, archived_at=None, archive=None)


def delete(tx: Transaction, threads: Condition) -> list[str]:
    marked = with_dependents(threads)
    taken = _mark(tx, marked & IS_KEPT, deleted_at=tx.now)
    _quieten(tx, marked)
    actions.lapse_actions(tx, "The thread was deleted.", ACTIONS.c.thread.in_(ids_of(marked)))
    tx.delete(RULES, RULES.c.thread.in_(ids_of(marked)))
    tx.publish("rules")
    forget_replies(tx, ids_of(marked))
    for (child,) in tx.query(ids_of(IS_KEPT, THREADS.c.parent.in_(ids_of(marked)))):
        tx.update(THREADS, child, parent=None)
        tx.publish("thread", child)
    watches.tell_due(tx)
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


def _quieten(tx: Transaction, threads: Condition) -> None:
    notices.withdraw(tx, NOTICES.c.thread.in_(ids_of(threads)))
    _lift_holds(tx, threads)


def _lift_holds(tx: Transaction, threads: Condition) -> None:
    """A blocker is looked at again and again, which nobody wants of a thread that is put away."""
    waiting = (DELIVERIES.c.state == "pending", DELIVERIES.c.hold.in_(["blocker", "cap"]))
    for delivery in tx.all(DELIVERIES, *waiting, DELIVERIES.c.recipient.in_(ids_of(threads))):
        queue.set_hold(tx, delivery, None)
