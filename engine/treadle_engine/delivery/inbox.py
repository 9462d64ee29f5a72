"""Who may write to a thread's inbox, and what lets a note in or takes it back."""

import json

from treadle_engine.contracts import limits
from treadle_engine.contracts.access import CLIENT_PREFIX, NODE_PREFIX, THREAD_PREFIX, USER, Grant
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.inbox import (
    ANY_CLIENT,
    ANY_MEMBER,
    WRITER_CLASSES,
    AddressCard,
    Inbox,
    SendNote,
)
from treadle_engine.delivery import deliveries, inbox_notes, posts
from treadle_engine.delivery.inbox_tables import INBOXES, NOTES, NoteRow
from treadle_engine.store.tables import THREADS, ThreadRow
from treadle_engine.store.transaction import Reader, Transaction
from treadle_engine.threads import access, journal
from treadle_engine.threads.records import InboxChanged
from treadle_engine.threads.secrets import find_secret

_FIRST_EPOCH = 1


def show(db: Reader, thread: ThreadRow) -> Inbox:
    row = db.find(INBOXES, thread.id)
    return Inbox(
        address=THREAD_PREFIX + thread.id,
        project=thread.project,
        node=db.meta("node") or "",
        epoch=row.epoch if row else _FIRST_EPOCH,
        open=thread.archived_at is None,
        thread=thread.id,
        writers=json.loads(row.writers) if row else [],
        unread=inbox_notes.count_unread(db, thread.id),
    )


def describe(db: Reader, actor: str, address: str) -> AddressCard:
    """Whoever may not describe an address cannot tell whether it exists."""
    owns = access.role_of(db, actor, address.removeprefix(THREAD_PREFIX)) == "owner"
    if not owns:
        require_grant(db, actor, Grant.DESCRIBE, address)
    return AddressCard(**show(db, _thread_at(db, address)).model_dump())


def allow(
    tx: Transaction, thread: ThreadRow, writers: list[str], actor: str, expected_epoch: int | None
) -> None:
    inbox, wanted = show(tx, thread), sorted(set(writers) - {USER.id})
    if expected_epoch is not None:
        _require_epoch(inbox, expected_epoch)
    # One who was revoked since being listed does not stand in the way of another change.
    for writer in wanted:
        if not (writer in inbox.writers or writer in WRITER_CLASSES or access.is_known(tx, writer)):
            message = (
                f"There is no writer “{writer}”. Give client:NAME, node:NAME, "
                f"or one of the classes {' and '.join(WRITER_CLASSES)}."
            )
            raise TreadleError(Code.NOT_FOUND, message)
    if wanted == inbox.writers:
        return
    tx.insert(INBOXES, id=thread.id, epoch=inbox.epoch + 1, writers=json.dumps(wanted))
    journal.append(tx, thread.id, InboxChanged(epoch=inbox.epoch + 1, writers=wanted), actor=actor)
    tx.publish("inbox", thread.id)


def admit(tx: Transaction, sender: str, note: SendNote) -> NoteRow:
    inbox = require_entry(tx, sender, note.address, note.text, allow_secret=note.allow_secret)
    if None in (note.project, note.node, note.epoch):
        describe(tx, sender, note.address)
    _require_addressed(inbox, note)
    post = posts.post(tx, inbox.thread, sender, [note.address], note.text, purpose="note")
    return tx.get(NOTES, posts.deliveries_of(tx, post.id)[0].id)


def require_entry(
    db: Reader, sender: str, address: str, text: str, *, allow_secret: bool = False
) -> Inbox:
    """Each check tells only what the checks before it have shown that the sender may know."""
    require_text(text, "note")
    require_grant(db, sender, Grant.SEND, address)
    inbox = show(db, _thread_at(db, address))
    if not _has_place(db, inbox, sender):
        message = (
            f"{sender} is not among the inbox's writers. "
            "The thread's owner can add it with `treadle inbox allow`."
        )
        raise TreadleError(Code.DENIED, message)
    _require_room(inbox)
    if not allow_secret:
        refuse_secret(text)
    return inbox


def require_grant(db: Reader, actor: str, grant: Grant, address: str) -> None:
    if not access.has_grant(db, actor, grant, address):
        deed = "Sending to" if grant is Grant.SEND else "Describing"
        way_out = "The user can give that."
        if actor.startswith(NODE_PREFIX):
            command = (
                f"treadle node allow {actor.removeprefix(NODE_PREFIX)} {posts.thread_of(address)}"
            )
            way_out = f"The user there can give that with `{command}`."
        message = f"{deed} {address} needs the {grant} grant for it. {way_out}"
        raise TreadleError(Code.DENIED, message)


def refuse_secret(text: str) -> None:
    if secret := find_secret(text):
        message = (
            f"Line {secret[1]} of the note seems to hold {secret[0]}, which would go to the "
            "model's provider. Take it out, or use `treadle inbox send --allow-secret`."
        )
        raise TreadleError(Code.SECRET_IN_MESSAGE, message)


def withdraw(tx: Transaction, note: NoteRow, actor: str) -> None:
    if actor != note.sender and access.role_of(tx, actor, note.inbox) != "owner":
        raise TreadleError(Code.DENIED, "Only its sender or the thread's owner withdraws a note.")
    shown = inbox_notes.describe(tx, note)
    if shown.waits is None or shown.text is None:
        raise TreadleError(Code.CONFLICT, f"That note cannot be withdrawn. {shown.status}")
    deliveries.move(tx, note.id, "cancelled", actor=actor)


def require_text(text: str, noun: str) -> None:
    if not text.strip():
        raise TreadleError(Code.INVALID, f"The {noun} is empty.")
    if len(text) > limits.NOTE_CHARS:
        message = (
            f"The {noun} has {len(text):,} characters, over the limit of {limits.NOTE_CHARS:,}. "
            "Put the long part in a file, and name the file instead."
        )
        raise TreadleError(Code.LIMIT, message)


def _thread_at(db: Reader, address: str) -> ThreadRow:
    if not access.is_known(db, address):
        raise TreadleError(Code.NOT_FOUND, f"There is no inbox at {address}.")
    return db.get(THREADS, posts.thread_of(address))


def _has_place(db: Reader, inbox: Inbox, sender: str) -> bool:
    return (
        sender == USER.id
        or sender in inbox.writers
        or (ANY_CLIENT in inbox.writers and sender.startswith(CLIENT_PREFIX))
        or (ANY_MEMBER in inbox.writers and access.role_of(db, sender, inbox.thread) is not None)
    )


def _require_addressed(inbox: Inbox, note: SendNote) -> None:
    for part, given, own in (
        ("node", note.node, inbox.node),
        ("project", note.project, inbox.project),
    ):
        if given not in (None, own):
            message = f"The inbox is not in the {part} “{given}”. Describe its address again."
            raise TreadleError(Code.CONFLICT, message)
    if note.epoch is not None:
        _require_epoch(inbox, note.epoch)


def _require_epoch(inbox: Inbox, epoch: int) -> None:
    if epoch != inbox.epoch:
        message = (
            f"The inbox is not at epoch {epoch}: each change of its writers starts a new one. "
            "Describe its address again."
        )
        raise TreadleError(Code.STALE, message)


def _require_room(inbox: Inbox) -> None:
    if not inbox.open:
        message = "The thread is archived, so its inbox takes no notes until it is unarchived."
        raise TreadleError(Code.THREAD_ARCHIVED, message)
    if inbox.unread >= limits.INBOX_NOTES:
        message = (
            f"The inbox holds {limits.INBOX_NOTES} unread notes, which is the limit. "
            "Send again once some are read or withdrawn."
        )
        raise TreadleError(Code.LIMIT, message)
