"""What became of a note. Why it waits is worked out from its causes, so it never lags them."""

import hashlib

import sqlalchemy as sql

from treadle_engine.contracts.access import THREAD_PREFIX
from treadle_engine.contracts.agents import SHELL_AGENT
from treadle_engine.contracts.inbox import Note, Wait
from treadle_engine.contracts.runs import DeliveryState
from treadle_engine.delivery.inbox_tables import NOTES, NoteRow
from treadle_engine.store.clock import moment
from treadle_engine.store.table import one_of
from treadle_engine.store.tables import (
    ATTEMPTS,
    DELIVERIES,
    THREADS,
    AttemptRow,
    DeliveryRow,
    ThreadRow,
)
from treadle_engine.store.transaction import Condition, Reader
from treadle_engine.threads import access, journal, runs
from treadle_engine.threads.records import Posted

UNREAD: tuple[DeliveryState, ...] = ("pending", "claimed", "dispatching", "uncertain")

_IS_UNREAD = f"recipient = ? AND state {one_of(UNREAD)}"
_READ: dict[DeliveryState, str] = {
    "delivered": "It reached the agent.",
    "acknowledged": "The agent acknowledged it.",
    "answered": "The agent replied.",
    "cancelled": "It was withdrawn.",
    "expired": "It expired unread.",
    "failed": "It could not be delivered.",
}
_DOUBTFUL = "The agent may not have got it, so it is offered again. "


def unread_in(thread: str) -> Condition:
    return (DELIVERIES.c.recipient == THREAD_PREFIX + thread) & DELIVERIES.c.state.in_(UNREAD)


def count_unread(db: Reader, thread: str) -> int:
    counting = f"SELECT count(*) FROM deliveries WHERE {_IS_UNREAD}"
    [(count,)] = db.plain_query(counting, THREAD_PREFIX + thread)
    return int(count)


def oldest_unread(db: Reader, thread: str) -> DeliveryRow | None:
    return db.plain_first(DELIVERIES, f"{_IS_UNREAD} ORDER BY ordinal", THREAD_PREFIX + thread)


def find(db: Reader, actor: str, reference: str) -> NoteRow:
    is_seen = (NOTES.c.sender == actor) | access.may_read(actor, NOTES.c.inbox)
    # A transcript shows a note under the id of its post.
    past_prefix = reference + "\U0010ffff"
    by_post = sql.select(DELIVERIES.c.id).where(DELIVERIES.c.post.between(reference, past_prefix))
    posted = db.all(NOTES, is_seen, NOTES.c.id.in_(by_post), limit=2)
    return posted[0] if len(posted) == 1 else db.resolve(NOTES, reference, "note", is_seen)


def live_attempt(db: Reader, thread: str) -> AttemptRow | None:
    run = runs.started_run(db, thread)
    attempt = db.find(ATTEMPTS, run.attempt) if run else None
    return attempt if attempt and attempt.ending is None else None


def is_in_hand(db: Reader, delivery: str) -> bool:
    """The attempt that got the note is still at work, and so may yet reply."""
    note = db.get(NOTES, delivery)
    live = live_attempt(db, note.inbox)
    return live is not None and live.id == note.attempt


def posted_as(db: Reader, note: NoteRow) -> Posted:
    delivery = db.get(DELIVERIES, note.id)
    return journal.read(db, delivery.required_thread, delivery.message_record, Posted).body


def text_of(db: Reader, note: NoteRow) -> str:
    return posted_as(db, note).text


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def describe(db: Reader, note: NoteRow) -> Note:
    thread = db.find(THREADS, note.inbox)
    if thread and thread.deleted_at is not None:
        thread = None
    state = note.last_state or db.get(DELIVERIES, note.id).state
    text = text_of(db, note) if thread else None
    waits, status = _why_unread(db, thread, state) if state in UNREAD else (None, _READ[state])
    return Note(
        id=note.id,
        message=db.get(DELIVERIES, note.id).post if thread else None,
        thread=note.inbox,
        sender=note.sender,
        text=text,
        digest=text and digest_of(text),
        at=moment(note.at),
        state=state,
        waits=waits,
        status=status,
        offers=note.offers,
        piped=note.piped,
        reply=note.reply,
    )


def _why_unread(
    db: Reader, thread: ThreadRow | None, state: DeliveryState
) -> tuple[Wait | None, str]:
    if thread is None:
        return "undeliverable", "It cannot be delivered: the thread was deleted."
    if thread.archived_at is not None:
        return "undeliverable", "It cannot be delivered while the thread is archived."
    if thread.agent == SHELL_AGENT and not thread.carried_by:
        return "undeliverable", "It cannot be delivered: Shell only runs commands."
    doubt = _DOUBTFUL if state == "uncertain" else ""
    if live_attempt(db, thread.id) is None:
        return "waiting_for_restart", f"{doubt}It waits for the thread's next run."
    if state == "dispatching":
        return None, "It is on its way to the agent."
    return "waiting_its_turn", f"{doubt}The agent is at work, and it waits its turn."
