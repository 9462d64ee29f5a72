"""Who may be sent a message, and who may see one."""

import sqlalchemy as sql

from treadle_engine.contracts import limits
from treadle_engine.contracts.access import NODE_PREFIX, Grant
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.delivery import posts
from treadle_engine.store.tables import DELIVERIES, POSTS, THREADS, PostRow
from treadle_engine.store.transaction import Condition, Reader
from treadle_engine.threads import access
from treadle_engine.work.thread_rows import IS_KEPT


def require_recipients(db: Reader, sender: str, thread: str, recipients: list[str]) -> None:
    if len(recipients) > limits.RECIPIENTS:
        raise TreadleError(Code.LIMIT, f"A message has at most {limits.RECIPIENTS} recipients.")
    for address in recipients:
        if posts.thread_of(address) is not None:
            message = "An agent takes no messages. Leave it a note with `treadle inbox send`."
            raise TreadleError(Code.INVALID, message)
        if address.startswith(NODE_PREFIX):
            message = "A node takes only notes. Leave one with `treadle inbox send thread:ID@NODE`."
            raise TreadleError(Code.INVALID, message)
        is_member = access.role_of(db, address, thread) is not None
        if not (is_member or access.has_grant(db, sender, Grant.SEND, address)):
            message = (
                f"“{address}” is no member of the thread, and you have no grant to send to it."
            )
            raise TreadleError(Code.DENIED, message)
        if not access.is_known(db, address):
            message = (
                f"Nobody has the address “{address}”. It is `user`, or `client:NAME` for one of "
                "`treadle client list`."
            )
            raise TreadleError(Code.NOT_FOUND, message)
        posts.require_room(db, address)


def is_own(address: str) -> Condition:
    """Holds for the posts that it sent or was sent."""
    received = sql.select(DELIVERIES.c.post).where(*_delivered_to(address))
    return (POSTS.c.sender == address) | POSTS.c.id.in_(received)


def is_visible(address: str) -> Condition:
    received = sql.exists().where(DELIVERIES.c.post == POSTS.c.id, *_delivered_to(address))
    return access.may_read(address, POSTS.c.thread) | (POSTS.c.sender == address) | received


def find_post(db: Reader, address: str, reference: str) -> PostRow:
    """By its own id, or by the whole id of the note that it is."""
    visible, note = is_visible(address), db.find(DELIVERIES, reference)
    row = (
        db.first(POSTS, POSTS.c.id == note.post, visible) if note and note.kind == "note" else None
    )
    return db.resolve(POSTS, row.id if row else reference, "message", visible)


def find_known_thread(db: Reader, address: str, reference: str) -> str:
    """One that it can read, or has had a message from."""
    heard = sql.exists().where(DELIVERIES.c.thread == THREADS.c.id, *_delivered_to(address))
    known = access.may_read(address, THREADS.c.id) | heard
    return db.resolve(THREADS, reference, "thread", IS_KEPT, known).id


def _delivered_to(address: str) -> tuple[Condition, Condition]:
    return DELIVERIES.c.recipient == address, DELIVERIES.c.withdrawn == 0
