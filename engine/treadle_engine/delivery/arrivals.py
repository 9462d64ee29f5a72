"""Notes from another node. Each passes the inbox's own admission, once."""

from typing import NamedTuple

from treadle_engine.contracts.access import NODE_PREFIX, THREAD_PREFIX
from treadle_engine.contracts.inbox import SendNote
from treadle_engine.delivery import inbox, inbox_notes, outbox
from treadle_engine.delivery.inbox_tables import NOTES, NoteRow
from treadle_engine.delivery.node_tables import ARRIVALS, PARCELS, Fate
from treadle_engine.store.tables import DELIVERIES
from treadle_engine.store.transaction import Reader, Transaction
from treadle_engine.threads import access
from treadle_engine.threads.access_tables import NodeRow


class Standing(NamedTuple):
    fate: Fate
    reply: str | None = None


def find(db: Reader, node: NodeRow, origin: str) -> NoteRow | None:
    arrival = db.find(ARRIVALS, node.identity, origin)
    return db.get(NOTES, arrival.note) if arrival else None


def admit(tx: Transaction, node: NodeRow, origin: str, note: SendNote) -> NoteRow:
    if before := find(tx, node, origin):
        return before
    row = inbox.admit(tx, NODE_PREFIX + node.id, note)
    tx.insert(ARRIVALS, identity=node.identity, origin=origin, note=row.id)
    return row


def standing_of(db: Reader, origin: str, note: NoteRow) -> Standing:
    state = note.last_state or db.get(DELIVERIES, note.id).state
    is_kept = access.is_known(db, THREAD_PREFIX + note.inbox)
    if state in inbox_notes.UNREAD:
        return Standing("unread" if is_kept else "deleted")
    if state == "delivered":
        return Standing("in_hand" if is_kept and inbox_notes.is_in_hand(db, note.id) else "read")
    if state == "answered":
        return _answered(db, origin, note)
    return Standing("acknowledged" if state == "acknowledged" else "withdrawn")


def _answered(db: Reader, origin: str, note: NoteRow) -> Standing:
    """A reply goes by the outbox. A node that asks after that has lost it by a restore."""
    parcel = db.first(PARCELS, PARCELS.c.answers == origin)
    state = outbox.state_of(db, parcel.id) if parcel else None
    if state in outbox.WAITING:
        return Standing("in_hand")
    return Standing("read") if state == "cancelled" else Standing("answered", note.reply)
