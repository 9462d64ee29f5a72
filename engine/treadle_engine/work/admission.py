"""Admission: a message, its run and its delivery are committed together, or not at all."""

import textwrap

from treadle_engine.contracts import limits
from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.delivery import deliveries, queue
from treadle_engine.store.tables import DELIVERIES, RUNS, THREADS, RunRow
from treadle_engine.store.transaction import Transaction, new_id
from treadle_engine.threads import journal, runs
from treadle_engine.threads.records import RunAdmitted, RunEnded

_TITLE_CHARS = 60


def check_size(text: str, noun: str = "message", limit: int = limits.MESSAGE_BYTES) -> None:
    size = len(text.encode())
    if size > limit:
        raise TreadleError(
            Code.LIMIT,
            f"The {noun} is {size:,} bytes, over the limit of {limit // 2**20} MiB. "
            "Put the long part in a file, and name the file instead.",
        )


def check_message(text: str) -> None:
    check_size(text)
    if not text.strip():
        raise TreadleError(Code.INVALID, "The message is empty. Say what should be different.")


def admit_run(
    tx: Transaction,
    thread: str,
    text: str,
    actor: Actor,
    *,
    follows: str | None = None,
    place: int | None = None,
) -> str:
    if tx.count(RUNS, RUNS.c.status == "queued", RUNS.c.thread == thread) >= limits.QUEUED_RUNS:
        message = f"The thread already has {limits.QUEUED_RUNS} queued runs. Drop some, or wait."
        raise TreadleError(Code.LIMIT, message)
    run = new_id()
    delivery = deliveries.commit_message(
        tx, thread, text, kind="run", sender=actor.id, run=run, place=place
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
    note_user_message(tx, thread, text)
    return run


def note_user_message(tx: Transaction, thread: str, text: str) -> None:
    row = tx.get(THREADS, thread)
    title = row.title or _title_from(text)
    tx.update(THREADS, thread, title=title, revision=row.revision + 1, updated_at=tx.now)
    tx.publish("thread", thread)


def drop_run(tx: Transaction, run: RunRow, actor: Actor) -> None:
    if run.status != "queued":
        message = f"That run has left the queue: it is {run.status}."
        raise TreadleError(Code.CONFLICT, message)
    deliveries.move(tx, run.delivery, "cancelled")
    runs.end(tx, run, RunEnded(status="cancelled"), actor.id)


def edit_run(tx: Transaction, run: RunRow, text: str, actor: Actor) -> str:
    old = tx.get(DELIVERIES, run.delivery)
    drop_run(tx, run, actor)
    edited = admit_run(tx, run.thread, text, actor, follows=run.id, place=old.place)
    if old.hold == "held":
        queue.set_hold(tx, tx.get(DELIVERIES, tx.get(RUNS, edited).delivery), "held")
    return edited


def _title_from(text: str) -> str:
    first_line = text.strip().splitlines()[0][: 4 * _TITLE_CHARS]
    printable = "".join(char if char.isprintable() else " " for char in first_line)
    lines = textwrap.wrap(" ".join(printable.split()), _TITLE_CHARS)
    return "".join(lines[:1]) + ("…" if len(lines) > 1 else "")
