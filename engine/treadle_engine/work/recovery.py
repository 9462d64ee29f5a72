"""Ends started runs with the truth: after a crash, at shutdown, and when a write fails.

A turn on another host outlives a crash or a shutdown, and the next engine adopts it.
"""

import asyncio
import logging
from typing import TYPE_CHECKING

from treadle_engine.contracts.base import LOCAL_HOST, Problem
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.delivery import deliveries
from treadle_engine.store import feed
from treadle_engine.store.backups import RESTORED_MARK
from treadle_engine.store.tables import DELIVERIES, META, RUNS
from treadle_engine.store.transaction import Transaction
from treadle_engine.threads import journal, runs
from treadle_engine.work.adoption import goes_on_remotely
from treadle_engine.work.carriers import Carrier
from treadle_engine.work.carrying import leases
from treadle_engine.work.ending import attempt_of, end_turn, end_unstarted, return_to_queue
from treadle_engine.work.placement import host_of

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop

log = logging.getLogger(__name__)

_CRASHED = Problem(code=Code.ENGINE_STOPPED, message="Treadle was cut off during this run.")
_QUIT = Problem(code=Code.ENGINE_STOPPED, message="Treadle was closed during this run.")
_RESTORED = Problem(
    code=Code.ENGINE_STOPPED,
    message="The store was restored from a backup that was taken before this run had ended.",
)
_RETRY_SECONDS = 5
# What a slow link leaves open is closed on the next connection.
_REMOTE_CLOSE_SECONDS = 1


class Recovery:
    def __init__(self, work: "Workshop") -> None:
        self._work = work
        self._store = work.store
        self._carriers = work.carriers
        self._halting: asyncio.Task[None] | None = None

    async def at_start(self) -> None:
        if self._store.db.meta(RESTORED_MARK) is None:
            await self._halt(_CRASHED)
        else:
            await self._after_restore()
        self._store.on_failed_write.append(self._write_failed)
        self._work.dispatcher.resume()

    async def at_shutdown(self) -> None:
        self._store.on_failed_write.clear()
        if self._halting:
            self._halting.cancel()
        try:
            await self._halt(_QUIT)
        except TreadleError as error:
            log.warning("The next start will settle the live runs: %s", error.message)

    async def _after_restore(self) -> None:
        """Whatever was unsettled in the backup may have gone out since it was taken."""
        with self._store.transaction() as tx:
            for delivery in tx.all(DELIVERIES, DELIVERIES.c.state == "claimed"):
                deliveries.move(tx, delivery.id, "uncertain")
        await self._halt(_RESTORED)
        with self._store.transaction() as tx:
            for run in tx.all(RUNS, RUNS.c.status == "queued", order=RUNS.c.ordinal):
                end_unstarted(tx, run, "uncertain", _RESTORED)
            feed.start_afresh(tx)
            tx.delete(META, META.c.id == RESTORED_MARK)

    def _write_failed(self, failure: TreadleError) -> None:
        if self._halting is None or self._halting.done():
            problem = Problem.of(failure)
            self._halting = self._work.tasks.spawn(self._halt_until_stored(problem))

    async def _halt_until_stored(self, problem: Problem) -> None:
        """Agents must not work on unrecorded, so they are stopped even if that cannot be stored."""
        log.warning("Live runs are stopped: %s", problem.message)
        while True:
            try:
                await self._halt(problem)
                break
            except TreadleError:
                await asyncio.sleep(_RETRY_SECONDS)
        # The pause keeps a write that goes on failing from becoming a busy loop.
        await asyncio.sleep(1)
        self._work.dispatcher.resume()

    async def _halt(self, problem: Problem) -> None:
        await self._work.dispatcher.pause()
        try:
            with self._store.transaction() as tx:
                _end_started_runs(tx, problem)
        finally:
            await self._close_carriers(problem)
        db = self._store.db
        ended = [run for run in db.all(RUNS, runs.IS_STARTED) if attempt_of(db, run).ending]
        settling = {run: self._work.settler.settle(run.id) for run in ended}
        # Another host's evidence is taken when that host is in reach, by this engine or the next.
        here = [task for run, task in settling.items() if host_of(db, run.thread) == LOCAL_HOST]
        await asyncio.gather(*map(asyncio.shield, here))

    async def _close_carriers(self, problem: Problem) -> None:
        def is_spared(carrier: Carrier) -> bool:
            run = runs.started_run(self._store.db, carrier.thread)
            is_serving = self._carriers.of_thread(carrier.thread) is carrier
            return run is not None and is_serving and goes_on_remotely(self._store.db, run)

        alive = self._carriers.alive()
        doomed = [each for each in alive if problem != _QUIT or not is_spared(each)]
        for carrier in doomed:
            carrier.closed_for = problem
        await asyncio.gather(
            self._carriers.close(*(each for each in doomed if each.host == LOCAL_HOST)),
            *(self._close_if_in_reach(each) for each in doomed if each.host != LOCAL_HOST),
        )

    async def _close_if_in_reach(self, carrier: Carrier) -> None:
        closing = self._carriers.dismiss(carrier)
        await asyncio.wait([closing], timeout=_REMOTE_CLOSE_SECONDS)


def _end_started_runs(tx: Transaction, problem: Problem) -> None:
    for run in tx.all(RUNS, runs.IS_STARTED):
        state = tx.get(DELIVERIES, run.delivery).state
        is_carried = state == "delivered" and leases.is_leased(tx, run)
        if problem in (_CRASHED, _QUIT) and (is_carried or goes_on_remotely(tx, run)):
            # Its agent outlives this engine, and goes on under the next.
            continue
        if state == "claimed" and not attempt_of(tx, run).ending:
            return_to_queue(tx, run)
        else:
            last_heard = (
                journal.last_time(tx, run.thread) if problem in (_CRASHED, _RESTORED) else None
            )
            end_turn(tx, run, "cut", problem, at=last_heard)
