"""Handing notes to a thread's agent: one at a time, oldest first, and again while in doubt.

The claim on an offered note lasts as long as the attempt that it was offered to.
"""

from treadle_engine.contracts.access import THREAD_PREFIX
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.inbox import TakeNote
from treadle_engine.delivery import deliveries, inbox_notes, posts
from treadle_engine.delivery.inbox_notes import UNREAD, digest_of, text_of
from treadle_engine.delivery.inbox_tables import NOTES, NoteRow
from treadle_engine.store.tables import ATTEMPTS, DELIVERIES, THREADS, AttemptRow, RunRow
from treadle_engine.store.transaction import Reader, Transaction
from treadle_engine.threads import journal, runs
from treadle_engine.threads.records import NoteOffered


def offer(tx: Transaction, attempt: AttemptRow) -> NoteRow | None:
    """Commit the intent to hand over the oldest unread note. Asking again changes nothing."""
    delivery = inbox_notes.oldest_unread(tx, attempt.thread)
    if delivery is None or tx.get(THREADS, attempt.thread).archived_at is not None:
        return None
    note = tx.get(NOTES, delivery.id)
    if delivery.state == "dispatching" and _was_offered_to(note, attempt):
        return note
    if delivery.state != "pending":
        deliveries.move(tx, note.id, "pending")
    deliveries.claim(tx, [note.id])
    deliveries.commit_intent(tx, note.id)
    tx.update(NOTES, note.id, offers=note.offers + 1, attempt=attempt.id, epoch=attempt.epoch)
    _record(tx, note, attempt, piped=False)
    return tx.get(NOTES, note.id)


def on_its_way(db: Reader, thread: str) -> NoteRow | None:
    offered = "recipient = ? AND state = 'dispatching'"
    delivery = db.plain_first(DELIVERIES, offered, THREAD_PREFIX + thread)
    return db.get(NOTES, delivery.id) if delivery else None


def mark_piped(tx: Transaction, note: NoteRow) -> None:
    tx.update(NOTES, note.id, piped=True)
    _record(tx, note, tx.get(ATTEMPTS, note.attempt), piped=True)
    tx.publish("inbox", note.inbox)


def prompt_arrived(tx: Transaction, run: RunRow) -> None:
    """An agent's proof of a prompt covers the note beside it. It is no acknowledgement."""
    note = on_its_way(tx, run.thread)
    # An outside carrier takes notes apart from its prompts.
    if note and note.attempt == run.attempt and not tx.get(THREADS, run.thread).carried_by:
        deliveries.move(tx, note.id, "delivered")


def require_offered(db: Reader, attempt: AttemptRow, request: TakeNote) -> NoteRow:
    note = db.resolve(NOTES, request.note, "note", NOTES.c.inbox == attempt.thread)
    if not _was_offered_to(note, attempt):
        message = "That note was not offered to this attempt under this epoch. Read it first."
        raise TreadleError(Code.STALE, message)
    if request.digest != digest_of(text_of(db, note)):
        raise TreadleError(Code.CONFLICT, "That is not the note's digest. Read it again.")
    return note


def acknowledge(tx: Transaction, note: NoteRow) -> None:
    delivery = tx.get(DELIVERIES, note.id)
    if delivery.state != "acknowledged":
        _require_open(tx, note)
        deliveries.advance(tx, note.id, "acknowledged", actor=delivery.recipient)


def reply(tx: Transaction, note: NoteRow, text: str) -> None:
    _require_open(tx, note)
    posts.answer(tx, note.id, text)
    tx.update(NOTES, note.id, reply=text)


def recover(tx: Transaction, *, restored: bool) -> None:
    deliveries.doubt_unfinished(tx, "note", restored=restored)


@runs.follows_endings
def _settle_offers(tx: Transaction, run: RunRow) -> None:
    if note := on_its_way(tx, run.thread):
        live = inbox_notes.live_attempt(tx, run.thread)
        if not (live and _was_offered_to(note, live)):
            deliveries.move(tx, note.id, "delivered" if _is_proven(tx, note, run) else "uncertain")
    # Whoever waits for a reply learns that none will come.
    for note in tx.plain_all(NOTES, "attempt = ?", run.attempt):
        tx.publish("mail", note.sender)


def _is_proven(db: Reader, note: NoteRow, run: RunRow) -> bool:
    """An agent of Treadle's own that ends its turn well has had its tools' results."""
    is_own = not db.get(THREADS, run.thread).carried_by
    return is_own and run.status == "succeeded" and note.attempt == run.attempt


def _was_offered_to(note: NoteRow, attempt: AttemptRow) -> bool:
    return (note.attempt, note.epoch) == (attempt.id, attempt.epoch)


def _require_open(db: Reader, note: NoteRow) -> None:
    shown = inbox_notes.describe(db, note)
    if shown.state == "delivered":
        if not inbox_notes.is_in_hand(db, note.id):
            message = "That note is closed, since the run that got it has ended."
            raise TreadleError(Code.CONFLICT, message)
    elif shown.state not in UNREAD:
        raise TreadleError(Code.CONFLICT, f"That note is closed. {shown.status}")


def _record(tx: Transaction, note: NoteRow, attempt: AttemptRow, *, piped: bool) -> None:
    digest = digest_of(text_of(tx, note))
    offered = NoteOffered(note=note.id, digest=digest, epoch=attempt.epoch, piped=piped)
    journal.append(tx, note.inbox, offered, run=attempt.run, attempt=attempt.id)
