"""The outbox: the deliveries of the kind `forward` that no other node has accepted or refused.

One that is `pending` has certainly not left. One that is `uncertain` may have arrived, and goes
again under the same id.
"""

from collections.abc import Iterator

import sqlalchemy as sql

from treadle_engine.contracts import limits
from treadle_engine.contracts.access import NODE_PREFIX
from treadle_engine.contracts.base import Problem
from treadle_engine.contracts.errors import Code
from treadle_engine.contracts.runs import DeliveryState
from treadle_engine.delivery import deliveries
from treadle_engine.delivery.inbox_tables import NOTES
from treadle_engine.delivery.node_tables import ARRIVALS, OPEN_FATES, PARCELS, ParcelRow
from treadle_engine.store.tables import DELIVERIES
from treadle_engine.store.transaction import Condition, Reader, Transaction
from treadle_engine.threads.access_tables import NODES, NodeRow

WAITING: tuple[DeliveryState, ...] = ("pending", "dispatching", "uncertain")
IS_FORWARD = DELIVERIES.c.kind == "forward"
IS_WAITING = DELIVERIES.c.state.in_(WAITING)


def waiting_for(node: str) -> Condition:
    return (DELIVERIES.c.recipient == NODE_PREFIX + node) & IS_WAITING


def count(db: Reader, node: str) -> int:
    return db.count(DELIVERIES, waiting_for(node))


def pack(tx: Transaction, delivery: str, node: NodeRow, text: str, **label: object) -> None:
    given = {"node": node.id, "identity": node.identity, "at": tx.now, "changed_at": tx.now}
    tx.insert(PARCELS, id=delivery, text=text, **given, **label)
    tx.publish("nodes", node.id)


def pack_reply(tx: Transaction, delivery: str, note: str, text: str) -> None:
    arrival = tx.all(ARRIVALS, ARRIVALS.c.note == note)[0]
    node = tx.all(NODES, NODES.c.identity == arrival.identity)[0]
    pack(tx, delivery, node, text, answers=arrival.origin)


def has_way_back(db: Reader, note: str) -> bool:
    """Not once the name of the node that left the note has passed to another."""
    return bool(db.count(ARRIVALS, ARRIVALS.c.note == note))


def lease(tx: Transaction, node: str) -> ParcelRow:
    """Claim the oldest, and commit the intent to send it."""
    oldest = tx.all(DELIVERIES, waiting_for(node), order=DELIVERIES.c.ordinal, limit=1)[0]
    doubt(tx, oldest.id)
    deliveries.claim(tx, [oldest.id])
    deliveries.commit_intent(tx, oldest.id)
    return tx.get(PARCELS, oldest.id)


def doubt(tx: Transaction, delivery: str) -> None:
    """The lease has ended with no word from the node."""
    if state_of(tx, delivery) == "dispatching":
        deliveries.move(tx, delivery, "uncertain")


def accept(tx: Transaction, parcel: ParcelRow) -> None:
    """Word of a note's fate, or its reply, may overtake the word that it was accepted."""
    if state_of(tx, parcel.id) in WAITING:
        deliveries.move(tx, parcel.id, "delivered")
        tx.update(PARCELS, parcel.id, fate=None if parcel.answers else "unread", changed_at=tx.now)


def end(tx: Transaction, delivery: str, state: DeliveryState, problem: Problem) -> None:
    if state_of(tx, delivery) in WAITING:
        deliveries.move(tx, delivery, state, reason=problem.message)
        tx.update(PARCELS, delivery, problem=problem.model_dump_json(), changed_at=tx.now)


def discard(tx: Transaction, node: str) -> None:
    for row in tx.all(DELIVERIES, waiting_for(node)):
        doubt(tx, row.id)
        when = "it had left" if row.state == "pending" else "it had said whether this arrived"
        message = f"The node {node} was removed before {when}."
        end(tx, row.id, "cancelled", Problem(code=Code.HOST_REVOKED, message=message))


def state_of(db: Reader, delivery: str) -> DeliveryState | None:
    row = db.find(DELIVERIES, delivery)
    return row.state if row else None


def recover(tx: Transaction, *, restored: bool) -> None:
    """No lease outlives its engine. What was settled long ago, in no thread, is forgotten."""
    deliveries.doubt_unfinished(tx, "forward", restored=restored)
    old = sql.select(PARCELS.c.id).where(
        PARCELS.c.changed_at < tx.now - limits.NOTE_FATE_SECONDS,
        PARCELS.c.fate.is_(None) | PARCELS.c.fate.not_in(OPEN_FATES),
    )
    forgotten = DELIVERIES.c.id.in_(old), DELIVERIES.c.thread.is_(None), ~IS_WAITING
    tx.delete(NOTES, NOTES.c.id.in_(sql.select(DELIVERIES.c.id).where(*forgotten)))
    tx.delete(DELIVERIES, *forgotten)


def faults(db: Reader) -> Iterator[str]:
    incarnation = int(db.meta("incarnation") or 0)
    for row in db.all(DELIVERIES, IS_FORWARD, IS_WAITING):
        parcel = db.find(PARCELS, row.id)
        if parcel is None:
            yield f"Delivery {row.id} waits for {row.recipient}, and has nothing to carry."
        elif db.get(NODES, parcel.node).revoked_at is not None:
            yield f"Delivery {row.id} waits for {row.recipient}, which was removed."
        elif row.state == "dispatching" and row.claim_incarnation != incarnation:
            yield f"Delivery {row.id} is still leased under an earlier engine."
