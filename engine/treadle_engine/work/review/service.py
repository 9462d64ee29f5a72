"""A thread's changes by scope, with the line counts that the rest of Treadle shows for it."""

import asyncio
import logging
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakValueDictionary

from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.evidence import Change
from treadle_engine.contracts.jobs import Job
from treadle_engine.contracts.review import Changes
from treadle_engine.store.tables import ENVIRONMENTS, THREADS, RunRow, ThreadRow
from treadle_engine.store.transaction import Transaction
from treadle_engine.threads.records import RunEnded
from treadle_engine.work.reach import without_waiting
from treadle_engine.work.review.briefing import brief
from treadle_engine.work.review.comments import set_mark
from treadle_engine.work.review.reverts import Reverts
from treadle_engine.work.review.scopes import Scopes, handover_kind
from treadle_engine.work.thread_rows import IS_KEPT, find_thread

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop

log = logging.getLogger(__name__)

_FEW_RUNS = 50


class _Counts(NamedTuple):
    added: int
    removed: int


class Review:
    def __init__(self, work: "Workshop") -> None:
        self._work = work
        self._db = work.store.db
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._recounts: WeakValueDictionary[str, asyncio.Task[Changes]] = WeakValueDictionary()
        self.reverts = Reverts(work)
        work.hooks.before_receipt.append(self._count_run)
        work.hooks.briefers.append(brief)
        work.jobs.on_end.append(self._job_ended)

    async def unreviewed(self, thread: ThreadRow) -> Changes:
        scopes = await self._scopes(thread)
        return await scopes.unreviewed(await scopes.now())

    async def all_changes(self, thread: str) -> Changes:
        """The thread's line counts follow the reply, and so take in edits made by hand."""
        async with self._turns.setdefault(thread, asyncio.Lock()):
            before = find_thread(self._db, thread)
            scopes = await self._scopes(before)
            changes = await scopes.all(await scopes.now())
            counts, now = _counts_of(changes.items), find_thread(self._db, thread)
            # A run that ended in the meantime has brought newer counts.
            if now.last_run == before.last_run and counts != (now.added, now.removed):
                with self._work.store.transaction() as tx:
                    _keep(tx, thread, counts)
        return changes

    async def counted(self, thread: str) -> None:
        """Returns once the line counts have caught up with the jobs that have ended."""
        if recount := self._recounts.get(thread):
            await asyncio.wait([recount])

    async def _scopes(self, thread: ThreadRow) -> Scopes:
        """It reads the receipt of every run, which for a long thread would hold up the rest."""
        read = partial(Scopes, host=self._work.hosts.of_thread(thread), thread=thread)
        is_long = thread.runs > _FEW_RUNS
        return await self._work.store.read_aside(read) if is_long else read(self._db)

    async def _count_run(self, run: RunRow, receipt: RunEnded) -> Callable[[Transaction], None]:
        counts = None
        if receipt.changes:
            scopes = await self._scopes(self._db.get(THREADS, run.thread))
            try:
                counts = _counts_of(await scopes.all_with(receipt))
            except TreadleError as error:
                log.warning("Thread %s could not be counted: %s", run.thread, error.message)

        def change(tx: Transaction) -> None:
            tx.publish("review", run.thread)
            if counts is not None:
                _keep(tx, run.thread, counts)

        return change

    def _job_ended(self, tx: Transaction, job: Job) -> None:
        if job.parent or job.kind not in ("revert", "commit", "land"):
            return
        environment = tx.get(ENVIRONMENTS, tx.get(THREADS, job.thread).environment)
        is_handed_over = job.kind == handover_kind(managed=environment.managed)
        # The user's own folder may have seen hundreds of threads, and a worktree only a few.
        sharing = THREADS.c.environment == environment.id
        affected = sharing if environment.managed else THREADS.c.id == job.thread
        for thread in tx.all(THREADS, affected, IS_KEPT):
            if is_handed_over and job.status == "succeeded":
                set_mark(tx, thread.id, None)
            self._recount(tx, thread.id)

    def _recount(self, tx: Transaction, thread: str) -> None:
        def begin() -> None:
            with without_waiting():
                self._recounts[thread] = self._work.tasks.spawn(self.all_changes(thread))

        tx.publish("review", thread)
        tx.after_commit(begin)


def _counts_of(changes: list[Change]) -> _Counts:
    own = [change for change in changes if not change.meanwhile]
    return _Counts(sum(each.added for each in own), sum(each.removed for each in own))


def _keep(tx: Transaction, thread: str, counts: _Counts) -> None:
    tx.update(THREADS, thread, **counts._asdict())
    tx.publish("thread", thread)
