"""Operations that send a relay, and follow or change what was sent."""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from treadle_engine.contracts import operations as ops
from treadle_engine.contracts.base import Page
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.relay import (
    ChangeRelay,
    ListDeliveries,
    RelayProgress,
    ResendRelay,
    SendRelay,
    ShowRelay,
    SubmitEnvelope,
)
from treadle_engine.contracts.relay_models import ThreadDeliveryReceiptV1
from treadle_engine.contracts.system import Topic
from treadle_engine.relay.foreign.locators import is_foreign
from treadle_engine.relay.foreign.stand_ins import stand_in_of
from treadle_engine.relay.operations.table import handles
from treadle_engine.relay.sending import envelopes
from treadle_engine.relay.sending.letters import Letter, require_sound
from treadle_engine.relay.sending.progress import offers_of, progress_of
from treadle_engine.relay.sending.receipts import find_relay, receipt_of
from treadle_engine.relay.service import Relay
from treadle_engine.relay.target import Target
from treadle_engine.store.idempotency import KeyedRequest
from treadle_engine.store.paging import page_of_rows
from treadle_engine.store.tables import NOTICES, RELAYS, RUNS, RelayRow, ThreadRow
from treadle_engine.store.transaction import Reader, Transaction
from treadle_engine.threads import notices, runs
from treadle_engine.work.operations.call import Call
from treadle_engine.work.thread_rows import find_thread

Receipt = ThreadDeliveryReceiptV1

_TOPICS: tuple[Topic, ...] = ("relay", "thread")


@handles(ops.RELAY_SEND)
async def send(relay: Relay, call: Call, request: SendRelay) -> Receipt:
    require_sound(Letter(request.text, request.intent, tuple(request.attachments)))
    source = find_thread(call.db, request.source) if request.source else None
    after_run = call.db.resolve(RUNS, request.after_run, "run").id if request.after_run else None
    if request.intent == "steer" and request.expected_turn is None:
        request = request.model_copy(update={"expected_turn": _live_run(call.db, request.target)})
    target = await relay.targets.find(request.target, source, to_send=True)
    envelope = envelopes.fill_in(request, call.actor, source, target, call.work.store.clock.now())
    submitted = SubmitEnvelope(
        envelope=envelope,
        text=request.text,
        closed_elsewhere=request.closed_elsewhere,
        allow_secret=request.allow_secret,
    )
    letter = replace(_letter_of(call, submitted), after_run=after_run)
    return call.commit(await _prepare(relay, source, target, letter))


@handles(ops.RELAY_SUBMIT)
async def submit(relay: Relay, call: Call, request: SubmitEnvelope) -> Receipt:
    envelope = request.envelope
    keyed = KeyedRequest.of(call.actor, ops.RELAY_SUBMIT.name, envelope.idempotency_key, request)
    if first := keyed.first_reply(call.db):
        return Receipt.model_validate_json(first)
    letter = _letter_of(call, request)
    source = find_thread(call.db, envelope.source.thread) if envelope.source else None
    target = await relay.targets.find(envelope.target.thread, source, to_send=True)
    envelopes.require_addressed(envelope, source, target)
    admit = await _prepare(relay, source, target, letter)

    def change(tx: Transaction) -> Receipt:
        # A twin may have committed meanwhile.
        if first := keyed.first_reply(tx):
            return Receipt.model_validate_json(first)
        receipt = admit(tx)
        keyed.remember(tx, receipt)
        return receipt

    return call.commit(change)


@handles(ops.RELAY_SHOW)
async def show(relay: Relay, call: Call, request: ShowRelay) -> Receipt:
    row = find_relay(call.db, request.delivery)
    with suppress(TimeoutError):
        async with asyncio.timeout(request.timeout):
            while (row := call.db.get(RELAYS, row.id)).settled_at is None:
                # A deleted thread is published only under its own topic.
                ends = filter(None, (row.source, row.target_thread))
                subjects = [(topic, end) for end in ends for topic in _TOPICS]
                await call.work.store.waiters.wait(*subjects)
    return receipt_of(call.db.get(RELAYS, row.id))


@handles(ops.RELAY_DELIVERIES)
async def deliveries(relay: Relay, call: Call, request: ListDeliveries) -> Page[RelayProgress]:
    thread = find_thread(call.db, request.thread).id
    # What a target has not admitted shows only where it was sent from, if that is a thread.
    is_seen = RELAYS.c.admitted_at.is_not(None) | RELAYS.c.source.is_(None)
    own = (RELAYS.c.source == thread) | ((RELAYS.c.target_thread == thread) & is_seen)
    rows, cursor = page_of_rows(call.db, RELAYS, request, own, newest_first=True)
    return Page[RelayProgress](items=await progress_of(call.work, rows), next_cursor=cursor)


@handles(ops.RELAY_CANCEL)
async def cancel(relay: Relay, call: Call, request: ChangeRelay) -> Receipt:
    return call.commit(
        lambda tx: receipt_of(relay.sending.cancel(tx, find_relay(tx, request.delivery)))
    )


@handles(ops.RELAY_RESEND)
async def resend(relay: Relay, call: Call, request: ResendRelay) -> Receipt:
    old = _resendable(call.db, request.delivery)
    assert old.target, "it was sent, so it had a target"
    source = find_thread(call.db, old.source) if old.source else None
    letter = Letter(
        text=old.text,
        intent=old.intent,
        attachments=tuple(json.loads(old.attachments)),
        # A steer was written for one turn, and never enters another.
        expected_turn=old.turn if old.intent == "steer" else None,
        after_run=None if old.code == Code.CONDITION_FAILED or old.admitted_at else old.after_run,
        closed_elsewhere=request.closed_elsewhere,
        allow_secret=True,
    )
    target = await relay.targets.find(old.target, source, to_send=True)
    await relay.sending.check(source, target, letter)

    def change(tx: Transaction) -> Receipt:
        _resendable(tx, old.id)
        row = relay.sending.send(tx, source, target, letter, again=old)
        tx.update(RELAYS, old.id, successor=row.id)
        notices.withdraw(tx, NOTICES.c.id == old.id)
        return receipt_of(row)

    return call.commit(change)


def _letter_of(call: Call, request: SubmitEnvelope) -> Letter:
    now = call.work.store.clock.now()
    letter = envelopes.letter_in(request.envelope, request.text, call.actor, now)
    return replace(
        letter, closed_elsewhere=request.closed_elsewhere, allow_secret=request.allow_secret
    )


async def _prepare(
    relay: Relay, source: ThreadRow | None, target: Target, letter: Letter
) -> Callable[[Transaction], Receipt]:
    await relay.sending.check(source, target, letter)
    return lambda tx: receipt_of(relay.sending.send(tx, source, target, letter))


def _live_run(db: Reader, locator: str) -> str | None:
    thread = stand_in_of(db, locator) if is_foreign(locator) else find_thread(db, locator)
    run = runs.started_run(db, thread.id) if thread else None
    return run.id if run else None


def _resendable(db: Reader, reference: str) -> RelayRow:
    row = find_relay(db, reference)
    if "resend" in offers_of(db, row):
        return row
    if row.successor:
        message = f"That was sent again already, as delivery {row.successor}."
    elif row.status in ("expired", "failed"):
        message = "That cannot be sent again: it was never allowed, or one of its threads is gone."
    else:
        message = f"Only an expired or failed delivery is sent again, and that is {row.status}."
    raise TreadleError(Code.CONFLICT, message)
