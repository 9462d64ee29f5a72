"""Giving a thread to a carrier, and taking it back."""

from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.delivery import queue
from treadle_engine.store.tables import SESSIONS, THREADS, ThreadRow
from treadle_engine.store.transaction import Transaction
from treadle_engine.threads import journal
from treadle_engine.threads.recap import recap
from treadle_engine.threads.records import ThreadChanged
from treadle_engine.work import thread_settings
from treadle_engine.work.carrying import standing


def set_carrier(
    tx: Transaction, thread: str, carrier: str | None, agent: str, actor: Actor
) -> None:
    changes = {"carried_by": carrier, "agent": agent, "model": None, "route": None, "options": "{}"}
    journal.append(tx, thread, ThreadChanged(settings=changes), actor=actor.id)
    tx.update(THREADS, thread, revision=tx.get(THREADS, thread).revision + 1, **changes)
    thread_settings.try_again(tx, thread)


def reassign(
    tx: Transaction, thread: ThreadRow, carrier: str | None, agent: str, actor: Actor
) -> None:
    """From one client to another, a live attempt goes along, for the new one to claim."""
    if carrier is None and thread.carried_by is None:
        raise TreadleError(Code.CONFLICT, "Treadle runs this thread's agent already.")
    if carrier and (why := standing.why_unable(tx, tx.now, carrier, thread.id)):
        raise TreadleError(Code.CONFLICT, f"{why} So it cannot carry the thread.")
    if None in (carrier, thread.carried_by):
        # They were written for another agent, and Shell would run them as commands.
        queue.hold_for_user(tx, thread.id)
        if thread.runs or tx.get(SESSIONS, thread.id).session:
            # Neither side can resume the other's session.
            thread_settings.leave_session(tx, thread.id, recap(tx, thread.id).text, actor)
    set_carrier(tx, thread.id, carrier, agent, actor)
