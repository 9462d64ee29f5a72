"""Archiving and deleting: what happens with the mark, and what it means for a thread's runs."""

from functools import partial
from typing import TYPE_CHECKING, Any

from treadle_engine.contracts import operations
from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.errors import Code
from treadle_engine.contracts.preflight import Finding
from treadle_engine.contracts.runs import Hold
from treadle_engine.store.table import Table
from treadle_engine.store.tables import RUNS, ThreadRow
from treadle_engine.store.transaction import Condition, Reader, Transaction
from treadle_engine.threads import runs
from treadle_engine.work.findings import call_fix
from treadle_engine.work.hooks import Advice
from treadle_engine.work.lifecycle import branching, marks
from treadle_engine.work.lifecycle.owners import with_dependents
from treadle_engine.work.lifecycle.sweep import Sweep
from treadle_engine.work.thread_rows import ids_of
from treadle_engine.work.waiting import until

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop

_PATIENCE_SECONDS = 10


class Lifecycle:
    def __init__(self, work: "Workshop") -> None:
        self._work = work
        self.sweep = Sweep(work)
        # First, because no other reason to wait matters while a thread is archived.
        work.hooks.gates.insert(0, _gate)
        work.hooks.advisers.insert(0, _advise)
        work.hooks.briefers.append(branching.brief)

    def archive(self, tx: Transaction, threads: Condition, actor: Actor) -> list[str]:
        taken = marks.archive(tx, threads, actor)
        self._stop_starting(tx, threads, actor)
        return taken

    def delete(self, tx: Transaction, threads: Condition, actor: Actor) -> list[str]:
        taken = marks.delete(tx, threads)
        self._stop_starting(tx, threads, actor)
        return taken

    async def wait_until_gone(self, table: Table[Any], rows: Condition) -> None:
        """For a short while, so that a script's next command finds the place clear."""
        store = self._work.store
        await until(
            store, lambda: not store.db.first(table, rows), _PATIENCE_SECONDS, ("environments", "")
        )

    def _stop_starting(self, tx: Transaction, threads: Condition, actor: Actor) -> None:
        taken = ids_of(with_dependents(threads))
        live = tx.all(RUNS, runs.IS_LIVE, RUNS.c.thread.in_(taken))
        started = {run.thread: run.status for run in live if run.status != "queued"}
        for thread in {run.thread for run in live}:
            if thread not in started:
                # Its next run may be in preflight. It stays queued.
                tx.after_commit(partial(self._work.dispatcher.abort, thread))
            elif started[thread] == "starting":
                self._work.turns.stop(tx, thread, actor)


def _gate(db: Reader, thread: ThreadRow) -> Hold | None:
    if marks.stops_at(thread) is None:
        return None
    message = "Waits until the thread is unarchived."
    return Hold(reason="archived", message=message, blockers=[_archived(thread)])


async def _advise(thread: ThreadRow) -> Advice:
    return Advice() if thread.archived_at is None else Advice(blockers=[_archived(thread)])


def _archived(thread: ThreadRow) -> Finding:
    command = f"treadle thread unarchive {thread.id}"
    return Finding(
        code=Code.THREAD_ARCHIVED,
        message="This thread is archived.",
        fix=call_fix("Unarchive", operations.THREAD_UNARCHIVE, command, thread=thread.id),
    )
