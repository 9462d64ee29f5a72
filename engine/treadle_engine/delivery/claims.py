"""The side of a recipient: the user or a client takes its messages in batches, under a claim."""

from typing import Any

import sqlalchemy as sql

from treadle_engine.contracts.access import USER
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.delivery import deliveries
from treadle_engine.delivery.posts import IN_KEPT_THREAD, IS_PENDING, IS_POST, count_fitting
from treadle_engine.store.tables import DELIVERIES, ITEMS, POSTS, THREADS, DeliveryRow
from treadle_engine.store.transaction import Condition, Reader, Transaction
from treadle_engine.threads.folding import post_id

_IN_ACTIVE_THREAD = sql.exists().where(
    THREADS.c.id == DELIVERIES.c.thread,
    THREADS.c.archived_at.is_(None),
    THREADS.c.deleted_at.is_(None),
)


def waiting_for(
    db: Reader, address: str, now: float, limit: int, *conditions: Condition
) -> list[DeliveryRow]:
    """Oldest first. Those of an archived thread wait until it is back."""
    rows = db.all(
        DELIVERIES,
        DELIVERIES.c.recipient == address,
        IS_PENDING,
        IS_POST,
        _IN_ACTIVE_THREAD,
        DELIVERIES.c.expires_at.is_(None) | (DELIVERIES.c.expires_at > now),
        *conditions,
        order=DELIVERIES.c.ordinal,
        limit=limit,
    )
    return rows[: count_fitting(db, (db.get(POSTS, row.post) for row in rows))]


def still_held(db: Reader, address: str, claim: str) -> list[DeliveryRow]:
    return db.all(
        DELIVERIES,
        DELIVERIES.c.claim == claim,
        DELIVERIES.c.recipient == address,
        DELIVERIES.c.state.in_(deliveries.UNDER_CLAIM),
        IN_KEPT_THREAD,
        order=DELIVERIES.c.ordinal,
    )


def require_held(
    tx: Transaction, address: str, claim: str, messages: list[str] | None = None
) -> list[DeliveryRow]:
    """The deliveries of those messages, or by default all that the claim holds."""
    return require_live(still_held(tx, address, claim), messages, tx.incarnation, tx.awake)


def require_live(
    rows: list[DeliveryRow], messages: list[str] | None, incarnation: int, awake: float
) -> list[DeliveryRow]:
    held = {
        row.post: row
        for row in rows
        if row.claim_incarnation == incarnation and (row.claim_expires or 0) > awake
    }
    if not held:
        raise _ended()
    for message in messages or ():
        if message not in held:
            raise TreadleError(Code.STALE, f"That claim does not hold the message “{message}”.")
    return [row for message, row in held.items() if messages is None or message in messages]


def release(tx: Transaction, rows: list[DeliveryRow]) -> None:
    for row in rows:
        if row.state != "claimed":
            message = (
                f"The message “{row.post}” may have been acted on, since its intent is committed. "
                "Confirm it or fail it instead."
            )
            raise TreadleError(Code.CONFLICT, message)
        deliveries.move(tx, row.id, "pending", actor=row.recipient)
        tx.update(DELIVERIES, row.id, claim=None)


def require_answerable(tx: Transaction, address: str, post: str, claim: str | None) -> DeliveryRow:
    """The recipient's delivery of a message, which it may now close."""
    own = DELIVERIES.c.post == post, DELIVERIES.c.recipient == address, IS_POST
    row = tx.first(DELIVERIES, *own, order=DELIVERIES.c.ordinal.desc())
    if row is None or row.withdrawn:
        raise TreadleError(Code.DENIED, "Only a recipient of a message can answer or close it.")
    if row.state in deliveries.UNDER_CLAIM:
        if claim is None:
            message = "That message is under a claim. Name the claim, or release it first."
            raise TreadleError(Code.CONFLICT, message)
        require_held(tx, address, claim, [post])
    elif claim and (
        row.state == "uncertain" or (claim, tx.incarnation) != (row.claim, row.claim_incarnation)
    ):
        raise _ended()
    elif row.state not in ("pending", "delivered"):
        raise TreadleError(Code.CONFLICT, f"That message is {row.state}, so it takes no answer.")
    return row


def seen_by_user(tx: Transaction, thread: str) -> None:
    """A message has reached the user once they have read the thread that far."""
    seen = tx.get(THREADS, thread).seen_position
    own = DELIVERIES.c.recipient == USER.id, DELIVERIES.c.thread == thread
    for row in tx.all(DELIVERIES, *own, IS_PENDING):
        if tx.get(ITEMS, thread, post_id(row.post or "")).position <= seen:
            deliveries.advance(tx, row.id, "delivered", actor=USER.id)


def wake_recipients(tx: Transaction, threads: sql.Select[Any]) -> None:
    """For threads whose messages are on offer again."""
    waiting = IS_PENDING, IS_POST, DELIVERIES.c.thread.in_(threads)
    for (address,) in tx.query(sql.select(DELIVERIES.c.recipient).where(*waiting).distinct()):
        tx.publish("mail", address)


def _ended() -> TreadleError:
    message = (
        "That claim has ended: it was settled, it ran out, or the engine has started again. "
        "Do not act on its messages. Claim again."
    )
    return TreadleError(Code.STALE, message)
