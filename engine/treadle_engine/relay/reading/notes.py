"""An agent's own inbox, as its tools reach it."""

from treadle_engine.contracts.access import THREAD_PREFIX, Actor
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.runs import DeliveryState
from treadle_engine.contracts.tool_replies import OfferedNote
from treadle_engine.contracts.tools import LAST_NOTE
from treadle_engine.delivery import inbox, inbox_notes, inbox_offers, inbox_wording, posts
from treadle_engine.delivery.inbox_tables import NOTES, NoteRow
from treadle_engine.relay.reading import pairs
from treadle_engine.relay.reading.targets import Targets
from treadle_engine.store.tables import DELIVERIES, RUNS, THREADS, AttemptRow, ThreadRow
from treadle_engine.store.transaction import Reader, Transaction, gone
from treadle_engine.threads.secrets import redact
from treadle_engine.threads.wording import counted


def thread_of(db: Reader, agent: Actor) -> ThreadRow:
    thread = db.get(THREADS, agent.id.removeprefix(THREAD_PREFIX))
    if thread.deleted_at:
        raise gone()
    return thread


def turn_of(db: Reader, agent: Actor) -> AttemptRow | None:
    """The live attempt, if it is this very process's and nobody has stopped it."""
    attempt = inbox_notes.live_attempt(db, agent.id.removeprefix(THREAD_PREFIX))
    if attempt is None or agent.instance not in (None, attempt.carrier):
        return None
    return None if db.get(RUNS, attempt.run).status == "stopping" else attempt


def count_unseen(db: Reader, thread: str) -> int:
    return db.count(DELIVERIES, inbox_notes.unread_in(thread), DELIVERIES.c.state != "dispatching")


def read(tx: Transaction, agent: Actor, acknowledge: str | None) -> OfferedNote | None:
    attempt = _require_turn(tx, agent)
    if acknowledge:
        note = _given(tx, attempt, acknowledge)
        # Tidying up after a reply, or after an earlier turn, is no mistake.
        if _is_open(tx, note):
            inbox_offers.acknowledge(tx, note)
    offered = inbox_offers.offer(tx, attempt)
    if offered is None:
        return None
    return OfferedNote(id=offered.id, text=inbox_wording.quoted(tx, offered))


def reply(tx: Transaction, targets: Targets, agent: Actor, reference: str, text: str) -> str:
    """File the one reply to a note, and say what happens now."""
    inbox.require_text(text, "reply")
    source = thread_of(tx, agent)
    note = _given(tx, _require_turn(tx, agent), reference)
    if not inbox_wording.takes_reply(note, inbox_notes.posted_as(tx, note)):
        message = "That note ends its exchange, so it takes no reply. Acknowledge it instead."
        raise TreadleError(Code.DEPTH_EXCEEDED, message)
    if asker := tx.find(THREADS, posts.thread_of(note.sender)):
        pairs.require_project(tx, source, asker.project)
    safe, redacted = redact(text, targets.known_keys())
    inbox_offers.reply(tx, note, safe)
    sentences = ["The reply is filed, and the note is closed. It starts no run."]
    if redacted:
        sentences.append("What looked like a secret was taken out of it.")
    if waiting := inbox_notes.count_unread(tx, source.id):
        sentences.append(how_to_read(waiting))
    return " ".join(sentences)


def how_to_read(unread: int) -> str:
    return (
        f'Your inbox holds {counted(unread, "unread note")}: call thread_read with thread "inbox".'
    )


def _require_turn(db: Reader, agent: Actor) -> AttemptRow:
    attempt = turn_of(db, agent)
    if attempt is None:
        raise TreadleError(Code.CONFLICT, "Your turn is over, so your notes wait for the next.")
    return attempt


def _given(db: Reader, attempt: AttemptRow, reference: str) -> NoteRow:
    own = NOTES.c.inbox == attempt.thread
    if reference == LAST_NOTE:
        note = db.first(NOTES, own, NOTES.c.attempt == attempt.id, order=NOTES.c.ordinal.desc())
    else:
        note = db.resolve(NOTES, reference, "note", own)
    if note is None or (note.attempt != attempt.id and _state(db, note) in inbox_notes.UNREAD):
        message = 'You have not been given that note. Call thread_read with thread "inbox" first.'
        raise TreadleError(Code.STALE, message)
    return note


def _is_open(db: Reader, note: NoteRow) -> bool:
    return _state(db, note) in ("dispatching", "delivered") and inbox_notes.is_in_hand(db, note.id)


def _state(db: Reader, note: NoteRow) -> DeliveryState:
    return db.get(DELIVERIES, note.id).state
