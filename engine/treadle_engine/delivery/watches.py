"""“Tell me when that ends”: one notice for each request, whatever the outcome."""

import sqlalchemy as sql

from treadle_engine.contracts import limits
from treadle_engine.contracts.access import THREAD_PREFIX
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.inbox import Watch, WatchOutcome
from treadle_engine.delivery import posts
from treadle_engine.delivery.inbox_tables import WATCHES, WatchRow
from treadle_engine.store.tables import ATTEMPTS, RUNS, THREADS, AttemptRow, RunRow
from treadle_engine.store.transaction import Condition, Reader, Transaction, new_id
from treadle_engine.threads import access, runs

IS_OPEN = WATCHES.c.outcome.is_(None)

_IS_KEPT = THREADS.c.deleted_at.is_(None)
_ATTEMPTS_MADE = sql.select(sql.func.count()).where(ATTEMPTS.c.run == RUNS.c.id).scalar_subquery()
# The attempt that a run is at, or while it is queued the one that it will make next.
_CURRENT_ATTEMPT = _ATTEMPTS_MADE + sql.case((RUNS.c.status == "queued", 1), else_=0)
_GOES_ON = (
    sql.exists()
    .where(
        RUNS.c.id == WATCHES.c.run,
        runs.IS_LIVE,
        THREADS.c.id == RUNS.c.thread,
        _IS_KEPT,
        WATCHES.c.attempt_number.is_(None) | (WATCHES.c.attempt_number >= _CURRENT_ATTEMPT),
    )
    .correlate(WATCHES.sql)
)
_CAN_BE_TOLD = sql.exists().where(THREADS.c.id == WATCHES.c.thread, _IS_KEPT)
_IS_DUE = IS_OPEN & ~_GOES_ON & _CAN_BE_TOLD

_ENDINGS: dict[WatchOutcome, str] = {
    "succeeded": "succeeded",
    "failed": "failed",
    "cancelled": "was stopped",
    "interrupted": "was interrupted",
    "uncertain": "ended, and its message may not have arrived",
    "dropped": "was dropped from the queue",
    "deleted": "ended, because its thread was deleted",
    "superseded": "ended, and the run went on without it",
    "not_made": "was never made, because the run ended before it",
    "withheld": "ended, in a thread that you can no longer read",
}


def add(
    tx: Transaction, watcher: str, notify: str, run: RunRow, attempt_number: int | None
) -> WatchRow:
    """What has ended already gets its notice at once."""
    if tx.count(WATCHES, WATCHES.c.watcher == watcher, IS_OPEN) >= limits.WATCHES:
        message = f"You have {limits.WATCHES:,} open watches, which is the limit. Cancel some."
        raise TreadleError(Code.LIMIT, message)
    # The commit that ends the run writes all of its notices, and the engine waits for that.
    of_run = (WATCHES.c.watcher == watcher, WATCHES.c.run == run.id, IS_OPEN)
    if tx.count(WATCHES, *of_run) >= limits.WATCHES_OF_RUN:
        message = f"You have {limits.WATCHES_OF_RUN} open watches on that run, which is the limit."
        raise TreadleError(Code.LIMIT, message)
    watch = new_id()
    tx.insert(
        WATCHES,
        id=watch,
        thread=notify,
        watcher=watcher,
        watched=run.thread,
        run=run.id,
        attempt_number=attempt_number,
    )
    tell_due(tx, WATCHES.c.id == watch)
    return tx.get(WATCHES, watch)


def cancel(tx: Transaction, watch: WatchRow) -> None:
    if watch.outcome:
        raise TreadleError(Code.CONFLICT, "That watch has had its notice already.")
    tx.delete(WATCHES, WATCHES.c.id == watch.id)


def number_of(db: Reader, attempt: AttemptRow) -> int:
    return db.count(ATTEMPTS, ATTEMPTS.c.run == attempt.run, ATTEMPTS.c.epoch <= attempt.epoch)


def describe(watch: WatchRow) -> Watch:
    return Watch(
        id=watch.id,
        watcher=watch.watcher,
        thread=watch.watched,
        run=watch.run,
        attempt_number=watch.attempt_number,
        notify=watch.thread,
        outcome=watch.outcome,
        notice=watch.notice,
    )


def due(db: Reader, *conditions: Condition) -> list[WatchRow]:
    # Nearly every commit asks, and as a rule nothing is watched.
    if not db.plain_first(WATCHES, "outcome IS NULL"):
        return []
    # Sorted here, since ordering the query would take it off the index of open watches.
    return sorted(db.all(WATCHES, _IS_DUE, *conditions))


def tell_due(tx: Transaction, *conditions: Condition) -> None:
    """Write each notice that is owed. It must never fail the commit that it joins."""
    for watch in due(tx, *conditions):
        outcome = _outcome(tx, watch)
        text = f"{_subject(tx, watch, outcome)} {_ENDINGS[outcome]}."
        recipients = [watch.watcher] if _can_receive(tx, watch) else []
        notice = posts.post(tx, watch.thread, watch.watcher, recipients, text, purpose="notice")
        tx.update(WATCHES, watch.id, outcome=outcome, notice=notice.id)


@runs.follows_endings
def _tell_of_ending(tx: Transaction, run: RunRow) -> None:
    tell_due(tx, WATCHES.c.watched == run.thread)


def _outcome(db: Reader, watch: WatchRow) -> WatchOutcome:
    if not access.is_known(db, THREAD_PREFIX + watch.watched):
        return "deleted"
    if not _may_read(db, watch, watch.watched):
        return "withheld"
    run = db.get(RUNS, watch.run)
    receipt = runs.receipt_of(db, run)
    if receipt is None:
        return "superseded"
    if run.number is None:
        return "dropped"
    made = db.count(ATTEMPTS, ATTEMPTS.c.run == run.id)
    if watch.attempt_number is None or watch.attempt_number == made:
        return receipt.body.status
    return "superseded" if watch.attempt_number < made else "not_made"


def _subject(db: Reader, watch: WatchRow, outcome: WatchOutcome) -> str:
    """Others may read the notice's thread and not the watched one, so only its id is given."""
    number = None if outcome in ("deleted", "withheld") else db.get(RUNS, watch.run).number
    run = f"run {number}" if number else "a run"
    if watch.attempt_number and outcome != "dropped":
        run = f"attempt {watch.attempt_number} of {run}"
    return f"{run.capitalize()} in thread {watch.watched[:8]}"


def _can_receive(db: Reader, watch: WatchRow) -> bool:
    """If not, the notice is still written in its thread."""
    try:
        posts.require_room(db, watch.watcher)
    except TreadleError:
        return False
    return _may_read(db, watch, watch.thread)


def _may_read(db: Reader, watch: WatchRow, thread: str) -> bool:
    # An agent is no member of threads. Its watches end with the pair that let it see them.
    is_agent = posts.thread_of(watch.watcher) is not None
    return is_agent or access.role_of(db, watch.watcher, thread) is not None
