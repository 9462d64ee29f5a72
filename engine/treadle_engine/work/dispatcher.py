"""Decides which queued runs go next. Commits wake it, so nothing polls."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Collection

from treadle_engine.contracts.base import Problem
from treadle_engine.contracts.errors import OUT_OF_REACH, Code, TreadleError
from treadle_engine.delivery import queue
from treadle_engine.store.store import Store
from treadle_engine.store.tables import THREADS, DeliveryRow, ThreadRow
from treadle_engine.store.transaction import Subject
from treadle_engine.threads import runs
from treadle_engine.work.hooks import Hooks
from treadle_engine.work.placement import free_places, host_of
from treadle_engine.work.starter import Starter
from treadle_engine.work.tasks import Tasks, cancel

log = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, store: Store, starter: Starter, hooks: Hooks, tasks: Tasks) -> None:
        self._store = store
        self._starter = starter
        self._hooks = hooks
        self._tasks = tasks
        self._paused = True
        self._woken = asyncio.Event()
        self._starting: dict[str, asyncio.Task[None]] = {}
        # Threads whose blockers are to be looked at again, and whether that may start the agent.
        self._retries: dict[str, bool] = {}
        self.start_carried: Callable[[str], Awaitable[None]]
        """Starts the next run of a thread that has an outside carrier."""
        store.on_commit.append(self._committed)

    def is_starting(self, thread: str | None = None) -> bool:
        return thread in self._starting if thread else bool(self._starting)

    def resume(self) -> None:
        self._paused = False
        self.retry_blocked(recheck=False)

    async def pause(self) -> None:
        self._paused = True
        await cancel(*self._starting.values())

    def abort(self, thread: str) -> None:
        if task := self._starting.get(thread):
            task.cancel()

    async def call_off(self, *threads: str) -> None:
        """Like `abort`, and waits for it."""
        await cancel(*(self._starting[each] for each in threads if each in self._starting))

    def retry_blocked(self, *, recheck: bool) -> None:
        for head in queue.heads(self._store.db):
            if head.hold == "blocker" or self.is_starting(head.recipient):
                self._retries[head.recipient] = recheck or self._retries.get(head.recipient, False)
        self._woken.set()

    async def consider(self, thread: str) -> None:
        """Look at the queues now, and return when that thread's next run has had its chance."""
        if not self._paused:
            self._retries.setdefault(thread, False)
            self._dispatch()
        if task := self._starting.get(thread):
            await asyncio.wait([task])

    async def run(self) -> None:
        while True:
            await self._woken.wait()
            self._woken.clear()
            if self._paused:
                continue
            try:
                self._dispatch()
            except TreadleError as error:
                log.warning("Nothing could be dispatched: %s", error.message)

    def _committed(self, subjects: Collection[Subject]) -> None:
        topics = {topic for topic, _ in subjects}
        if topics & {"agents", "project", "routes", "environments", "hosts"}:
            self.retry_blocked(recheck=False)
        elif topics & {"thread", "settings", "clients"}:
            self._woken.set()

    def _dispatch(self) -> None:
        db = self._store.db
        at_work = {run.thread for run in runs.all_started(db)}
        places: dict[str, int] = {}
        # Threads still in preflight keep their turn, so that runs start in the order they came.
        heads = queue.heads(db)
        promised = Counter(
            host_of(db, head.recipient)
            for head in heads
            if head.recipient in self._starting and head.recipient not in at_work
        )
        for head in heads:
            thread = head.recipient
            if thread in at_work or thread in self._starting:
                continue
            if self._is_gated(db.get(THREADS, thread)):
                continue
            if head.hold == "blocker" and thread not in self._retries:
                continue
            if (host := host_of(db, thread)) not in places:
                places[host] = free_places(db, host)
            if places[host] > promised[host]:
                promised[host] += 1
                self._begin(thread, recheck=self._retries.pop(thread, False))
            elif places[host] <= 0 and head.hold is None:
                self._hold_for_cap(head)

    def _is_gated(self, thread: ThreadRow) -> bool:
        if self._hooks.hold_of(self._store.db, thread) is None:
            return False
        for listener in self._hooks.on_queued:
            listener(thread)
        return True

    def _hold_for_cap(self, head: DeliveryRow) -> None:
        with self._store.transaction() as tx:
            queue.set_hold(tx, head, "cap")

    def _begin(self, thread: str, *, recheck: bool) -> None:
        def finished(_: object) -> None:
            del self._starting[thread]
            self._woken.set()

        self._starting[thread] = self._tasks.spawn(self._start(thread, recheck))
        self._starting[thread].add_done_callback(finished)

    async def _start(self, thread: str, recheck: bool) -> None:
        try:
            if self._store.db.get(THREADS, thread).carried_by:
                await self.start_carried(thread)
            else:
                await self._starter.start_next(thread, recheck=recheck)
        except TreadleError as error:
            problem = Problem.of(error)
            if error.code in OUT_OF_REACH:
                self._starter.wait_for_host(thread, problem)
            elif error.code != Code.STORE_FAILED:
                self._starter.give_up(thread, problem)
        except Exception as error:
            log.exception("The next run of thread %s could not be started", thread)
            message = f"Treadle could not start the run: {error!r}. The engine's log has more."
            self._starter.give_up(thread, Problem(code=Code.INTERNAL, message=message))
