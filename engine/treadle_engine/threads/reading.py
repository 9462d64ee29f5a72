"""How far the user has read a thread, and what has happened since."""

from collections import Counter

from treadle_engine.contracts.attention import News
from treadle_engine.contracts.evidence import Change
from treadle_engine.store.tables import ACTIONS, ITEMS, NOTICES, THREADS, ThreadRow
from treadle_engine.store.transaction import Condition, Reader, Transaction
from treadle_engine.threads import actions, notices
from treadle_engine.threads.folding import evidence_id
from treadle_engine.threads.items import QUEUE_POSITION, read_fields, read_text
from treadle_engine.threads.narrative import find_answer
from treadle_engine.threads.records import RunEnded
from treadle_engine.threads.wording import counted, without_markup

_ANSWER_CHARS = 1000
_ENDINGS = {
    "succeeded": "finished",
    "failed": "failed",
    "cancelled": "stopped",
    "interrupted": "interrupted",
    "uncertain": "uncertain",
}


def is_unread(thread: ThreadRow) -> bool:
    return thread.news_position > thread.seen_position


def note_ending(tx: Transaction, thread: str, run: str, receipt: RunEnded) -> None:
    """A run that the user stopped is no news to them, and an uncertain one raises an action."""
    if receipt.status == "cancelled":
        return
    item = evidence_id(run)
    tx.update(THREADS, thread, news_position=tx.get(ITEMS, thread, item).position)
    if receipt.status == "succeeded":
        changed = len(receipt.own_changes)
        outcome = f"Finished, and changed {counted(changed, 'file')}." if changed else "Finished."
        said = find_answer(tx, thread, run)
        answer = without_markup(read_text(tx, said, _ANSWER_CHARS)) if said else ""
        notices.notify(
            tx, thread, run, "finished", f"{outcome} {answer}", said.id if said else item
        )
    elif receipt.status != "uncertain":
        reason = receipt.error.message if receipt.error else ""
        notices.notify(tx, thread, run, "failed", f"{receipt.status.title()}. {reason}", item)


def mark_read(tx: Transaction, thread: ThreadRow, position: int | None) -> None:
    last = tx.first(ITEMS, *_told(thread), order=ITEMS.c.position.desc())
    end = last.position if last else 0
    seen = max(thread.seen_position, end if position is None else min(position, end))
    _set_seen(tx, thread, seen)
    notices.withdraw(tx, NOTICES.c.thread == thread.id, NOTICES.c.position <= seen)


def mark_unread(tx: Transaction, thread: ThreadRow) -> None:
    of_last_run = (*_told(thread), ITEMS.c.run == thread.last_run)
    if header := tx.first(ITEMS, *of_last_run, ITEMS.c.kind == "run"):
        tx.update(THREADS, thread.id, news_position=max(thread.news_position, header.position))
        tx.update(THREADS, thread.id, seen_position=min(thread.seen_position, header.position - 1))
        tx.publish("thread", thread.id)


def news_of(db: Reader, thread: ThreadRow) -> News:
    unread = (*_told(thread), ITEMS.c.position > thread.seen_position)
    first = db.first(ITEMS, *unread, order=ITEMS.c.position)
    endings = [read_fields(row) for row in db.all(ITEMS, *unread, ITEMS.c.kind == "evidence")]
    changes = [Change.model_validate(change) for ending in endings for change in ending["changes"]]
    own = [change for change in changes if not change.meanwhile]
    runs = Counter(ending["status"] for ending in endings)
    files = list(dict.fromkeys(change.path for change in own))
    waiting = db.count(ACTIONS, actions.IS_OPEN, ACTIONS.c.thread == thread.id)
    parts = [f"{counted(count, 'run')} {_ENDINGS[status]}" for status, count in runs.items()]
    if files:
        parts.append(f"{counted(len(files), 'file')} changed")
    if waiting:
        parts.append(f"{counted(waiting, 'decision')} for you")
    return News(
        first_item=first.id if first else None,
        first_position=first.position if first else None,
        runs=runs,
        changed_files=files,
        added=sum(change.added for change in own),
        removed=sum(change.removed for change in own),
        open_actions=waiting,
        text=" · ".join(parts) or ("The work has gone on" if first else "Nothing new"),
    )


def _told(thread: ThreadRow) -> tuple[Condition, Condition]:
    return ITEMS.c.thread == thread.id, ITEMS.c.position < QUEUE_POSITION


def _set_seen(tx: Transaction, thread: ThreadRow, seen: int) -> None:
    if seen != thread.seen_position:
        tx.update(THREADS, thread.id, seen_position=seen)
        if is_unread(thread) != is_unread(thread._replace(seen_position=seen)):
            tx.publish("thread", thread.id)
