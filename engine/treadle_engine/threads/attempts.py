"""Attempts, and the fence that keeps an old carrier from writing to a thread."""

from dataclasses import dataclass

from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.store.tables import ATTEMPTS, RUNS, THREADS, AttemptRow, RunRow
from treadle_engine.store.transaction import Transaction, gone, new_id
from treadle_engine.threads import journal
from treadle_engine.threads.records import AttemptStarted

_STANDING = """
    SELECT threads.epoch, checkpoint, checkpoint_revision
    FROM attempts JOIN threads ON threads.id = attempts.thread WHERE attempts.id = ?
"""


@dataclass(frozen=True)
class Fence:
    """What a carrier must show to commit what it observed."""

    attempt: str
    epoch: int
    checkpoint: int
    revision: int


def start_attempt(tx: Transaction, run: RunRow, carrier: str, checkpoint: int = 0) -> Fence:
    """Claim the thread's next epoch. `checkpoint` is the carrier's last committed batch."""
    attempt, epoch = new_id(), tx.get(THREADS, run.thread).epoch + 1
    tx.insert(
        ATTEMPTS,
        id=attempt,
        run=run.id,
        thread=run.thread,
        carrier=carrier,
        epoch=epoch,
        checkpoint=checkpoint,
    )
    tx.update(THREADS, run.thread, epoch=epoch)
    tx.update(RUNS, run.id, attempt=attempt)
    started = AttemptStarted(epoch=epoch, carrier=carrier)
    journal.append(tx, run.thread, started, run=run.id, attempt=attempt)
    return Fence(attempt, epoch, checkpoint, revision=0)


def take_over(tx: Transaction, attempt: AttemptRow, carrier: str) -> None:
    """Go on from the attempt's checkpoint under a new epoch, which fences off who had it."""
    epoch = tx.get(THREADS, attempt.thread).epoch + 1
    tx.update(ATTEMPTS, attempt.id, carrier=carrier, epoch=epoch)
    tx.update(THREADS, attempt.thread, epoch=epoch)
    started = AttemptStarted(epoch=epoch, carrier=carrier)
    journal.append(tx, attempt.thread, started, run=attempt.run, attempt=attempt.id)
    tx.publish("thread", attempt.thread)


def advance(tx: Transaction, fence: Fence, batch: int) -> Fence | None:
    """Move the checkpoint to a batch whose records go into this same transaction.

    Returns None for a batch that was committed before, which must add nothing.
    """
    if not (found := tx.plain_query(_STANDING, fence.attempt)):
        raise gone()
    [(epoch, checkpoint, revision)] = found
    if fence.epoch != epoch:
        raise TreadleError(Code.STALE, "A newer attempt carries this thread now.")
    if batch <= checkpoint:
        return None
    if fence.revision != revision:
        raise TreadleError(Code.STALE, "The attempt's checkpoint has moved. Read it again.")
    tx.update(ATTEMPTS, fence.attempt, checkpoint=batch, checkpoint_revision=revision + 1)
    return Fence(fence.attempt, epoch, batch, revision + 1)
