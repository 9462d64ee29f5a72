"""Commits a batch from an outside carrier, which is trusted less than an adapter."""

from datetime import datetime

from treadle_engine.contracts import events, limits
from treadle_engine.contracts.carrying import Checkpoint, Observe, Observed
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.store.tables import ACTIONS, ITEMS, RUNS, AttemptRow
from treadle_engine.store.transaction import Reader, Transaction
from treadle_engine.threads import actions, attempts
from treadle_engine.threads.attempts import Fence
from treadle_engine.work.carrying import leases
from treadle_engine.work.carrying.tables import LEASES
from treadle_engine.work.observer import Observer

_IDS = ("item", "request", "turn", "message")


def commit_batch(
    tx: Transaction, observer: Observer, attempt: AttemptRow, batch: Observe
) -> Checkpoint:
    if attempt.snapshot is None:
        raise TreadleError(Code.CONFLICT, "The turn has not started. Call attempt.start_turn.")
    _check_form(batch.events)
    run = tx.get(RUNS, attempt.run)
    leases.renew(tx, run)
    shown = Fence(attempt.id, batch.epoch, attempt.checkpoint, batch.revision)
    fence = attempts.advance(tx, shown, batch.checkpoint)
    if fence is None:
        revision = attempt.checkpoint_revision
        return Checkpoint(checkpoint=attempt.checkpoint, revision=revision, replayed=True)
    tx.update(LEASES, attempt.id, position=batch.position)
    unrecorded: list[Observed] = []
    for event in batch.events:
        if isinstance(event, events.ApprovalAsked | events.QuestionAsked):
            # The requests before it count.
            observer.record(tx, attempt, unrecorded, batch.origin)
            unrecorded.clear()
            _check_request(tx, attempt, event.request)
        elif isinstance(event, events.MessageArrived) and event.message != run.delivery:
            message = f"This turn's message is “{run.delivery}”, not “{event.message}”."
            raise TreadleError(Code.INVALID, message)
        unrecorded.append(event)
    observer.record(tx, attempt, unrecorded, batch.origin)
    too_long = ITEMS.c.text_length > limits.ITEM_TEXT_CHARS
    if tx.count(ITEMS, ITEMS.c.run == run.id, too_long):
        message = f"An item holds at most {limits.ITEM_TEXT_CHARS:,} characters. Begin another."
        raise TreadleError(Code.LIMIT, message)
    return Checkpoint(checkpoint=fence.checkpoint, revision=fence.revision, replayed=False)


def _check_form(batch: list[Observed]) -> None:
    if len(batch) > limits.OBSERVATIONS:
        message = f"A batch holds at most {limits.OBSERVATIONS:,} events. Split it."
        raise TreadleError(Code.LIMIT, message)
    size = 0
    for number, event in enumerate(batch, 1):
        size += len(event.model_dump_json().encode())
        if size > limits.REQUEST_BYTES:
            message = f"A batch holds at most {limits.REQUEST_BYTES // 2**20} MiB. Split it."
            raise TreadleError(Code.LIMIT, message)
        if any(len(getattr(event, field, None) or "") > limits.NAME_CHARS for field in _IDS):
            message = f"Event {number} has an id of more than {limits.NAME_CHARS} characters."
            raise TreadleError(Code.LIMIT, message)
        if not _in_range(event.model_dump()):
            message = f"Event {number} holds a number or a date that is out of range."
            raise TreadleError(Code.INVALID, message)


def _in_range(value: object) -> bool:
    """A record is for ever, so none may hold what a later sum or view would fail on, like NaN."""
    match value:
        case int() | float():
            return abs(value) < 2**53
        case datetime():
            return 1970 < value.year < 3000
        case dict():
            return all(map(_in_range, value.values()))
        case list():
            return all(map(_in_range, value))
    return True


def _check_request(db: Reader, attempt: AttemptRow, request: str) -> None:
    own = ACTIONS.c.attempt == attempt.id
    if db.count(ACTIONS, own, ACTIONS.c.request == request):
        message = f"The request “{request}” was asked before. Each needs an id of its own."
        raise TreadleError(Code.CONFLICT, message)
    if db.count(ACTIONS, own, actions.IS_OPEN) >= limits.OPEN_REQUESTS:
        message = f"{limits.OPEN_REQUESTS} requests are open already. Wait for their answers."
        raise TreadleError(Code.LIMIT, message)
