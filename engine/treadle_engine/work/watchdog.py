"""All that depends on time: claims, silence, idle agents, blockers and keeping the machine awake.

It counts awake time, so a sleep alone makes nothing expire. With nothing to watch it has no timer.
"""

import asyncio
import logging
from collections import Counter
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import TYPE_CHECKING

from treadle_engine.contracts import limits
from treadle_engine.contracts.base import LOCAL_HOST, Problem
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.delivery import deliveries, queue
from treadle_engine.store.tables import RUNS, THREADS, RunRow
from treadle_engine.store.transaction import Subject, Transaction
from treadle_engine.threads import runs
from treadle_engine.work.placement import host_of, started_on

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop

log = logging.getLogger(__name__)

_SWEEP_SECONDS = 5
# Looking at a blocker again may start an agent, so the pauses grow.
_LONGEST_RECHECK_PAUSE = 120
_EXPIRED = Problem(
    code=Code.CLAIM_EXPIRED, message="Time ran out before the agent showed that it had the message."
)


class Watchdog:
    def __init__(self, work: "Workshop") -> None:
        self._work = work
        self._store = work.store
        self._carriers = work.carriers
        self._woken = asyncio.Event()
        self._recheck_pause = _SWEEP_SECONDS
        self._next_recheck = 0.0
        self.on_sweep: list[Callable[[Transaction], None]] = []
        """In the commit of each sweep that finds a run at work."""
        work.store.on_commit.append(self._committed)

    async def run(self) -> None:
        next_sweep, awake_wanted = 0.0, False
        while True:
            self._woken.clear()
            if self._store.clock.awake() >= next_sweep:
                next_sweep = self._store.clock.awake() + _SWEEP_SECONDS
                self.sweep()
            self._let_go_of_foreign_threads()
            at_work = bool(runs.all_started(self._store.db))
            at_work_here = bool(started_on(self._store.db, LOCAL_HOST))
            if at_work_here != awake_wanted:
                awake_wanted = at_work_here
                await self._work.hosts.local.keep_awake(at_work_here)
            watching = at_work or self._carriers.serving() or self._any_blocked()
            with suppress(TimeoutError):
                async with asyncio.timeout(_SWEEP_SECONDS if watching else None):
                    await self._woken.wait()

    def sweep(self) -> None:
        started = self._store.db.all(RUNS, runs.IS_STARTED)
        try:
            if started:
                self._sweep_runs(started)
        except TreadleError as error:
            log.warning("The sweep could not write: %s", error.message)
        self._stop_idle_agents({run.thread for run in started})
        self._recheck_blockers()

    def _committed(self, subjects: Collection[Subject]) -> None:
        if any(topic == "thread" for topic, _ in subjects):
            self._woken.set()

    def _sweep_runs(self, started: list[RunRow]) -> None:
        with self._store.transaction() as tx:
            for listener in self.on_sweep:
                listener(tx)
            # Renewing comes first, so that only a claim which nobody works on can run out.
            claimed = deliveries.under_claim(tx)
            worked_on = [row.id for row in claimed if self._works_on(row.required_thread)]
            deliveries.renew(tx, worked_on)
            expired = {delivery.id for delivery in deliveries.expire_claims(tx)}
            for run in started:
                if run.delivery in expired:
                    self._work.turns.end(tx, run, "cut", _EXPIRED)
                elif run.status == "running" and self._carriers.quiet_seconds(run.thread):
                    tx.publish("thread", run.thread)

    def _works_on(self, thread: str) -> bool:
        # An outside carrier's lease stands for its claim.
        if self._store.db.get(THREADS, thread).carried_by:
            return True
        if not self._work.hosts.is_online(host_of(self._store.db, thread)):
            return True
        is_starting = self._work.dispatcher.is_starting(thread)
        return is_starting or self._carriers.of_thread(thread) is not None

    def _stop_idle_agents(self, at_work: set[str]) -> None:
        now = self._store.clock.awake()
        idle = [carrier for carrier in self._carriers.serving() if carrier.thread not in at_work]
        idle.sort(key=lambda carrier: carrier.last_heard, reverse=True)
        counted: Counter[str] = Counter()
        for carrier in idle:
            carrier.idle_since = carrier.idle_since or now
            counted[carrier.host] += 1
            too_many = counted[carrier.host] > limits.IDLE_AGENTS
            if too_many or now - carrier.idle_since >= limits.AGENT_IDLE_SECONDS:
                self._carriers.dismiss(carrier)

    def _let_go_of_foreign_threads(self) -> None:
        """At once, so that the user can open such a thread in its own client again."""
        db = self._store.db
        for carrier in self._carriers.serving():
            thread = db.find(THREADS, carrier.thread)
            if thread is None or thread.stands_for is None or runs.started_run(db, thread.id):
                continue
            head = queue.head_of(db, thread.id)
            if head is None or head.hold == "blocker":
                self._carriers.dismiss(carrier)

    def _any_blocked(self) -> bool:
        return any(head.hold == "blocker" for head in queue.heads(self._store.db))

    def _recheck_blockers(self) -> None:
        now = self._store.clock.awake()
        if self._any_blocked():
            if now >= self._next_recheck:
                self._next_recheck = now + self._recheck_pause
                self._recheck_pause = min(2 * self._recheck_pause, _LONGEST_RECHECK_PAUSE)
                self._work.dispatcher.retry_blocked(recheck=True)
        elif not self._work.dispatcher.is_starting():
            self._recheck_pause, self._next_recheck = _SWEEP_SECONDS, 0.0
