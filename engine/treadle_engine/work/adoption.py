"""Takes up the turns that go on at another host: after a start, and after each lost link.

What is owed to a host is read from the store, so there is no second queue to get out of step.
"""

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING, cast

from treadle_engine.contracts import events
from treadle_engine.contracts.base import LOCAL_HOST, Problem
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host_links import RemoteHost, waiting_for_host
from treadle_engine.delivery import deliveries
from treadle_engine.store.tables import ATTEMPTS, DELIVERIES, ROUTES, RUNS, THREADS, RunRow
from treadle_engine.store.transaction import Condition, Reader, Transaction
from treadle_engine.threads import journal, runs
from treadle_engine.threads.attempts import Fence
from treadle_engine.work.approvals import answers_given
from treadle_engine.work.carriers import Carrier
from treadle_engine.work.carrying import leases
from treadle_engine.work.ending import attempt_of, removal_of, return_to_queue, turn_is_live
from treadle_engine.work.placement import host_of, started_on
from treadle_engine.work.projects import workspace_of

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop

_UNCONFIRMED = events.NoteAdded(
    level="warning",
    text="The host was revoked before it confirmed the stop. If it was out of reach, its agent "
    "may still be at work.",
)


def goes_on_remotely(db: Reader, run: RunRow) -> bool:
    """Whether its turn outlives this engine, in the care of a host's daemon."""
    is_remote = host_of(db, run.thread) != LOCAL_HOST
    return is_remote and turn_is_live(db, run) and not leases.is_leased(db, run)


class Adoption:
    def __init__(self, work: "Workshop") -> None:
        self._work = work
        self._store = work.store
        self._db = work.store.db
        self._carriers = work.carriers
        work.hosts.on_connected.append(self._connected)
        work.hosts.on_revoked.append(self._revoked)
        work.observer.before_remote_exit = self._before_exit

    async def recover(self) -> None:
        """At the start, before any batch is read. No host is asked."""
        for run in self._db.all(RUNS, runs.IS_STARTED):
            if goes_on_remotely(self._db, run):
                self._carriers.add(await self._carrier_of(run))
                with self._store.transaction() as tx:
                    deliveries.adopt_claims(tx, run.id)

    async def _carrier_of(self, run: RunRow) -> Carrier:
        host = host_of(self._db, run.thread)
        thread, attempt = self._db.get(THREADS, run.thread), attempt_of(self._db, run)
        agent = await self._work.agents.on(host).recall(thread.agent)
        start = runs.start_of(self._db, run)
        assert start, "a live turn has started"
        route = self._db.first(ROUTES, ROUTES.c.name == start.body.route)
        return Carrier(
            id=attempt.carrier,
            host=host,
            thread=thread.id,
            workspace=workspace_of(self._db, thread),
            route_url=route.url if route else None,
            fence=Fence(attempt.id, attempt.epoch, attempt.checkpoint, attempt.checkpoint_revision),
            last_heard=self._store.clock.awake(),
            abilities=agent.probe.abilities if agent and agent.probe else (),
            last_batch=attempt.checkpoint,
        )

    async def _connected(self, name: str, host: RemoteHost) -> None:
        # No run starts there until it is online, so from here on nothing is on its way.
        await self._call_off_starts(name)
        known, turns = self._carriers.alive(name), self._turns_on(name)
        living = {carrier.id for carrier in await host.living_carriers()}
        for carrier in known:
            carrier.last_heard = self._store.clock.awake()
        await asyncio.gather(*(self._take_up(host, run, living) for run in turns))
        needed = {carrier.id for carrier in self._carriers.serving()}
        await asyncio.gather(*map(host.close_session, living - needed))
        if gone := [each for each in known if each.id not in living]:
            for carrier in gone:
                self._carriers.retire(carrier)
            self._work.tasks.spawn(self._give_up_on(host, gone))

    async def _call_off_starts(self, name: str) -> None:
        await self._work.dispatcher.call_off(*(run.thread for run in started_on(self._db, name)))
        for run in started_on(self._db, name):
            is_own = not leases.is_leased(self._db, run)
            if run.status == "starting" and is_own and not attempt_of(self._db, run).ending:
                with self._store.transaction() as tx:
                    return_to_queue(tx, run)

    def _turns_on(self, name: str) -> list[RunRow]:
        return [run for run in started_on(self._db, name) if goes_on_remotely(self._db, run)]

    async def _take_up(self, host: RemoteHost, run: RunRow, living: set[str]) -> None:
        in_doubt = deliveries.under_claim(self._db, deliveries.OF_A_RUN & _of(run))
        never_taken = [each for each in in_doubt if not await host.took(each.id)]
        # Its events have been arriving meanwhile.
        run = self._db.get(RUNS, run.id)
        if not turn_is_live(self._db, run):
            return
        if never_taken:
            with self._store.transaction() as tx:
                for delivery in never_taken:
                    if delivery.kind == "steer":
                        self._work.turns.steer_again(tx, delivery.id)
                if any(delivery.kind == "run" for delivery in never_taken):
                    self._take_back(tx, run)
                    return
        if (carrier := attempt_of(self._db, run).carrier) in living:
            await self._carry_out_owed(host, run, carrier)

    async def _before_exit(self, carrier: Carrier) -> None:
        """A host closes an idle agent, and that must not put an unsent message in doubt."""
        run = self._live_turn_of(carrier)
        if run is None or self._work.dispatcher.is_starting(run.thread):
            return
        if self._db.get(DELIVERIES, run.delivery).state != "dispatching":
            return
        host = cast(RemoteHost, self._work.hosts.of(carrier.host))
        with suppress(TreadleError):
            with waiting_for_host():
                taken = await host.took(run.delivery)
            if not taken and (run := self._live_turn_of(carrier)):
                with self._store.transaction() as tx:
                    self._take_back(tx, run)

    def _live_turn_of(self, carrier: Carrier) -> RunRow | None:
        run = runs.started_run(self._db, carrier.thread)
        is_its_own = run and run.attempt == carrier.fence.attempt and turn_is_live(self._db, run)
        return run if is_its_own else None

    def _take_back(self, tx: Transaction, run: RunRow) -> None:
        """The message never reached the host, so it is as if it had never left."""
        tx.update(ATTEMPTS, run.attempt, snapshot=None)
        for steer in deliveries.under_claim(tx, (DELIVERIES.c.kind == "steer") & _of(run)):
            deliveries.move(tx, steer.id, "failed")
        if run.status == "stopping":
            deliveries.move(tx, run.delivery, "pending")
            deliveries.move(tx, run.delivery, "cancelled")
            self._work.turns.end(tx, run, "cancelled")
        else:
            return_to_queue(tx, run)

    async def _carry_out_owed(self, host: RemoteHost, run: RunRow, carrier: str) -> None:
        """A host ignores a stop or an answer that it has had before."""
        if run.status != "stopping":
            answers = answers_given(self._db, run)
            await asyncio.gather(*(host.answer(carrier, answer) for answer in answers))
        elif self._db.get(THREADS, run.thread).deleted_at is None:
            await host.stop_turn(carrier)
        elif doomed := self._carriers.of_thread(run.thread):
            self._carriers.retire(doomed)

    async def _give_up_on(self, host: RemoteHost, gone: list[Carrier]) -> None:
        """Their last events come first. A host that has lost its files has none to give."""
        await host.drained()
        for carrier in gone:
            if self._carriers.named(carrier.host, carrier.id):
                message = f"{carrier.host} no longer has this run's agent, nor word of its end."
                self._cut(carrier, Problem(code=Code.AGENT_EXITED, message=message))

    async def _revoked(self, name: str) -> None:
        await self._call_off_starts(name)
        with self._store.transaction() as tx:
            for run in self._turns_on(name):
                if run.status == "stopping":
                    journal.append(tx, run.thread, _UNCONFIRMED, run=run.id, attempt=run.attempt)
                self._work.turns.end(tx, run, "cut", removal_of(name))
        for carrier in self._carriers.alive(name):
            self._work.observer.forget(carrier)

    def _cut(self, carrier: Carrier, problem: Problem) -> None:
        if run := self._live_turn_of(carrier):
            with self._store.transaction() as tx:
                self._work.turns.end(tx, run, "cut", problem)
        self._work.observer.forget(carrier)


def _of(run: RunRow) -> Condition:
    return DELIVERIES.c.run == run.id
