"""Who carries which attempt, and what becomes of an attempt whose carrier is gone."""

import asyncio
import json
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from treadle_engine.contracts import events
from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.base import Problem
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.preflight import Finding
from treadle_engine.contracts.runs import Hold
from treadle_engine.delivery import queue
from treadle_engine.store.tables import ATTEMPTS, RUNS, THREADS, AttemptRow, RunRow, ThreadRow
from treadle_engine.store.transaction import Reader, Subject, Transaction
from treadle_engine.threads import attempts, journal, runs
from treadle_engine.work.carrying import leases, standing
from treadle_engine.work.carrying.starter import OutsideStarter
from treadle_engine.work.carrying.tables import LEASES
from treadle_engine.work.ending import return_to_queue
from treadle_engine.work.hooks import Advice

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop

_UNCONFIRMED = events.NoteAdded(
    level="warning",
    text="The carrier did not confirm the stop. Treadle cannot end its agent, which may still be "
    "at work.",
)


class Carrying:
    def __init__(self, work: "Workshop") -> None:
        self._work = work
        self._store = work.store
        self._asking: Counter[tuple[str, str]] = Counter()
        self._clients_changed = asyncio.Event()
        self.starter = OutsideStarter(work)
        work.dispatcher.start_carried = self.starter.start_next
        work.hooks.gates.append(self._gate)
        work.hooks.on_queued.append(self._show_blocker)
        work.hooks.advisers.append(self._advise)
        work.watchdog.on_sweep.append(self.sweep)
        work.store.on_commit.append(self._committed)

    def recover(self) -> None:
        """The time that the engine was away does not count against a carrier."""
        if leased := leases.leased_runs(self._store.db):
            with self._store.transaction() as tx:
                for run in leased:
                    restart = leases.cut_short if run.status == "stopping" else leases.renew
                    restart(tx, run)

    async def run(self) -> None:
        while await self._clients_changed.wait():
            self._clients_changed.clear()
            self._work.watchdog.sweep()

    def require_carrier(self, db: Reader, actor: Actor, attempt: str, epoch: int) -> AttemptRow:
        """The live attempt that this actor has claimed, under this epoch and from this engine."""
        row = self._live_attempt(db, actor, attempt)
        lease = db.get(LEASES, row.id)
        if lease.holder != actor.id:
            raise TreadleError(Code.STALE, "You have not claimed that attempt. Claim it first.")
        if epoch != row.epoch:
            message = f"The attempt is at epoch {row.epoch}, not {epoch}: another has taken over."
            raise TreadleError(Code.STALE, message)
        if lease.incarnation != self._store.incarnation:
            message = "The engine has restarted since that claim. Claim the attempt again."
            raise TreadleError(Code.STALE, message)
        return row

    def claim(self, tx: Transaction, actor: Actor, attempt: str) -> str:
        row = self._live_attempt(tx, actor, attempt)
        run, taken_over = tx.get(RUNS, row.run), tx.get(LEASES, row.id).holder is not None
        if taken_over:
            attempts.take_over(tx, row, actor.id)
            runs.attempt_over(tx, run)
        tx.update(LEASES, row.id, holder=actor.id, incarnation=tx.incarnation)
        leases.renew(tx, run)
        return row.id

    @contextmanager
    def asking(self, thread: str, actor: Actor) -> Iterator[None]:
        """A run starts only while its carrier asks for one, so an absent one takes no place."""
        self._asking[thread, actor.id] += 1
        try:
            yield
        finally:
            self._asking -= Counter([(thread, actor.id)])

    def sweep(self, tx: Transaction) -> None:
        for run in leases.leased_runs(tx):
            carrier = tx.get(THREADS, run.thread).carried_by
            assert carrier, "a thread keeps a carrier while a run of its is leased"
            if why := standing.why_unable(tx, tx.now, carrier, run.thread):
                self._abandon(tx, run, Problem(code=Code.CARRIER_MISSING, message=why))
            elif tx.get(LEASES, run.attempt).expires <= tx.awake:
                message = f"Its carrier, “{standing.name_of(carrier)}”, stopped reporting."
                self._abandon(tx, run, Problem(code=Code.CLAIM_EXPIRED, message=message))

    def _abandon(self, tx: Transaction, run: RunRow, problem: Problem) -> None:
        if run.status == "starting":
            return_to_queue(tx, run)
            return
        if run.status == "stopping":
            journal.append(tx, run.thread, _UNCONFIRMED, run=run.id, attempt=run.attempt)
        self._work.turns.end(tx, run, "cut", problem)

    def _live_attempt(self, db: Reader, actor: Actor, reference: str) -> AttemptRow:
        attempt = db.resolve(ATTEMPTS, reference, "attempt")
        require_carried_by(db.get(THREADS, attempt.thread), actor)
        run = runs.started_run(db, attempt.thread)
        if run is None or run.attempt != attempt.id or attempt.ending:
            message = "That attempt is over. Stop its agent, and start the next attempt."
            raise TreadleError(Code.STALE, message)
        return attempt

    def _gate(self, db: Reader, thread: ThreadRow) -> Hold | None:
        if thread.carried_by is None:
            return None
        if blockers := self._blockers(thread):
            return Hold(reason="blocker", message=blockers[0].message, blockers=blockers)
        if (thread.id, thread.carried_by) in self._asking:
            return None
        name = standing.name_of(thread.carried_by)
        return Hold(reason="carrier", message=f"Waits for its carrier, “{name}”, to take it.")

    def _show_blocker(self, thread: ThreadRow) -> None:
        """A run that nobody can take needs the user. One whose carrier is only away does not."""
        head = queue.head_of(self._store.db, thread.id) if thread.carried_by else None
        if head is None:
            return
        blockers = self._blockers(thread)
        shown = {each["code"] for each in json.loads(head.blockers or "[]")}
        if bool(blockers) != (Code.CARRIER_MISSING in shown):
            with self._store.transaction() as tx:
                queue.set_hold(tx, head, "blocker" if blockers else None, blockers)

    async def _advise(self, thread: ThreadRow) -> Advice:
        return Advice(self._blockers(thread))

    def _blockers(self, thread: ThreadRow) -> list[Finding]:
        return standing.blockers(self._store.db, self._store.clock.now(), thread)

    def _committed(self, subjects: Collection[Subject]) -> None:
        if any(topic == "clients" for topic, _ in subjects):
            self._clients_changed.set()


def require_carried_by(thread: ThreadRow, actor: Actor) -> None:
    if thread.carried_by is None:
        message = "Treadle runs this thread's agent itself, so it has no outside carrier."
        raise TreadleError(Code.UNSUPPORTED, message)
    if thread.carried_by != actor.id:
        message = f"Only “{standing.name_of(thread.carried_by)}” carries this thread."
        raise TreadleError(Code.CONFLICT, message)
