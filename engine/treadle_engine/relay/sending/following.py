"""Keeps each receipt in step with its delivery, its run and its threads.

It looks at the end of every commit that changes a thread, so no way of ending a run escapes it.
"""

import json
from collections.abc import Callable

import sqlalchemy as sql

from treadle_engine.contracts.errors import Code
from treadle_engine.contracts.relay_models import RelayStatus
from treadle_engine.contracts.runs import LIVE, DeliveryState, RunStatus
from treadle_engine.delivery import deliveries, inbox_notes
from treadle_engine.relay.sending import answers, holding, receipts
from treadle_engine.store.tables import ATTEMPTS, DELIVERIES, RELAYS, RUNS, RelayRow
from treadle_engine.store.transaction import Transaction
from treadle_engine.threads import runs
from treadle_engine.work.thread_rows import kept_thread

_CHANGED = "(SELECT value FROM json_each(?1))"
_TOUCHING = f"source IN {_CHANGED} OR target_thread IN {_CHANGED}"
# One that is only proposed has no delivery yet. One that is held may be kept with a third thread.
_TO_FOLLOW = f"""
    SELECT id FROM relays WHERE settled_at IS NULL AND delivery IS NOT NULL
    AND ({_TOUCHING} OR after_run IS NOT NULL)
"""
_ENDS = f"SELECT DISTINCT source, target_thread FROM relays WHERE {_TOUCHING}"

_TARGET_DELETED = "The target was deleted."
_RESTORED = "The store was restored from a backup, and it may have been sent since that was taken."
_OUTCOMES: dict[RunStatus, str] = {
    "succeeded": "succeeded",
    "failed": "failed",
    "cancelled": "was stopped",
    "interrupted": "was interrupted",
    "uncertain": "was cut off, and may not have arrived",
}
_REASONS: dict[DeliveryState, str] = {
    "failed": "The agent did not take it.",
    "uncertain": "Nothing shows whether it reached the agent, so it is not sent again by itself.",
    "cancelled": "It was taken back before it reached the agent.",
}


class Follower:
    def __init__(self, known_keys: Callable[[], set[str]]) -> None:
        self._known_keys = known_keys

    def finish_commit(self, tx: Transaction) -> None:
        changed = {thread for topic, thread in tx.published if topic == "thread"}
        if not changed:
            return
        threads = json.dumps(list(changed))
        for (relay,) in tx.plain_query(_TO_FOLLOW, threads):
            self.follow(tx, tx.get(RELAYS, relay))
        for source, target in tx.plain_query(_ENDS, threads):
            kept = [thread for thread in (source, target) if kept_thread(tx, thread)]
            if target in changed:
                for thread in kept:
                    tx.publish("relay", thread)
            if (source or target) not in kept:
                _forget_content(tx, source, target)

    def follow(self, tx: Transaction, row: RelayRow) -> None:
        if row.admitted_at is None:
            _follow_held(tx, row)
        elif not kept_thread(tx, row.target_thread):
            self._lose_target(tx, row)
        elif row.intent == "follow_up":
            self._follow_run(tx, row)
        else:
            _follow_delivery(tx, row)

    def _follow_run(self, tx: Transaction, row: RelayRow) -> None:
        run, state = tx.get(RUNS, row.run), tx.get(DELIVERIES, row.delivery).state
        turn = _turn_of(tx, run.attempt)
        if run.status in LIVE:
            if (state, turn) != (row.status, row.turn):
                receipts.change(tx, row.id, status=state, turn=turn)
            return
        receipts.change(tx, row.id, turn=turn)
        if row.successor and run.number is None:
            # The answer is owed for the run that took its place.
            receipts.settle(tx, row.id, state, "It was edited in the queue, and sent as a new one.")
            return
        outcome = _OUTCOMES[run.status] if run.number else "was dropped from the queue"
        ending = runs.receipt_of(tx, run)
        code = ending.body.error.code if ending and ending.body.error else None
        if run.status == "succeeded":
            receipts.settle(tx, row.id, "answered")
        else:
            reason = _REASONS.get(state, f"It arrived, and its run {outcome}.")
            receipts.settle(tx, row.id, state, reason, code)
        if kept_thread(tx, row.source):
            answers.send_back(tx, row, run, outcome, self._known_keys())

    def _lose_target(self, tx: Transaction, row: RelayRow) -> None:
        fates: dict[RelayStatus, RelayStatus] = {
            "pending": "failed",
            "claimed": "failed",
            "dispatching": "uncertain",
        }
        status = fates.get(row.status, row.status)
        receipts.settle(tx, row.id, status, _TARGET_DELETED, Code.NOT_FOUND)
        if row.intent == "follow_up" and kept_thread(tx, row.source):
            answers.send_back(tx, row, None, "ended, because that thread was deleted", set())


def doubt_held(tx: Transaction) -> None:
    """After a restore. Those that were admitted become uncertain with their deliveries."""
    for row in tx.all(RELAYS, holding.IS_HELD):
        holding.give_up(tx, row, "uncertain", _RESTORED, Code.ENGINE_STOPPED)


def _follow_held(tx: Transaction, row: RelayRow) -> None:
    held = tx.find(DELIVERIES, row.delivery)
    if row.source and not kept_thread(tx, row.source):
        holding.give_up(tx, row, "cancelled", "The thread that sent it was deleted.")
    elif row.target_thread and not kept_thread(tx, row.target_thread):
        holding.give_up(tx, row, "failed", _TARGET_DELETED, Code.NOT_FOUND)
    elif held is None or not kept_thread(tx, held.thread):
        holding.give_up(tx, row, "failed", holding.RUN_DELETED, Code.CONDITION_FAILED)
    elif held.state == "expired":
        holding.expire(tx, row)


def _follow_delivery(tx: Transaction, row: RelayRow) -> None:
    state = tx.get(DELIVERIES, row.delivery).state
    # A note that is in doubt is offered again, so its fate is still open.
    goes_on = inbox_notes.UNREAD if row.intent == "message" else deliveries.UNDER_CLAIM
    if state not in goes_on:
        code = Code.WRONG_TURN if state == "failed" and row.intent == "steer" else None
        receipts.settle(tx, row.id, state, _REASONS.get(state), code)
    elif state != row.status:
        receipts.change(tx, row.id, status=state)


def _turn_of(tx: Transaction, attempt: str | None) -> str | None:
    return tx.get(ATTEMPTS, attempt).turn if attempt else None


def _forget_content(tx: Transaction, source: str | None, target: str | None) -> None:
    """With no source left, only a target that admitted the text still holds it."""
    unheld = RELAYS.c.admitted_at.is_(None) if kept_thread(tx, target) else sql.true()
    between = RELAYS.c.source == source, RELAYS.c.target_thread == target
    tx.execute(sql.update(RELAYS.sql).where(*between, unheld).values(text="", target_title=""))
