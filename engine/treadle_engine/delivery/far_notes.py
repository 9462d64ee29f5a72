"""Notes for another node's inboxes: queueing one, and what is heard of it."""

from treadle_engine.contracts import limits
from treadle_engine.contracts.access import NODE_PREFIX, THREAD_PREFIX, Grant, split_address
from treadle_engine.contracts.base import Problem
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.inbox import AddressCard, Crossing, Note, SendNote, Stage
from treadle_engine.contracts.runs import DeliveryState
from treadle_engine.delivery import deliveries, inbox, outbox
from treadle_engine.delivery.inbox_notes import digest_of
from treadle_engine.delivery.inbox_tables import NOTES, NoteRow
from treadle_engine.delivery.node_tables import FAR_INBOXES, OPEN_FATES, PARCELS, Fate, ParcelRow
from treadle_engine.delivery.nodes import find_far_address, find_linked
from treadle_engine.store.clock import moment
from treadle_engine.store.tables import DELIVERIES
from treadle_engine.store.transaction import Reader, Transaction, new_id
from treadle_engine.threads.access_tables import NodeRow

_FATES: dict[Fate, str] = {
    "unread": "It waits there for the agent.",
    "in_hand": "It reached the agent, which may yet reply.",
    "read": "It reached the agent, which did not reply.",
    "acknowledged": "The agent acknowledged it.",
    "answered": "The agent replied.",
    "withdrawn": "The thread's owner withdrew it unread.",
    "deleted": "The thread was deleted with it unread.",
}


def is_far(note: NoteRow) -> bool:
    return split_address(note.inbox)[1] is not None


def require_node(db: Reader, actor: str, grant: Grant, address: str) -> NodeRow:
    """The grant comes first, so that a client cannot tell which nodes there are."""
    inbox.require_grant(db, actor, grant, address)
    find_far_address(db, address)
    return find_linked(db, split_address(address)[1] or "")


def remember(tx: Transaction, node: NodeRow, card: AddressCard) -> AddressCard:
    address = f"{card.address}@{node.id}"
    tx.insert(FAR_INBOXES, id=address, node=node.id, project=card.project, epoch=card.epoch)
    return card.model_copy(update={"address": address})


def last_known(db: Reader, node: NodeRow, address: str, why: str) -> AddressCard:
    row = db.find(FAR_INBOXES, address)
    project, epoch = (row.project, row.epoch) if row else (None, None)
    return AddressCard(
        address=address, project=project, node=node.identity, epoch=epoch, open=None, unknown=why
    )


def queue(tx: Transaction, sender: str, note: SendNote, *, out_of_reach: bool) -> NoteRow:
    """A project or epoch that is still left out is looked up by that node, when the note comes."""
    inbox.require_text(note.text, "note")
    node = require_node(tx, sender, Grant.SEND, note.address)
    if None in (note.project, note.node, note.epoch):
        inbox.require_grant(tx, sender, Grant.DESCRIBE, note.address)
    if note.node not in (None, node.identity):
        message = f"{node.id} is not the node “{note.node}”. Describe the address again."
        raise TreadleError(Code.CONFLICT, message)
    if not note.allow_secret:
        inbox.refuse_secret(note.text)
    if outbox.count(tx, node.id) >= limits.OUTBOX_NOTES:
        message = (
            f"{limits.OUTBOX_NOTES:,} notes and replies already wait for {node.id}, which is the "
            "limit. Send again once some have gone or are withdrawn."
        )
        raise TreadleError(Code.LIMIT, message)
    known = tx.find(FAR_INBOXES, note.address) if out_of_reach else None
    delivery = new_id()
    tx.insert(
        DELIVERIES,
        id=delivery,
        kind="forward",
        message_record=0,
        sender=sender,
        recipient=NODE_PREFIX + node.id,
        place=0,
        state="pending",
    )
    outbox.pack(
        tx,
        delivery,
        node,
        note.text,
        address=split_address(note.address)[0],
        project=note.project or (known.project if known else None),
        epoch=known.epoch if known and note.epoch is None else note.epoch,
        allow_secret=note.allow_secret,
    )
    far_thread = note.address.removeprefix(THREAD_PREFIX)
    tx.insert(NOTES, id=delivery, inbox=far_thread, sender=sender, at=tx.now)
    tx.publish("mail", sender)
    return tx.get(NOTES, delivery)


def withdraw(tx: Transaction, note: NoteRow, actor: str) -> None:
    """Only its sender and the user can find it."""
    if outbox.state_of(tx, note.id) != "pending":
        message = f"That note cannot be withdrawn. {describe(tx, note).status}"
        raise TreadleError(Code.CONFLICT, message)
    deliveries.move(tx, note.id, "cancelled", actor=actor)


def open_on(db: Reader, node: NodeRow) -> list[str]:
    """Those that it has accepted, and may have more to say of."""
    there = PARCELS.c.node == node.id, PARCELS.c.identity == node.identity
    rows = db.all(PARCELS, *there, PARCELS.c.fate.in_(OPEN_FATES), order=PARCELS.c.ordinal)
    return [row.id for row in rows]


def awaits_word(db: Reader, node: NodeRow, note: str) -> bool:
    """Also one that is not accepted yet, since its reply may overtake the word that it was."""
    parcel = _sent_to(db, node, note)
    if parcel is None:
        return False
    return parcel.fate in OPEN_FATES or outbox.state_of(db, note) in outbox.WAITING


def hear_fate(tx: Transaction, node: NodeRow, note: str, fate: Fate | None) -> None:
    """None: the node has no such note, since it was restored from a backup."""
    parcel = _sent_to(tx, node, note)
    if parcel is None:
        return
    if fate is not None:
        outbox.accept(tx, parcel)
    if tx.get(PARCELS, note).fate not in OPEN_FATES:
        return
    if fate is None and parcel.fate == "unread":
        deliveries.move(tx, note, "uncertain")
        _set_fate(tx, parcel, None)
        return
    if fate == "acknowledged":
        deliveries.move(tx, note, "acknowledged")
    _set_fate(tx, parcel, fate or "read")


def hear_reply(tx: Transaction, node: NodeRow, note: str, text: str) -> None:
    """It needs no grant: a note that was sent there is the leave to answer it, once."""
    parcel = _sent_to(tx, node, note)
    if parcel is None:
        raise TreadleError(Code.NOT_FOUND, "No such note waits for a reply on the other node.")
    if tx.get(NOTES, note).reply == text:
        return
    outbox.accept(tx, parcel)
    if outbox.state_of(tx, note) != "delivered":
        raise TreadleError(Code.CONFLICT, "That note is closed already on the other node.")
    deliveries.move(tx, note, "answered")
    tx.update(NOTES, note, reply=text)
    _set_fate(tx, parcel, "answered")


def describe(db: Reader, note: NoteRow, obstacle: str | None = None) -> Note:
    """`obstacle` says why its node is out of reach."""
    parcel, state = db.get(PARCELS, note.id), db.get(DELIVERIES, note.id).state
    problem = Problem.model_validate_json(parcel.problem) if parcel.problem else None
    stage, status = _standing(parcel, state, problem)
    settled = state not in outbox.WAITING and parcel.fate not in OPEN_FATES
    return Note(
        id=note.id,
        message=None,
        thread=note.inbox,
        sender=note.sender,
        text=parcel.text,
        digest=digest_of(parcel.text),
        at=moment(note.at),
        state=state,
        waits=None,
        status=f"{status} {obstacle}" if obstacle and not settled else status,
        offers=0,
        piped=False,
        reply=note.reply,
        crossing=Crossing(
            node=parcel.node,
            stage=stage,
            refusal=problem if stage == "refused" else None,
            settled=settled,
        ),
    )


def while_waiting(node: str, state: DeliveryState) -> str:
    if state == "pending":
        return f"It is queued for {node}."
    return f"It may have reached {node}, and goes again until {node} says so."


def _standing(
    parcel: ParcelRow, state: DeliveryState, problem: Problem | None
) -> tuple[Stage, str]:
    if state in outbox.WAITING:
        return "queued" if state == "pending" else "sent", while_waiting(parcel.node, state)
    if problem and state == "failed":
        return "refused", f"{parcel.node} refused it: {problem.message}"
    if problem:
        return "abandoned", problem.message
    if parcel.fate is None:
        return "withdrawn", "It was withdrawn before it left."
    stage: Stage = "answered" if state == "answered" else "accepted"
    return stage, f"{parcel.node} accepted it. {_FATES[parcel.fate]}"


def _sent_to(db: Reader, node: NodeRow, note: str) -> ParcelRow | None:
    parcel = db.find(PARCELS, note)
    is_its = parcel is not None and parcel.identity == node.identity and not parcel.answers
    return parcel if is_its and outbox.state_of(db, note) != "pending" else None


def _set_fate(tx: Transaction, parcel: ParcelRow, fate: Fate | None) -> None:
    tx.update(PARCELS, parcel.id, fate=fate, changed_at=tx.now)
    tx.publish("nodes", parcel.node)
    tx.publish("mail", tx.get(NOTES, parcel.id).sender)
