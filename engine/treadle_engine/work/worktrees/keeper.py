"""Brings each worktree to the state that its threads call for. Commits wake it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

import sqlalchemy as sql

from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.store.tables import ENVIRONMENTS, THREADS
from treadle_engine.store.transaction import Subject
from treadle_engine.work.reach import if_in_reach, is_away
from treadle_engine.work.thread_rows import IS_ACTIVE
from treadle_engine.work.worktrees import blockers, rows
from treadle_engine.work.worktrees.preparing import Preparer
from treadle_engine.work.worktrees.retiring import Retirer
from treadle_engine.work.worktrees.rows import Worktree
from treadle_engine.work.worktrees.tables import WORKTREES

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop

log = logging.getLogger(__name__)

Step = Callable[[Worktree], Awaitable[object]]

_RETRY_SECONDS = 600
_RETRY_WRITE_SECONDS = 2

_ITS_THREADS = sql.exists().where(THREADS.c.environment == WORKTREES.c.id)
_NOT_PREPARED = (WORKTREES.c.folder != "whole") | (WORKTREES.c.setup == "due")
_UNSETTLED = sql.select(WORKTREES.c.id).where(
    ENVIRONMENTS.c.id == WORKTREES.c.id,
    sql.case(
        (
            _ITS_THREADS.where(IS_ACTIVE),
            (WORKTREES.c.closed == 1) | ((WORKTREES.c.wanted == 1) & _NOT_PREPARED),
        ),
        (_ITS_THREADS, (ENVIRONMENTS.c.state != "retired") | WORKTREES.c.remove_at.is_not(None)),
        else_=sql.true(),
    ),
)


class Keeper:
    def __init__(self, work: "Workshop") -> None:
        self._work = work
        self._store = work.store
        self._db = work.store.db
        self._woken = asyncio.Event()
        self._has_projects_changed = True
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._under_way: set[str] = set()
        self._retry_at: dict[str, float] = {}
        self.preparer = Preparer(work, self.turn_of)
        self.retirer = Retirer(work)
        work.store.on_commit.append(self._committed)
        work.hosts.on_online.append(self._host_returned)

    def turn_of(self, environment: str) -> asyncio.Lock:
        """Held for anything that makes, saves or removes its folder."""
        return self._turns.setdefault(environment, asyncio.Lock())

    def wake(self) -> None:
        self._woken.set()

    async def run(self) -> None:
        self._forget_dead_ends()
        while True:
            self._woken.clear()
            seconds = self._sweep()
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await self._woken.wait()

    async def look_again(self, worktree: Worktree) -> None:
        """Go on from a job that an obstacle stopped, if that has gone."""
        failure = worktree.failure
        if not (failure and failure.error and failure.error.code in blockers.OBSTACLES):
            return
        obstacle = await blockers.find_obstacle(self._work, worktree)
        # What is only in the way of setup does not keep the folder from being made.
        if obstacle is None or obstacle.problem != failure.error:
            with self._store.transaction() as tx:
                if (now := rows.find_worktree(tx, worktree.id)) and now.failure == failure:
                    self.preparer.begin_next(tx, worktree.id)

    def _forget_dead_ends(self) -> None:
        """A crash just as a job failed leaves it with nothing on offer, so it is tried again."""
        for row in self._db.all(WORKTREES, WORKTREES.c.job.is_not(None)):
            worktree = rows.read_worktree(self._db, row.id)
            if worktree.failure and not worktree.failure.offers:
                with self._store.transaction() as tx:
                    rows.forget_job(tx, worktree)

    def _committed(self, subjects: Collection[Subject]) -> None:
        topics = {topic for topic, _ in subjects}
        self._has_projects_changed |= "project" in topics
        if topics & {"thread", "project", "environments", "terminals", "hosts"}:
            self._woken.set()

    def _host_returned(self, host: str) -> None:
        self._retry_at.clear()
        self._has_projects_changed = True
        self._woken.set()

    def _sweep(self) -> float | None:
        """Starts what is due, and returns the seconds until the next thing is."""
        if self._has_projects_changed:
            self._has_projects_changed = False
            self._work.tasks.spawn(self._follow_projects())
        now, waits = self._store.clock.now(), []
        for (environment,) in self._db.query(_UNSETTLED):
            if environment in self._under_way or not (plan := self._plan(environment)):
                continue
            due = max(plan[0], self._retry_at.get(environment, 0))
            if due > now:
                waits.append(due - now)
            else:
                self._under_way.add(environment)
                self._work.tasks.spawn(self._take_step(environment))
        return min(waits, default=None)

    def _plan(self, environment: str) -> tuple[float, Step] | None:
        """The next step, and when it is due."""
        if (worktree := rows.find_worktree(self._db, environment)) is None:
            return None
        hosts, host = self._work.hosts, worktree.place.host
        if not self._db.count(THREADS, THREADS.c.environment == environment):
            return None if is_away(hosts, host) else (0, self._drop)
        if not hosts.is_online(host):
            return None
        if rows.active_thread(self._db, environment):
            return None if worktree.job or worktree.is_prepared else (0, self._prepare)
        threads = rows.threads_in(self._db, environment)
        if not threads or self.retirer.is_busy(environment):
            return None
        if worktree.place.state != "retired":
            archived_at = max(thread.archived_at or 0 for thread in threads)
            return archived_at + limits.ARCHIVE_GRACE_SECONDS, self.retirer.retire
        return (worktree.row.remove_at, self._remove) if worktree.row.remove_at else None

    async def _take_step(self, environment: str) -> None:
        try:
            async with self.turn_of(environment):
                plan = self._plan(environment)
                if plan and plan[0] <= self._store.clock.now():
                    await plan[1](rows.read_worktree(self._db, environment))
            self._retry_at.pop(environment, None)
        except Exception as error:
            self._retry_at[environment] = self._store.clock.now() + _RETRY_SECONDS
            if not isinstance(error, TreadleError):
                raise
            if error.code == Code.STORE_FAILED:
                self._retry_at[environment] = self._store.clock.now() + _RETRY_WRITE_SECONDS
            log.warning("Worktree %s is tried again later: %s", environment, error.message)
        finally:
            self._under_way.discard(environment)
            self._woken.set()

    async def _prepare(self, worktree: Worktree) -> None:
        with self._store.transaction() as tx:
            if worktree.row.wanted:
                self.preparer.begin_next(tx, worktree.id)
            else:
                rows.change(tx, worktree.id, state="provisioning", closed=False)

    async def _remove(self, worktree: Worktree) -> None:
        await self.retirer.remove(worktree, discard=worktree.row.discard)

    async def _drop(self, worktree: Worktree) -> None:
        """Its only thread chose another place before it had done anything here."""
        await self.retirer.release(worktree)
        with self._store.transaction() as tx:
            tx.delete(ENVIRONMENTS, ENVIRONMENTS.c.id == worktree.id)
            tx.publish("environments")

    async def _follow_projects(self) -> None:
        """A project may have moved, been trusted, or got its first commit."""
        live = (WORKTREES.c.folder == "whole") | WORKTREES.c.job.is_not(None)
        for row in self._db.all(WORKTREES, live):
            if (worktree := rows.find_worktree(self._db, row.id)) is None:
                continue
            if row.folder == "whole" and row.source != worktree.checkout.source:
                with suppress(TreadleError):
                    await self._work.hosts.of(worktree.place.host).worktrees.repair(
                        worktree.checkout
                    )
                    with self._store.transaction() as tx:
                        rows.change(tx, row.id, source=worktree.checkout.source)
            with if_in_reach():
                await self.look_again(worktree)
