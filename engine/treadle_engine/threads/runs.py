"""The life of a run: every move is in one table, and every move is a record."""

from collections.abc import Callable

from treadle_engine.contracts.runs import LIVE, STARTED, RunStatus
from treadle_engine.store.table import one_of
from treadle_engine.store.tables import RUNS, THREADS, RunRow
from treadle_engine.store.transaction import Reader, Transaction
from treadle_engine.threads import journal, reading
from treadle_engine.threads.records import ENGINE, Record, RunEnded, RunMoved, RunStarted

_ENDINGS: set[RunStatus] = {"succeeded", "failed", "cancelled", "interrupted", "uncertain"}

MOVES: dict[RunStatus, set[RunStatus]] = {
    "queued": {"starting", "cancelled"},
    # Until its message leaves, a run can go back to the queue.
    "starting": {"queued", "running", "stopping", "failed", "cancelled", "uncertain"},
    # It can also when its host says that the message never came.
    "running": {"queued", "waiting", "stopping", *_ENDINGS},
    "waiting": {"running", "stopping", *_ENDINGS},
    # The agent may finish before the stop reaches it, and its answer still counts.
    "stopping": {"cancelled", "succeeded"},
}

IS_STARTED = RUNS.c.status.in_(sorted(STARTED))
IS_LIVE = RUNS.c.status.in_(sorted(LIVE))
_STARTED, _LIVE = f"status {one_of(STARTED)}", f"status {one_of(LIVE)}"

Follower = Callable[[Transaction, RunRow], None]
_FOLLOWERS: list[Follower] = []


def follows_endings(follower: Follower) -> Follower:
    """Lets a higher room write in each commit that ends a run or one of its attempts."""
    _FOLLOWERS.append(follower)
    return follower


def attempt_over(tx: Transaction, run: RunRow) -> None:
    for follower in _FOLLOWERS:
        follower(tx, tx.get(RUNS, run.id))


def started_run(db: Reader, thread: str) -> RunRow | None:
    return db.plain_first(RUNS, f"{_STARTED} AND thread = ?", thread)


def all_started(db: Reader) -> list[RunRow]:
    return db.plain_all(RUNS, _STARTED)


def count_live(db: Reader) -> int:
    return int(db.plain_query(f"SELECT count(*) FROM runs WHERE {_LIVE}")[0][0])


def start_of(db: Reader, run: RunRow) -> Record[RunStarted] | None:
    if run.start_record is None:
        return None
    return journal.read(db, run.thread, run.start_record, RunStarted)


def receipt_of(db: Reader, run: RunRow) -> Record[RunEnded] | None:
    if run.receipt_record is None:
        return None
    return journal.read(db, run.thread, run.receipt_record, RunEnded)


def next_number(db: Reader, run: RunRow) -> int:
    return run.number or db.get(THREADS, run.thread).runs + 1


def start(tx: Transaction, run: RunRow, started: RunStarted) -> None:
    record = journal.append(tx, run.thread, started, run=run.id)
    _set_status(tx, run.id, "starting", number=started.number, start_record=record)
    if run.number is None:
        tx.update(THREADS, run.thread, runs=started.number)


def move(tx: Transaction, run: RunRow, status: RunStatus, actor: str = ENGINE) -> None:
    journal.append(tx, run.thread, RunMoved(status=status), run=run.id, actor=actor)
    _set_status(tx, run.id, status)
    if status == "queued":
        attempt_over(tx, run)


def end(tx: Transaction, run: RunRow, receipt: RunEnded, actor: str = ENGINE) -> None:
    record = journal.append(tx, run.thread, receipt, run=run.id, actor=actor)
    _set_status(tx, run.id, receipt.status, receipt_record=record)
    attempt_over(tx, run)
    if run.number is None and receipt.status == "cancelled":
        return
    reading.note_ending(tx, run.thread, run.id, receipt)
    thread = tx.get(THREADS, run.thread)
    own = receipt.own_changes
    tx.update(
        THREADS,
        thread.id,
        last_run=run.id,
        updated_at=tx.now,
        added=thread.added + sum(change.added for change in own),
        removed=thread.removed + sum(change.removed for change in own),
    )


def _set_status(tx: Transaction, run_id: str, status: RunStatus, **columns: object) -> None:
    run = tx.get(RUNS, run_id)
    if status not in MOVES.get(run.status, ()):
        raise RuntimeError(f"run {run_id} cannot go from {run.status} to {status}")
    tx.update(RUNS, run_id, status=status, **columns)
    tx.publish("thread", run.thread)
