"""Commits what agents do: each batch with its checkpoint, and all that are ready in one go."""

import asyncio
import logging

from pydantic_core import to_json

from treadle_engine.contracts import events
from treadle_engine.contracts.base import Problem
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.evidence import Usage
from treadle_engine.contracts.host import EventBatch, Host
from treadle_engine.delivery import deliveries, inbox_offers
from treadle_engine.store.store import Store
from treadle_engine.store.tables import (
    ATTEMPTS,
    DELIVERIES,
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
from treadle_engine.work.agents import mark_signed_out
from treadle_engine.work.approvals import Approvals
from treadle_engine.work.carriers import Carrier, Carriers
from treadle_engine.work.ending import Outcome, end_turn, turn_is_live
from treadle_engine.work.instructions import PROJECT_INSTRUCTIONS
from treadle_engine.work.routes.access import blaming_route
from treadle_engine.work.settler import Settler
from treadle_engine.work.tasks import Tasks

log = logging.getLogger(__name__)


class Observer:
    def __init__(
        self,
        store: Store,
        host: Host,
        carriers: Carriers,
        approvals: Approvals,
        settler: Settler,
        tasks: Tasks,
    ) -> None:
        self._store = store
        self._host = host
        self._carriers = carriers
        self._approvals = approvals
        self._settler = settler
        self._tasks = tasks
        self._last_batches: dict[str, int] = {}
        self._progressed = asyncio.Event()

    async def run(self) -> None:
        while batches := await self._host.receive():
            self.commit(batches)
            self._note_progress(batches)

    async def caught_up(self, carrier: str, batch: int) -> None:
        """Wait until that batch has been dealt with, or its carrier is gone."""
        while self._carriers.named(carrier) and self._last_batches.get(carrier, 0) < batch:
            self._progressed.clear()
            await self._progressed.wait()

    def _note_progress(self, batches: list[EventBatch]) -> None:
        for batch in batches:
            if self._carriers.named(batch.carrier):
                self._last_batches[batch.carrier] = batch.number
            else:
                self._last_batches.pop(batch.carrier, None)
        self._progressed.set()

    def commit(self, batches: list[EventBatch]) -> None:
        try:
            self._commit_together(batches)
        except TreadleError as error:
            # A failed write stops the live runs, so nothing more is owed to these batches.
            log.warning("%d event batches were not stored: %s", len(batches), error.message)
        except Exception:
            if len(batches) > 1:
                for batch in batches:
                    self.commit([batch])
                return
            log.exception("An event batch could not be stored, so its agent is stopped")
            if carrier := self._carriers.named(batches[0].carrier):
                self._tasks.spawn(self._carriers.close(carrier))
        self._forget_exited(batches)

    def _commit_together(self, batches: list[EventBatch]) -> None:
        fences: dict[str, Fence] = {}
        with self._store.transaction() as tx:
            for batch in batches:
                carrier = self._carriers.named(batch.carrier)
                if carrier and (
                    fence := _advance(tx, fences.get(carrier.id, carrier.fence), batch)
                ):
                    fences[carrier.id] = fence
                    self._store_batch(tx, carrier, batch)
        for name, fence in fences.items():
            if carrier := self._carriers.named(name):
                carrier.fence = fence

    def _forget_exited(self, batches: list[EventBatch]) -> None:
        for batch in batches:
            carrier, last = self._carriers.named(batch.carrier), batch.events[-1]
            if carrier and isinstance(last, events.AgentExited):
                carrier.exit_message = last.message
                self._carriers.forget(carrier)

    def _store_batch(self, tx: Transaction, carrier: Carrier, batch: EventBatch) -> None:
        if self._carriers.quiet_seconds(carrier.thread):
            tx.publish("thread", carrier.thread)
        carrier.last_heard = tx.awake
        attempt = tx.get(ATTEMPTS, carrier.fence.attempt)
        for event in batch.events:
            self.record(tx, attempt, event, "stream")
            if isinstance(event, events.TurnEnded | events.AgentExited):
                self._take_ending(tx, carrier, tx.get(RUNS, attempt.run), event)

    def record(
        self, tx: Transaction, attempt: AttemptRow, event: events.AgentEvent, origin: Origin
    ) -> None:
        """The same for every carrier. The caller has moved the attempt's checkpoint."""
        if isinstance(event, Observation | events.TurnStarted | events.TurnEnded):
            journal.append(
                tx, attempt.thread, event, run=attempt.run, attempt=attempt.id, origin=origin
            )
        if not isinstance(event, events.TextAdded):
            self._react(tx, tx.get(RUNS, attempt.run), event)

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
            case events.UsageUpdated():
                _merge_usage(tx, run.thread, event.usage)
            case events.SessionUpdated():
                _store_offers(tx, run.thread, event)

    def _take_ending(
        self, tx: Transaction, carrier: Carrier, run: RunRow, event: events.AgentEvent
    ) -> None:
        match event:
            case events.TurnEnded():
                error = event.error and blaming_route(event.error, carrier.terms)
                self._end(tx, run, event.outcome, error)
                if error and error.code == Code.SIGN_IN_REQUIRED:
                    self._sign_out(tx, carrier)
            case events.AgentExited():
                self._end(tx, run, "cut", Problem(code=Code.AGENT_EXITED, message=event.message))

    def _end(self, tx: Transaction, run: RunRow, outcome: Outcome, error: Problem | None) -> None:
        if turn_is_live(tx, run):
            end_turn(tx, run, outcome, error)
            tx.after_commit(lambda: self._settler.settle(run.id))

    def _sign_out(self, tx: Transaction, carrier: Carrier) -> None:
        mark_signed_out(tx, tx.get(THREADS, carrier.thread).agent)
        # A running agent keeps the sign-in that it started with.
        tx.after_commit(lambda: self._tasks.spawn(self._carriers.close(carrier)))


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
    known = Usage.model_validate_json(tx.get(THREADS, thread).usage or "{}")
    merged = known.model_copy(update=update.model_dump(exclude_none=True))
    tx.update(THREADS, thread, usage=merged.model_dump_json(exclude_none=True))
    tx.publish("thread", thread)


def _store_offers(tx: Transaction, thread: str, event: events.SessionUpdated) -> None:
    """Kept beside the journal: one agent repeats half a megabyte of commands for each session."""
    for column, offered in event.model_dump(exclude={"type"}, exclude_none=True).items():
        tx.update(SESSIONS, thread, **{column: to_json(offered).decode()})
    tx.publish("thread", thread)
