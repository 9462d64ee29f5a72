"""How a turn's end becomes a run's true status.

A run ends in two commits. `end_turn` records at once what is known, so that a crash changes
nothing. `write_receipt` follows when the evidence has been taken.
"""

from typing import Literal

from treadle_engine.contracts.base import Model, Problem
from treadle_engine.contracts.errors import Code
from treadle_engine.contracts.events import TurnSpan
from treadle_engine.contracts.evidence import Skipped
from treadle_engine.contracts.runs import DeliveryState, FinalStatus
from treadle_engine.delivery import deliveries, queue
from treadle_engine.store.table import one_of
from treadle_engine.store.tables import (
    ACTIONS,
    ATTEMPTS,
    DELIVERIES,
    RUNS,
    THREADS,
    AttemptRow,
    RunRow,
)
from treadle_engine.store.transaction import Reader, Transaction
from treadle_engine.threads import actions, runs
from treadle_engine.threads.records import RunEnded, RunStarted
from treadle_engine.work.agents import title_of
from treadle_engine.work.reconciliation import ask_to_reconcile

# `cut` means that the agent or the engine went away before the agent could say.
Outcome = Literal["succeeded", "failed", "cancelled", "cut"]

_NO_SNAPSHOT = Skipped(path=".", reason="No snapshot was taken before this run.")
_NO_PROOF = Problem(
    code=Code.AGENT_FAILED, message="The agent ended its turn with no sign of having the message."
)


class Ending(Model):
    """What is known when a turn ends, kept until its evidence has been taken."""

    receipt: RunEnded
    span: TurnSpan | None = None


def removal_of(host: str) -> Problem:
    return Problem(code=Code.HOST_REVOKED, message=f"The host {host} was revoked during this run.")


def attempt_of(db: Reader, run: RunRow) -> AttemptRow:
    return db.get(ATTEMPTS, run.attempt)


def turn_is_live(db: Reader, run: RunRow) -> bool:
    """Its message has left, and the agent has not finished."""
    has_left = run.status in ("running", "waiting", "stopping")
    return has_left and attempt_of(db, run).ending is None


def end_turn(
    tx: Transaction,
    run: RunRow,
    outcome: Outcome,
    error: Problem | None = None,
    *,
    at: float | None = None,
    span: TurnSpan | None = None,
) -> None:
    """Only the first word on a turn counts."""
    attempt = attempt_of(tx, run)
    if attempt.ending:
        return
    stopping = run.status == "stopping"
    status = _status(outcome, tx.get(DELIVERIES, run.delivery).state, stopping)
    _close_deliveries(tx, run, outcome)
    why = _why_lapsed(outcome, error, stopping)
    actions.lapse_actions(tx, why, ACTIONS.c.attempt == attempt.id)
    # A stop held the queue already, and what was sent since then is a fresh send.
    if status != "succeeded" and not stopping:
        queue.hold_for_user(tx, run.thread)
    if status in ("succeeded", "cancelled"):
        error = None
    elif status == "uncertain":
        error = error or _NO_PROOF
    receipt = RunEnded(
        status=status,
        error=error,
        turn_ended_at=at or tx.now,
        waited_seconds=span.waited if span else None,
    )
    ending = Ending(receipt=receipt, span=span)
    tx.update(ATTEMPTS, attempt.id, ending=ending.model_dump_json())
    tx.publish("thread", run.thread)


def write_receipt(tx: Transaction, run: RunRow, receipt: RunEnded) -> None:
    runs.end(tx, run, receipt)
    if receipt.status == "uncertain":
        ask_to_reconcile(tx, run)


def end_unstarted(
    tx: Transaction,
    run: RunRow,
    status: Literal["cancelled", "uncertain"],
    error: Problem | None = None,
) -> None:
    """End a queued run, and keep it in the narrative, where a dropped one would not show."""
    thread = tx.get(THREADS, run.thread)
    number = runs.next_number(tx, run)
    runs.start(
        tx,
        run,
        RunStarted(number=number, agent=title_of(tx, thread), authority=thread.authority),
    )
    deliveries.move(tx, run.delivery, status)
    write_receipt(tx, tx.get(RUNS, run.id), without_snapshot(RunEnded(status=status, error=error)))


def without_snapshot(receipt: RunEnded) -> RunEnded:
    """A message that never left changed nothing. Of one that may have, nobody knows."""
    unknown = [_NO_SNAPSHOT] if receipt.status == "uncertain" else []
    return receipt.model_copy(update={"skipped": unknown})


def return_to_queue(tx: Transaction, run: RunRow) -> None:
    """For a run whose message has certainly not left."""
    deliveries.move(tx, run.delivery, "pending")
    runs.move(tx, run, "queued")
    actions.lapse_actions(tx, "The run went back to the queue.", ACTIONS.c.attempt == run.attempt)


def _status(outcome: Outcome, delivery: DeliveryState, stopping: bool) -> FinalStatus:
    arrived = delivery == "delivered"
    if outcome == "succeeded" and arrived:
        return "succeeded"
    if stopping:
        return "cancelled"
    if outcome == "failed" or delivery == "claimed":
        return "failed"
    if not arrived:
        return "uncertain"
    return "cancelled" if outcome == "cancelled" else "interrupted"


def _close_deliveries(tx: Transaction, run: RunRow, outcome: Outcome) -> None:
    unsettled = f"run = ? AND +state {one_of(deliveries.UNDER_CLAIM)}"
    for delivery in tx.plain_all(DELIVERIES, unsettled, run.id):
        state: DeliveryState
        if delivery.state == "claimed":
            state = "cancelled" if outcome == "cancelled" else "failed"
        elif delivery.kind == "steer":
            # An agent that ends its turn without echoing a steer never took it in.
            state = "uncertain" if outcome == "cut" else "failed"
        else:
            state = "failed" if outcome == "failed" else "uncertain"
        deliveries.move(tx, delivery.id, state)


def _why_lapsed(outcome: Outcome, error: Problem | None, stopping: bool) -> str:
    if stopping:
        return "It lapsed because the run was stopped."
    if outcome != "cut" or error is None:
        return "It lapsed because the turn ended."
    if error.code == Code.AGENT_EXITED:
        return "It lapsed because the agent exited."
    if error.code == Code.HOST_REVOKED:
        return "It lapsed because its host was revoked."
    if error.code in (Code.CLAIM_EXPIRED, Code.CARRIER_MISSING):
        return "It lapsed because its carrier went away."
    return "It lapsed because Treadle stopped the run."
