"""Finds what still works for threads that are put away, and stops it."""

import asyncio
import json
from typing import TYPE_CHECKING

from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.store.tables import JOBS, RUNS, THREADS, JobRow, ThreadRow
from treadle_engine.store.transaction import Reader
from treadle_engine.threads import jobs, runs
from treadle_engine.threads.records import ENGINE
from treadle_engine.work.lifecycle.marks import stops_at
from treadle_engine.work.reach import is_away
from treadle_engine.work.thread_rows import IS_ACTIVE

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop

_SWEEP = Actor(kind="client", id=ENGINE)
_PUT_AWAY_AMONG = (
    "id IN (SELECT value FROM json_each(?)) AND coalesce(archived_at, deleted_at) IS NOT NULL"
)


def still_at_work(work: "Workshop") -> list[ThreadRow]:
    """It starts from what is live, which is little however many threads are archived."""
    db = work.store.db
    live = {run.thread for run in runs.all_started(db)}
    live |= {carrier.thread for carrier in work.carriers.serving()}
    live |= {terminal.thread for terminal in work.terminals.all() if terminal.thread}
    with_jobs = {job.thread for job in jobs.all_unfinished(db)}
    found = db.plain_all(THREADS, _PUT_AWAY_AMONG, json.dumps([*live, *with_jobs]))
    return [thread for thread in found if thread.id in live or jobs_to_stop(db, thread)]


def stray_terminals(work: "Workshop") -> list[str]:
    """Those that were still opening when their thread's row went."""
    terminals, db = work.terminals.all(), work.store.db
    return [each.id for each in terminals if each.thread and not db.find(THREADS, each.thread)]


async def stop_thread(work: "Workshop", thread_id: str) -> None:
    """One step. The sweep comes back for whatever the ending of this leaves or starts."""
    store = work.store
    thread = store.db.get(THREADS, thread_id)
    due = stops_at(thread)
    if due is None or due > store.clock.now():
        return
    run = runs.started_run(store.db, thread.id)
    if run:
        with store.transaction() as tx:
            work.turns.stop(tx, thread.id, _SWEEP, kill=thread.deleted_at is not None)
    ending = [_end_job(work, job) for job in jobs_to_stop(store.db, thread)]
    if is_away(work.hosts, host := work.hosts.name_of(thread)):
        # The rest needs the host, so this step refuses and is taken again when it is back.
        await asyncio.gather(*ending)
        work.hosts.require(host)
        return
    await asyncio.gather(
        *ending,
        *(
            work.terminals.close(each.id)
            for each in work.terminals.all()
            if each.thread == thread.id
        ),
        _end_of(work, run.thread, run.id) if run else work.carriers.close_thread(thread.id),
    )


def jobs_to_stop(db: Reader, thread: ThreadRow) -> list[JobRow]:
    own = [JOBS.c.thread == thread.id]
    if thread.deleted_at is None:
        # Retiring is the very thing that archiving asks for, and a setup may serve others too.
        shared = db.count(THREADS, THREADS.c.environment == thread.environment, IS_ACTIVE)
        spared = ["worktree", "setup"] if shared else ["worktree"]
        own += [JOBS.c.parent.is_(None), JOBS.c.kind.not_in(spared)]
    return jobs.unfinished(db, *own)


async def _end_job(work: "Workshop", job: JobRow) -> None:
    while True:
        try:
            await work.jobs.cancel(job.id)
            break
        except TreadleError:
            # It is in a step that must not be cut short. The one after that may be.
            await work.store.waiters.wait(("jobs", job.thread))
    if jobs.unfinished(work.store.db, JOBS.c.id == job.id):
        work.jobs.update(job.id, status="cancelled", summary="It was stopped.")


async def _end_of(work: "Workshop", thread: str, run: str) -> None:
    while work.store.db.get(RUNS, run).receipt_record is None:
        await work.store.waiters.wait(("thread", thread))
