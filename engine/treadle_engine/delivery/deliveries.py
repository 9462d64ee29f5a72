"""The duty to get one message to one recipient.

Intent is committed before any byte leaves. So a delivery that is `claimed` has certainly not gone
out, and one that is `dispatching` may have: it is never sent again by itself, unless its host
proves that it never came.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from treadle_engine.contracts import limits
from treadle_engine.contracts.access import NODE_PREFIX
from treadle_engine.contracts.attachments import Attached
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.runs import DeliveryState, Relayed
from treadle_engine.store.tables import DELIVERIES, NOTICES, THREADS, DeliveryKind, DeliveryRow
from treadle_engine.store.transaction import Condition, Reader, Transaction, new_id
from treadle_engine.threads import journal, notices
from treadle_engine.threads.records import ENGINE, DeliveryMoved, UserMessage

MOVES: dict[DeliveryState, set[DeliveryState]] = {
    # A restored backup cannot tell whether a pending delivery went out after it was taken.
    "pending": {"claimed", "cancelled", "expired", "uncertain"},
    "claimed": {"dispatching", "pending", "cancelled", "failed", "uncertain"},
    "dispatching": {"delivered", "failed", "uncertain"},
    "delivered": {"acknowledged", "answered"},
}

_MORE_MOVES: dict[DeliveryKind, dict[DeliveryState, set[DeliveryState]]] = {
    # When its host says that it never came.
    "run": {"dispatching": {"pending"}},
    # By a decision. A run's delivery stays as its receipt tells of it.
    "post": {"uncertain": {"delivered", "cancelled"}},
    # Only a note is ever offered twice under the same id.
    "note": {"dispatching": {"pending"}, "uncertain": {"pending", "delivered", "cancelled"}},
    # It holds a relay back, and is delivered when the target admits that.
    "relay": {"pending": {"delivered", "failed"}},
    # For another node, which admits each id once. One that it lost by a restore goes again.
    "forward": {
        "uncertain": {"claimed", "delivered", "failed", "cancelled"},
        "delivered": {"uncertain"},
    },
}
_WAY: tuple[DeliveryState, ...] = ("pending", "claimed", "dispatching", "delivered")

OF_A_RUN = DELIVERIES.c.kind.in_(["run", "steer"])
UNDER_CLAIM: tuple[DeliveryState, ...] = ("claimed", "dispatching")


class Content(NamedTuple):
    text: str
    attachments: Sequence[Attached] = ()
    relayed: Relayed | None = None

    @property
    def attachment_ids(self) -> list[str]:
        return [attachment.id for attachment in self.attachments]


def commit_message(
    tx: Transaction,
    thread: str,
    content: Content,
    *,
    kind: DeliveryKind,
    sender: str,
    run: str,
    place: int | None = None,
) -> DeliveryRow:
    """Write a message for a thread's agent, and its delivery. By default it goes last."""
    if tx.find(THREADS, thread) is None:
        raise TreadleError(Code.NOT_FOUND, f"There is no thread “{thread}”.")
    delivery, place = new_id(), place or journal.next_number(tx, thread)
    message = UserMessage(
        message=delivery,
        text=content.text,
        attachments=list(content.attachments),
        steer=kind == "steer",
        relayed=content.relayed,
        place=place,
    )
    tx.insert(
        DELIVERIES,
        id=delivery,
        kind=kind,
        thread=thread,
        message_record=journal.append(tx, thread, message, run=run, actor=sender),
        sender=sender,
        recipient=thread,
        run=run,
        place=place,
        state="pending",
    )
    return tx.get(DELIVERIES, delivery)


def content_of(db: Reader, delivery: DeliveryRow) -> Content:
    message = journal.read(db, delivery.required_thread, delivery.message_record, UserMessage).body
    return Content(message.text, message.attachments, message.relayed)


def claim(tx: Transaction, batch: list[str]) -> str:
    """Returns the claim's id."""
    if len(batch) > limits.CLAIM_BATCH:
        message = f"A claim holds at most {limits.CLAIM_BATCH} deliveries."
        raise TreadleError(Code.LIMIT, message)
    claim_id = new_id()
    for delivery in batch:
        move(tx, delivery, "claimed")
        tx.update(DELIVERIES, delivery, claim=claim_id, claim_incarnation=tx.incarnation)
    renew(tx, batch)
    return claim_id


def renew(tx: Transaction, batch: Iterable[str]) -> None:
    for delivery in batch:
        _require_own_claim(tx, delivery)
        tx.update(DELIVERIES, delivery, claim_expires=tx.awake + limits.CLAIM_SECONDS)


def adopt_claims(tx: Transaction, run: str) -> None:
    """Take over an earlier engine's claims for a turn that has outlived it."""
    for row in under_claim(tx, OF_A_RUN & (DELIVERIES.c.run == run)):
        tx.update(DELIVERIES, row.id, claim_incarnation=tx.incarnation)
        renew(tx, [row.id])


def commit_intent(tx: Transaction, delivery: str) -> None:
    _require_own_claim(tx, delivery)
    move(tx, delivery, "dispatching")


def under_claim(db: Reader, which: Condition = OF_A_RUN) -> list[DeliveryRow]:
    return db.all(DELIVERIES, DELIVERIES.c.state.in_(UNDER_CLAIM), which)


def expire_claims(tx: Transaction) -> list[DeliveryRow]:
    """Make each run's delivery whose claim has run out uncertain, and return them."""
    expired = [row for row in under_claim(tx) if (row.claim_expires or 0) <= tx.awake]
    for row in expired:
        move(tx, row.id, "uncertain")
    return expired


def doubt_unfinished(tx: Transaction, kind: DeliveryKind, *, restored: bool) -> None:
    """At a start. A restored backup cannot tell what went out after it was taken."""
    states = ["dispatching", "pending"] if restored else ["dispatching"]
    for row in tx.all(DELIVERIES, DELIVERIES.c.kind == kind, DELIVERIES.c.state.in_(states)):
        move(tx, row.id, "uncertain")


def advance(tx: Transaction, delivery: str, state: DeliveryState, *, actor: str = ENGINE) -> None:
    """To `delivered` or beyond. The recipient's own word proves each step that it skipped."""
    before = tx.get(DELIVERIES, delivery).state
    skipped = _WAY[_WAY.index(before) + 1 :] if before in _WAY else ()
    for step in skipped:
        if step != state:
            move(tx, delivery, step, actor=actor)
    move(tx, delivery, state, actor=actor)


def move(
    tx: Transaction,
    delivery: str,
    state: DeliveryState,
    *,
    actor: str = ENGINE,
    reason: str | None = None,
) -> None:
    row = tx.get(DELIVERIES, delivery)
    more = _MORE_MOVES.get(row.kind, {})
    if state not in MOVES.get(row.state, set()) | more.get(row.state, set()):
        message = f"A delivery that is {row.state} cannot become {state}."
        raise TreadleError(Code.CONFLICT, message)
    tx.update(DELIVERIES, delivery, state=state, hold=None, blockers=None)
    if row.kind == "forward":
        tx.publish("nodes", row.recipient.removeprefix(NODE_PREFIX))
        tx.publish("mail", row.sender)
    if row.thread is None:
        # Then it has no journal.
        return
    if row.state == "pending" and tx.find(NOTICES, delivery):
        notices.withdraw(tx, NOTICES.c.id == delivery)
    moved = DeliveryMoved(
        delivery=delivery, state=state, steer=row.kind == "steer", post=row.post, reason=reason
    )
    journal.append(tx, row.thread, moved, run=row.run, actor=actor)
    if row.post:
        tx.publish("mail", row.recipient)
        tx.publish("mail", row.sender)
    if row.kind == "note":
        tx.publish("inbox", row.thread)
    tx.publish("thread", row.thread)


def _require_own_claim(tx: Transaction, delivery: str) -> None:
    row = tx.get(DELIVERIES, delivery)
    if row.state not in UNDER_CLAIM or row.claim_incarnation != tx.incarnation:
        raise TreadleError(Code.STALE, "That claim has ended, or was made by an earlier engine.")
