"""Commits what agents do: each batch with its checkpoint, and all that are ready in one go."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from typing import get_args

from pydantic_core import to_json

from treadle_engine.contracts import events
from treadle_engine.contracts.base import LOCAL_HOST, Problem
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.evidence import Usage
from treadle_engine.contracts.host import EventBatch, Host
from treadle_engine.delivery import deliveries, inbox_offers
from treadle_engine.store.store import Store
from treadle_engine.store.tables import (
    ATTEMPTS,
    DELIVERIES,
    RECORDS,
    RUNS,
    SESSIONS,
    THREADS,
    AttemptRow,
    RunRow,
)
from treadle_engine.store.transaction import Transaction
from treadle_engine.threads import attempts, journal, runs
from treadle_engine.threads.attempts import Fence
from treadle_engine.threads.records import Observation, Origin
from treadle_engine.work import backlog
from treadle_engine.work.agents import mark_signed_out
from treadle_engine.work.approvals import Approvals
from treadle_engine.work.carriers import Carrier, Carriers
from treadle_engine.work.ending import Outcome, end_turn, removal_of, turn_is_live
from treadle_engine.work.hosts.service import Hosts
from treadle_engine.work.instructions import PROJECT_INSTRUCTIONS
from treadle_engine.work.routes.blame import blaming_route
from treadle_engine.work.settler import Settler

log = logging.getLogger(__name__)

_CANNOT_WRITE = (Code.STORE_FAILED, Code.STALE)
_RETRY_SECONDS = 5
_Ending = events.TurnEnded | events.AgentExited
_OBSERVATIONS = set(get_args(Observation))
_MERGE_USAGE = "UPDATE threads SET usage = json_patch(ifnull(usage, '{}'), ?) WHERE id = ?"


class Observer:
    def __init__(
        self,
        store: Store,
        hosts: Hosts,
        carriers: Carriers,
        approvals: Approvals,
        settler: Settler,
    ) -> None:
        self._store = store
        self._hosts = hosts
        self._carriers = carriers
        self._approvals = approvals
        self._settler = settler
        self._progressed = asyncio.Event()
        self.before_remote_exit: Callable[[Carrier], Awaitable[None]]
        """Awaited before the exit of a carrier on another host is committed."""
        hosts.workers.append(self.observe)

    async def observe(self, name: str, host: Host) -> None:
        while batches := await host.receive():
            if name == LOCAL_HOST:
                self.commit(name, batches)
            else:
                await self._commit_remote(name, batches)

    async def _commit_remote(self, host: str, batches: list[EventBatch]) -> None:
        for batch in filter(_exit_in, batches):
            if carrier := self._carriers.named(host, batch.carrier):
                await self.before_remote_exit(carrier)
        # Asking the host for more tells it that these are stored.
        while not self.commit(host, batches):
            await asyncio.sleep(_RETRY_SECONDS)

    async def caught_up(self, host: str, carrier: str, batch: int) -> None:
        """Wait until that batch has been dealt with, or its carrier is gone."""
        while (found := self._carriers.named(host, carrier)) and found.last_batch < batch:
            self._progressed.clear()
            await self._progressed.wait()

    def forget(self, carrier: Carrier) -> None:
        """Nothing more will be heard of it."""
        self._carriers.forget(carrier)
        self._progressed.set()

    def commit(self, host: str, batches: list[EventBatch]) -> bool:
        """False when the store cannot be written to."""
        try:
            self._commit_together(host, batches)
        except Exception as error:
            if isinstance(error, TreadleError) and error.code in _CANNOT_WRITE:
                log.warning("%d event batches were not stored: %s", len(batches), error.message)
                if host == LOCAL_HOST:
                    # A failed write stops the live runs, and this host keeps no batch.
                    self._note_progress(host, batches)
                return False
            if len(batches) > 1:
                return all(self.commit(host, [batch]) for batch in batches)
            if isinstance(error, TreadleError):
                log.warning("An event batch was not stored: %s", error.message)
            elif carrier := self._carriers.named(host, batches[0].carrier):
                log.exception("An event batch could not be stored, so its agent is stopped")
                self._carriers.dismiss(carrier)
        self._note_progress(host, batches)
        return True

    def _commit_together(self, host: str, batches: list[EventBatch]) -> None:
        fences: dict[str, Fence] = {}
        with self._store.transaction() as tx:
            for batch in backlog.joined(each for each in batches if self._is_new(host, each)):
                carrier = self._carriers.named(host, batch.carrier)
                if carrier and (fence := _advance(tx, carrier.fence, batch)):
                    fences[carrier.id] = fence
                    self._store_batch(tx, carrier, batch)
        for name, fence in fences.items():
            if carrier := self._carriers.named(host, name):
                carrier.fence = fence

    def _is_new(self, host: str, batch: EventBatch) -> bool:
        """A host gives again what it has not been told is stored."""
        carrier = self._carriers.named(host, batch.carrier)
        return carrier is not None and batch.number > carrier.fence.checkpoint

    def _note_progress(self, host: str, batches: list[EventBatch]) -> None:
        for batch in batches:
            if carrier := self._carriers.named(host, batch.carrier):
                carrier.last_batch = max(carrier.last_batch, batch.number)
                if exited := _exit_in(batch):
                    carrier.exit_message = exited.message
                    self._carriers.forget(carrier)
        self._progressed.set()

    def _store_batch(self, tx: Transaction, carrier: Carrier, batch: EventBatch) -> None:
        if self._carriers.quiet_seconds(carrier.thread):
            tx.publish("thread", carrier.thread)
        carrier.last_heard = tx.awake
        attempt = tx.get(ATTEMPTS, carrier.fence.attempt)
        ending = partial(self._take_ending, tx, carrier)
        self.record(tx, attempt, batch.events, "stream", on_ending=ending)

    def record(
        self,
        tx: Transaction,
        attempt: AttemptRow,
        in_order: Iterable[events.AgentEvent],
        origin: Origin,
        on_ending: Callable[[RunRow, _Ending], None] = lambda run, event: None,
    ) -> None:
        """The same for every carrier. The caller has moved the attempt's checkpoint."""
        unwritten: list[events.AgentEvent] = []

        def write() -> None:
            if unwritten:
                journal.append_all(
                    tx,
                    attempt.thread,
                    unwritten,
                    run=attempt.run,
                    attempt=attempt.id,
                    origin=origin,
                )
                unwritten.clear()

        for event in in_order:
            if type(event) in _OBSERVATIONS:
                unwritten.append(event)
                if event.type == "usage_updated":
                    _merge_usage(tx, attempt.thread, event.usage)
                continue
            if isinstance(event, events.TurnStarted | events.TurnEnded):
                unwritten.append(event)
            # What it sets off may write records of its own, which must come after these.
            write()
            run = tx.get(RUNS, attempt.run)
            self._react(tx, run, event)
            if isinstance(event, _Ending):
                on_ending(run, event)
        write()

    def _react(self, tx: Transaction, run: RunRow, event: events.AgentEvent) -> None:
        match event:
            case events.MessageArrived():
                _take_proof(tx, run, event.message)
            case events.TurnStarted():
                tx.update(ATTEMPTS, run.attempt, turn=event.turn)
            case events.ApprovalAsked() | events.QuestionAsked():
                self._approvals.ask(tx, run, event)
            case events.RequestWithdrawn():
                self._approvals.withdraw(tx, run, event.request)
            case events.SessionUpdated():
                _store_offers(tx, run.thread, event)

    def _take_ending(self, tx: Transaction, carrier: Carrier, run: RunRow, event: _Ending) -> None:
        outcome: Outcome
        if isinstance(event, events.TurnEnded):
            outcome = event.outcome
            error = event.error and blaming_route(event.error, carrier.route_url)
        elif self._hosts.is_revoked(carrier.host):
            outcome, error = "cut", removal_of(carrier.host)
        elif carrier.closed_for:
            outcome, error = "cut", carrier.closed_for
        else:
            outcome, error = "cut", Problem(code=Code.AGENT_EXITED, message=event.message)
        if turn_is_live(tx, run):
            at = None if carrier.host == LOCAL_HOST else _end_by_our_clock(tx, run, event.span)
            end_turn(tx, run, outcome, error, at=at, span=event.span)
            tx.after_commit(lambda: self._settler.settle(run.id))
        if error and error.code == Code.SIGN_IN_REQUIRED:
            mark_signed_out(tx, tx.get(THREADS, carrier.thread))
            # A running agent keeps the sign-in that it started with.
            tx.after_commit(lambda: self._carriers.dismiss(carrier))


def _exit_in(batch: EventBatch) -> events.AgentExited | None:
    return next((each for each in batch.events[-1:] if isinstance(each, events.AgentExited)), None)


def _end_by_our_clock(tx: Transaction, run: RunRow, span: events.TurnSpan | None) -> float | None:
    """The news may be hours late and the host's clock wrong, but it can tell a length of time."""
    if span is None:
        return journal.last_time(tx, run.thread)
    moves = (RECORDS.c.run == run.id, RECORDS.c.type == "run_moved")
    prompted = next(iter(journal.scan(tx, run.thread, *moves, after=run.start_record or 0)))
    return min(tx.now, prompted.at + max(0, span.ended - span.began))


def _advance(tx: Transaction, fence: Fence, batch: EventBatch) -> Fence | None:
    try:
        return attempts.advance(tx, fence, batch.number)
    except TreadleError as error:
        log.info("Batch %d of %s was refused: %s", batch.number, batch.carrier, error.message)
        return None


def _take_proof(tx: Transaction, run: RunRow, message: str) -> None:
    delivery = tx.find(DELIVERIES, message)
    if delivery is None or delivery.run != run.id or delivery.state != "dispatching":
        return
    deliveries.move(tx, delivery.id, "delivered")
    if delivery.kind == "run" and (start := runs.start_of(tx, run)):
        # What went beside the prompt has arrived with it.
        instructions = start.body.instruction_digests.get(PROJECT_INSTRUCTIONS)
        tx.update(SESSIONS, run.thread, had_turn=True, recap="", instructions_digest=instructions)
        inbox_offers.prompt_arrived(tx, run)


def _merge_usage(tx: Transaction, thread: str, update: Usage) -> None:
    tx.plain_execute(_MERGE_USAGE, [(update.model_dump_json(exclude_none=True), thread)])
    tx.show("thread", thread)


def _store_offers(tx: Transaction, thread: str, event: events.SessionUpdated) -> None:
    """Kept beside the journal: one agent repeats half a megabyte of commands for each session."""
    for column, offered in event.model_dump(exclude={"type"}, exclude_none=True).items():
        tx.update(SESSIONS, thread, **{column: to_json(offered).decode()})
    tx.publish("thread", thread)
