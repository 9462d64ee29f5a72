"""Attempts, and the fence that keeps an old carrier from writing to a thread."""

from dataclasses import dataclass, replace

from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.store.tables import ATTEMPTS, RUNS, THREADS, AttemptRow, RunRow
from treadle_engine.store.transaction import Transaction, new_id
from treadle_engine.threads import journal
from treadle_engine.threads.records import AttemptStarted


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
    attempt = tx.get(ATTEMPTS, fence.attempt)
    if fence.epoch != tx.get(THREADS, attempt.thread).epoch:
        raise TreadleError(Code.STALE, "A newer attempt carries this thread now.")
    if batch <= attempt.checkpoint:
        return None
    if fence.revision != attempt.checkpoint_revision:
        raise TreadleError(Code.STALE, "The attempt's checkpoint has moved. Read it again.")
    tx.update(ATTEMPTS, attempt.id, checkpoint=batch, checkpoint_revision=fence.revision + 1)
    return replace(fence, checkpoint=batch, revision=fence.revision + 1)
