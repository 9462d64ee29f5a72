"""Messages that start no run: one record in a thread, and one delivery for each recipient.

A delivery to `thread:ID` is of the kind `note`, and that thread's inbox hands it over. The user
and clients claim theirs, which are of the kind `post`. A reply to `node:NAME` is a `forward`,
and goes by the outbox. The caller has checked who may send.
"""

from collections.abc import Iterable, Sequence

import sqlalchemy as sql

from treadle_engine.contracts import limits
from treadle_engine.contracts.access import NODE_PREFIX, THREAD_PREFIX, USER
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.mail import Message, name_of
from treadle_engine.contracts.narrative import Purpose
from treadle_engine.contracts.runs import Relayed
from treadle_engine.delivery import deliveries, inbox_notes, outbox
from treadle_engine.store.clock import moment
from treadle_engine.store.tables import DELIVERIES, ITEMS, POSTS, THREADS, DeliveryRow, PostRow
from treadle_engine.store.transaction import Reader, Transaction, new_id
from treadle_engine.threads import access, journal, notices
from treadle_engine.threads.folding import post_id
from treadle_engine.threads.items import read_fields
from treadle_engine.threads.records import Posted, PostedAgain

IS_POST = DELIVERIES.c.kind == "post"
IS_PENDING = DELIVERIES.c.state == "pending"
# A deleted thread's records are on their way out, so nothing may be added to them.
IN_KEPT_THREAD = sql.exists().where(
    THREADS.c.id == DELIVERIES.c.thread, THREADS.c.deleted_at.is_(None)
)

_KINDS = {"thread": "note", "node": "forward"}
_SETTLED = ("acknowledged", "answered", "expired", "cancelled", "failed")


def thread_of(address: str) -> str | None:
    kind, _, thread = address.partition(":")
    return thread if kind == "thread" else None


def post(
    tx: Transaction,
    thread: str,
    sender: str,
    recipients: Sequence[str],
    text: str,
    *,
    purpose: Purpose = "message",
    reply_to: str | None = None,
    ttl_seconds: float | None = None,
    relayed: Relayed | None = None,
) -> PostRow:
    posted = Posted(
        message=new_id(),
        purpose=purpose,
        text=text,
        deliveries=[(address, new_id()) for address in dict.fromkeys(recipients)],
        reply_to=reply_to,
        expires_at=tx.now + ttl_seconds if ttl_seconds else None,
        relayed=relayed,
    )
    tx.insert(
        POSTS,
        id=posted.message,
        thread=thread,
        record=journal.append(tx, thread, posted, actor=sender),
        purpose=purpose,
        sender=sender,
        reply_to=reply_to,
    )
    row = tx.get(POSTS, posted.message)
    for address, delivery in posted.deliveries:
        _add_delivery(tx, row, address, delivery, posted.expires_at)
        if address == USER.id:
            _tell_user(tx, row, delivery, text)
    tx.update(THREADS, thread, updated_at=tx.now)
    return row


def answer(tx: Transaction, delivery: str, text: str) -> PostRow:
    """Close a request and file its reply: beside it, or in the inbox of the agent that asked."""
    request = tx.get(DELIVERIES, delivery)
    deliveries.advance(tx, delivery, "answered", actor=request.recipient)
    thread = request.required_thread
    asked = journal.read(tx, thread, request.message_record, Posted).body.relayed
    # What the user sent from a thread is answered to that thread.
    asker = THREAD_PREFIX + asked.source if asked and asked.source else request.sender
    replier = {"source": thread, "title": tx.get(THREADS, thread).title}
    is_there = access.is_known(tx, asker)
    goes_back = is_there and asker.startswith(NODE_PREFIX)
    if goes_back and not outbox.has_way_back(tx, delivery):
        is_there = goes_back = False
    inbox = thread_of(asker) if is_there else None
    reply = post(
        tx,
        inbox or thread,
        request.recipient,
        [asker] if is_there else [],
        text,
        purpose="note" if inbox else "message",
        reply_to=request.post,
        relayed=asked.model_copy(update=replier) if asked else None,
    )
    if goes_back:
        outbox.pack_reply(tx, deliveries_of(tx, reply.id)[0].id, delivery, text)
    return reply


def post_again(tx: Transaction, old: DeliveryRow, actor: str) -> None:
    """A new delivery of the same message. Somebody has asked for it, so it does not expire."""
    row = tx.get(POSTS, old.post)
    again = PostedAgain(message=row.id, delivery=new_id(), follows=old.id)
    journal.append(tx, row.thread, again, actor=actor)
    _add_delivery(tx, row, old.recipient, again.delivery, None)


def require_text(text: str) -> None:
    if not text.strip():
        raise TreadleError(Code.INVALID, "The message is empty.")
    if len(text.encode()) > limits.MESSAGE_BYTES:
        message = f"A message holds at most {limits.MESSAGE_BYTES:,} bytes. Send a shorter one."
        raise TreadleError(Code.LIMIT, message)


def require_room(db: Reader, address: str) -> None:
    counting = "SELECT count(*) FROM deliveries WHERE state = 'pending' AND recipient = ?"
    [(waiting,)] = db.plain_query(counting, address)
    if waiting >= limits.PENDING_DELIVERIES:
        message = (
            f"{limits.PENDING_DELIVERIES:,} messages already wait for {address}, which is the "
            "limit. Send again once some are claimed or cancelled."
        )
        raise TreadleError(Code.LIMIT, message)


def deliveries_of(db: Reader, post: str) -> list[DeliveryRow]:
    return db.plain_all(DELIVERIES, "post = ? ORDER BY ordinal", post)


def is_settled(db: Reader, row: PostRow) -> bool:
    """No recipient can answer it any more."""
    latest = {each.recipient: each for each in deliveries_of(db, row.id)}
    return all(_is_closed(db, each) for each in latest.values())


def text_of(db: Reader, row: PostRow) -> str:
    return journal.read(db, row.thread, row.record, Posted).body.text


def count_fitting(db: Reader, rows: Iterable[PostRow]) -> int:
    """How many go in one reply. It ends with the message that fills it, so never with none."""
    count = size = 0
    for row in rows:
        count += 1
        size += len(text_of(db, row).encode())
        if size >= limits.REQUEST_BYTES:
            break
    return count


def describe(db: Reader, row: PostRow) -> Message:
    record = journal.read(db, row.thread, row.record, Posted)
    expires_at = record.body.expires_at
    return Message(
        id=row.id,
        thread=row.thread,
        purpose=row.purpose,
        sender=row.sender,
        recipients=read_fields(db.get(ITEMS, row.thread, post_id(row.id)))["recipients"],
        text=record.body.text,
        reply_to=row.reply_to,
        at=moment(record.at),
        expires_at=moment(expires_at) if expires_at else None,
    )


def _is_closed(db: Reader, row: DeliveryRow) -> bool:
    # A note that was delivered can be answered only while the attempt that got it lives.
    is_read = row.kind == "note" and row.state == "delivered"
    is_read_note = is_read and not inbox_notes.is_in_hand(db, row.id)
    return bool(row.state in _SETTLED or row.withdrawn or is_read_note)


def _add_delivery(
    tx: Transaction, row: PostRow, address: str, delivery: str, expires_at: float | None
) -> None:
    inbox = thread_of(address)
    tx.insert(
        DELIVERIES,
        id=delivery,
        kind=_KINDS.get(address.partition(":")[0], "post"),
        thread=row.thread,
        message_record=row.record,
        sender=row.sender,
        recipient=address,
        place=row.record,
        state="pending",
        post=row.id,
        expires_at=expires_at,
    )
    tx.publish("mail", address)
    tx.publish("thread", row.thread)
    if inbox:
        tx.publish("inbox", inbox)


def _tell_user(tx: Transaction, row: PostRow, delivery: str, text: str) -> None:
    item = tx.get(ITEMS, row.thread, post_id(row.id))
    tx.update(THREADS, row.thread, news_position=item.position)
    if row.purpose == "notice":
        notices.notify(tx, row.thread, delivery, "finished", text, item.id)
    else:
        said = f"{'Reply' if row.reply_to else 'Message'} from {name_of(row.sender)}: {text}"
        notices.notify(tx, row.thread, delivery, "needs_you", said, item.id)
