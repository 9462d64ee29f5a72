"""A thread's run queue: its pending deliveries, in order, each with why it waits."""

from collections.abc import Sequence

from pydantic_core import to_json

from treadle_engine.contracts.preflight import Finding
from treadle_engine.store.tables import DELIVERIES, DeliveryRow, HoldReason
from treadle_engine.store.transaction import Reader, Transaction
from treadle_engine.threads import notices

_QUEUED = "state = 'pending' AND kind = 'run'"
_FREE_TO_GO = f"{_QUEUED} AND hold IS NOT 'held'"


def queue_of(db: Reader, thread: str) -> list[DeliveryRow]:
    return db.plain_all(DELIVERIES, f"{_QUEUED} AND recipient = ? ORDER BY place", thread)


def head_of(db: Reader, thread: str) -> DeliveryRow | None:
    """The next to go. A fresh send passes the runs that are held for the user."""
    return db.plain_first(DELIVERIES, f"{_FREE_TO_GO} AND recipient = ? ORDER BY place", thread)


def heads(db: Reader) -> list[DeliveryRow]:
    """The next of each thread, with the one that has waited longest first."""
    found: dict[str, DeliveryRow] = {}
    for row in db.plain_all(DELIVERIES, f"{_FREE_TO_GO} ORDER BY place"):
        found.setdefault(row.recipient, row)
    return sorted(found.values(), key=lambda row: row.ordinal)


def set_hold(
    tx: Transaction,
    delivery: DeliveryRow,
    reason: HoldReason | None,
    blockers: Sequence[Finding] = (),
) -> None:
    encoded = to_json(blockers).decode() if blockers else None
    if (delivery.hold, delivery.blockers) != (reason, encoded):
        tx.update(DELIVERIES, delivery.id, hold=reason, blockers=encoded)
        tx.publish("thread", delivery.recipient)
    if blockers and delivery.hold != "blocker":
        text = f"A queued message is blocked. {blockers[0].message}"
        notices.notify(tx, delivery.recipient, delivery.id, "needs_you", text, None)


def hold_for_user(tx: Transaction, thread: str) -> None:
    for delivery in queue_of(tx, thread):
        set_hold(tx, delivery, "held")


def lift_holds(tx: Transaction, thread: str, *reasons: HoldReason) -> None:
    for delivery in queue_of(tx, thread):
        if delivery.hold in reasons:
            set_hold(tx, delivery, None)
