"""A thread's changes by scope, with the line counts that the rest of Treadle shows for it."""

import asyncio
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from treadle_engine.contracts.host import Snapshot
from treadle_engine.contracts.jobs import Job
from treadle_engine.contracts.review import Changes
from treadle_engine.store.tables import ENVIRONMENTS, THREADS, RunRow, ThreadRow
from treadle_engine.store.transaction import Transaction
from treadle_engine.threads.records import RunEnded
from treadle_engine.work.review.comments import set_mark
from treadle_engine.work.review.reverts import Reverts
from treadle_engine.work.review.scopes import Scopes, hands_over
from treadle_engine.work.thread_settings import IS_KEPT, find_thread

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop


class Review:
    def __init__(self, work: "Workshop") -> None:
        self._work = work
        self._db = work.store.db
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self.reverts = Reverts(work)
        work.hooks.on_receipt.append(self._run_ended)
        work.jobs.on_end.append(self._job_ended)

    async def unreviewed(self, thread: ThreadRow) -> Changes:
        scopes = Scopes(self._db, self._work.host, thread)
        return await scopes.unreviewed(await scopes.now())

    async def all_changes(self, thread_id: str, tree: str | None = None) -> Changes:
        """Up to that snapshot, or to now. The thread's line counts follow the reply."""
        async with self._turns.setdefault(thread_id, asyncio.Lock()):
            thread = find_thread(self._db, thread_id)
            scopes = Scopes(self._db, self._work.host, thread)
            changes = await scopes.all(Snapshot(tree=tree) if tree else await scopes.now())
            self._keep_counts(thread, changes)
        return changes

    def _keep_counts(self, counted: ThreadRow, changes: Changes) -> None:
        own = [change for change in changes.items if not change.meanwhile]
        added, removed = sum(each.added for each in own), sum(each.removed for each in own)
        thread = find_thread(self._db, counted.id)
        if (thread.added, thread.removed) != (added, removed):
            with self._work.store.transaction() as tx:
                tx.update(THREADS, thread.id, added=added, removed=removed)
                tx.publish("thread", thread.id)

    def _recount(self, tx: Transaction, thread: str, tree: str | None = None) -> None:
        tx.after_commit(lambda: self._work.tasks.spawn(self.all_changes(thread, tree)))

    def _run_ended(self, tx: Transaction, run: RunRow, receipt: RunEnded) -> None:
        if receipt.changes:
            tx.publish("review", run.thread)
            self._recount(tx, run.thread, receipt.tree_after)

    def _job_ended(self, tx: Transaction, job: Job) -> None:
        if job.parent or job.kind not in ("revert", "commit", "land"):
            return
        environment = tx.get(ENVIRONMENTS, tx.get(THREADS, job.thread).environment)
        is_handed_over = hands_over(job.kind, managed=environment.managed)
        if is_handed_over and job.status == "succeeded":
            set_mark(tx, job.thread, None)
        # The user's own folder may have seen hundreds of threads, and a worktree only a few.
        sharing = THREADS.c.environment == environment.id
        affected = sharing if environment.managed else THREADS.c.id == job.thread
        for thread in tx.all(THREADS, affected, IS_KEPT):
            tx.publish("review", thread.id)
            self._recount(tx, thread.id)
