"""Admission: a message, its run and its delivery are committed together, or not at all."""

from collections.abc import Callable, Sized

from treadle_engine.contracts import limits
from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.delivery import deliveries, queue
from treadle_engine.delivery.deliveries import Content
from treadle_engine.store.tables import DELIVERIES, RUNS, THREADS, RunRow
from treadle_engine.store.transaction import Transaction, new_id
from treadle_engine.threads import journal, runs
from treadle_engine.threads.records import RunAdmitted, RunEnded
from treadle_engine.threads.secrets import find_secret
from treadle_engine.threads.wording import one_line

_TITLE_CHARS = 60

Repeater = Callable[[Transaction, str, Content, Actor, Callable[[Content], str]], str | None]
_REPEATERS: list[Repeater] = []


def repeats_runs(repeater: Repeater) -> Repeater:
    """Lets a higher room take over when a run of its own is edited, continued or sent again.

    It gets that run's id and a function that admits the next. For any other run it returns None.
    """
    _REPEATERS.append(repeater)
    return repeater


def check_size(text: str, noun: str = "message", limit: int = limits.MESSAGE_BYTES) -> None:
    size = len(text.encode())
    if size > limit:
        raise TreadleError(
            Code.LIMIT,
            f"The {noun} is {size:,} bytes, over the limit of {limit // 2**20} MiB. "
            "Put the long part in a file, and name the file instead.",
        )


def check_message(text: str, attachments: Sized) -> None:
    check_size(text)
    if not text.strip() and not attachments:
        raise TreadleError(Code.INVALID, "The message is empty. Say what should be different.")


def admit_run(
    tx: Transaction,
    thread: str,
    content: Content,
    actor: Actor,
    *,
    follows: str | None = None,
    place: int | None = None,
) -> str:
    def admit(content: Content) -> str:
        return _admit(tx, thread, content, actor, follows, place)

    for repeater in _REPEATERS:
        if follows and (run := repeater(tx, follows, content, actor, admit)):
            return run
    return admit(content)


def _admit(
    tx: Transaction,
    thread: str,
    content: Content,
    actor: Actor,
    follows: str | None,
    place: int | None,
) -> str:
    if len(tx.plain_all(RUNS, "status = 'queued' AND thread = ?", thread)) >= limits.QUEUED_RUNS:
        message = f"The thread already has {limits.QUEUED_RUNS} queued runs. Drop some, or wait."
        raise TreadleError(Code.LIMIT, message)
    run = new_id()
    delivery = deliveries.commit_message(
        tx, thread, content, kind="run", sender=actor.id, run=run, place=place
    )
    tx.insert(
        RUNS,
        id=run,
        thread=thread,
        status="queued",
        delivery=delivery.id,
        follows=follows,
        admitted_at=tx.now,
    )
    journal.append(tx, thread, RunAdmitted(follows=follows), run=run, actor=actor.id)
    queue.lift_holds(tx, thread, "blocker")
    note_user_message(tx, thread, content)
    return run


def note_user_message(tx: Transaction, thread: str, content: Content) -> None:
    row = tx.get(THREADS, thread)
    title = row.title or _title_from(content)
    tx.update(THREADS, thread, title=title, revision=row.revision + 1, updated_at=tx.now)
    tx.publish("thread", thread)


def drop_run(tx: Transaction, run: RunRow, actor: Actor) -> None:
    if run.status != "queued":
        message = f"That run has left the queue: it is {run.status}."
        raise TreadleError(Code.CONFLICT, message)
    deliveries.move(tx, run.delivery, "cancelled")
    runs.end(tx, run, RunEnded(status="cancelled"), actor.id)


def edit_run(tx: Transaction, run: RunRow, content: Content, actor: Actor) -> str:
    old = tx.get(DELIVERIES, run.delivery)
    drop_run(tx, run, actor)
    edited = admit_run(tx, run.thread, content, actor, follows=run.id, place=old.place)
    if old.hold == "held":
        queue.set_hold(tx, tx.get(DELIVERIES, tx.get(RUNS, edited).delivery), "held")
    return edited


def _title_from(content: Content) -> str:
    """A title shows in the sidebar and in notifications, so no secret becomes one."""
    lines = content.text.strip().splitlines()[:1] or [each.name for each in content.attachments]
    return "" if find_secret(lines[0]) else one_line(lines[0], _TITLE_CHARS)
