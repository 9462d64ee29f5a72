"""A relay that its target cannot admit yet: a pending delivery, kept outside the target."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic_core import to_json

from treadle_engine.contracts.errors import Code
from treadle_engine.delivery import deliveries
from treadle_engine.relay.sending import receipts
from treadle_engine.relay.sending.receipts import IS_OUTSTANDING, target_title
from treadle_engine.store.tables import DELIVERIES, ITEMS, NOTICES, RELAYS, RUNS, RelayRow
from treadle_engine.store.transaction import Transaction, new_id
from treadle_engine.threads import notices
from treadle_engine.threads.folding import relay_id
from treadle_engine.work.thread_rows import kept_thread

IS_HELD = IS_OUTSTANDING & RELAYS.c.admitted_at.is_(None) & RELAYS.c.delivery.is_not(None)
RUN_DELETED = "The thread of the run that it waited for was deleted."


def hold(tx: Transaction, row: RelayRow) -> RelayRow:
    """With its source, or with no source beside the run that it waits for."""
    delivery = new_id()
    tx.insert(
        DELIVERIES,
        id=delivery,
        kind="relay",
        thread=row.source or tx.get(RUNS, row.after_run).thread,
        # Its text is in the relay's row.
        message_record=0,
        sender=row.actor,
        recipient=f"relay:{row.id}",
        place=0,
        state="pending",
        hold="condition",
        expires_at=row.expires_at,
    )
    # The sweep that expires messages then sets its timer anew.
    tx.publish("mail", row.actor)
    reason = "It waits for a run to end with passing checks."
    return receipts.change(tx, row.id, status="pending", delivery=delivery, reason=reason)


def block(tx: Transaction, row: RelayRow, blockers: Sequence[Any]) -> None:
    """Its condition is met for good, and now it waits for its target."""
    held, encoded = tx.get(DELIVERIES, row.delivery), to_json(blockers).decode()
    if (held.hold, held.blockers) != ("blocker", encoded):
        tx.update(DELIVERIES, held.id, hold="blocker", blockers=encoded)
        reason = "The checks passed, and its target is blocked."
        _notify(tx, receipts.change(tx, row.id, code=Code.BLOCKED, reason=reason), "waits")


def release(tx: Transaction, row: RelayRow) -> None:
    assert row.delivery, "it is held"
    deliveries.move(tx, row.delivery, "delivered")
    notices.withdraw(tx, NOTICES.c.id == row.id)


def expire(tx: Transaction, row: RelayRow) -> None:
    waited = "its target was blocked" if row.code == Code.BLOCKED else "it waited for the checks"
    give_up(tx, row, "expired", f"It expired while {waited}.", Code.EXPIRED)


def give_up(
    tx: Transaction,
    row: RelayRow,
    status: Literal["cancelled", "expired", "failed", "uncertain"],
    reason: str,
    code: str | None = None,
) -> RelayRow:
    """For any relay that was not admitted, also one that is only proposed."""
    held = tx.find(DELIVERIES, row.delivery) if row.delivery else None
    if held and held.state == "pending" and kept_thread(tx, held.thread):
        deliveries.move(tx, held.id, status)
    settled = receipts.settle(tx, row.id, status, reason, code)
    notices.withdraw(tx, NOTICES.c.id == row.id)
    if row.delivery and status != "cancelled":
        _notify(tx, settled, "is in doubt" if status == "uncertain" else "was not sent")
    return settled


def _notify(tx: Transaction, row: RelayRow, fate: str) -> None:
    notices.withdraw(tx, NOTICES.c.id == row.id)
    if thread := kept_thread(tx, row.source) or kept_thread(tx, row.target_thread):
        item = tx.find(ITEMS, thread.id, relay_id(row.id))
        text = f"The message to “{target_title(tx, row)}” {fate}. {row.reason}"
        notices.notify(tx, thread.id, row.id, "needs_you", text, item.id if item else None)
