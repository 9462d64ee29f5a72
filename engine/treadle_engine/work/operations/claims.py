"""Operations that claim messages, wait for them, and move them under their claim."""

from collections.abc import Callable

import sqlalchemy as sql

from treadle_engine.contracts import limits
from treadle_engine.contracts import operations as ops
from treadle_engine.contracts.mail import (
    Arrivals,
    Claim,
    ClaimMessages,
    FailClaim,
    Held,
    RenewClaim,
    UnderClaim,
    WaitForMessages,
)
from treadle_engine.delivery import claims, deliveries, posts, subscriptions
from treadle_engine.store.tables import DELIVERIES, POSTS, DeliveryRow
from treadle_engine.store.transaction import Transaction
from treadle_engine.work.mail import addressing
from treadle_engine.work.mail.waiting import until_found
from treadle_engine.work.operations.call import Call, Handlers, fences_retry

handles = Handlers()


@handles(ops.MESSAGE_CLAIM)
async def claim(call: Call, request: ClaimMessages) -> Arrivals:
    call.work.mail.sweep()
    return _take(call, _work_for(call, request), Arrivals())


@handles(ops.MESSAGE_WAIT)
async def wait(call: Call, request: WaitForMessages) -> Arrivals:
    db, caller = call.db, call.actor.id

    def look() -> Arrivals | None:
        followed = [subscriptions.find(db, caller, name) for name in request.subscriptions]
        news = [row.name for row in followed if subscriptions.has_news(db, row)]
        asked = request.reply_to and addressing.find_post(db, caller, request.reply_to)
        settled = bool(asked and posts.is_settled(db, asked))
        work = _work_for(call, request)
        if work or news or settled or call.first_reply():
            return _take(call, work, Arrivals(news=news, settled=settled))
        return None

    call.work.mail.sweep()
    followed = [subscriptions.find(db, caller, name) for name in request.subscriptions]
    return await until_found(call, look, request.timeout, followed) or Arrivals()


@handles(ops.CLAIM_RENEW)
async def renew(call: Call, request: RenewClaim) -> Held:
    return _change(call, request, lambda tx, rows: deliveries.renew(tx, [row.id for row in rows]))


@handles(ops.CLAIM_INTEND)
async def intend(call: Call, request: UnderClaim) -> Held:
    def change(tx: Transaction, rows: list[DeliveryRow]) -> None:
        for row in rows:
            if row.state == "claimed":
                deliveries.commit_intent(tx, row.id)

    return _change(call, request, change)


@fences_retry(ops.CLAIM_INTEND)
def _intent_is_still_held(call: Call, request: UnderClaim, first: Held) -> None:
    store, rows = call.work.store, claims.still_held(call.db, call.actor.id, request.claim)
    intended = request.messages or first.messages
    claims.require_live(rows, intended, store.incarnation, store.clock.awake())


@handles(ops.CLAIM_RELEASE)
async def release(call: Call, request: UnderClaim) -> Held:
    return _change(call, request, claims.release)


@handles(ops.CLAIM_CONFIRM)
async def confirm(call: Call, request: UnderClaim) -> Held:
    def change(tx: Transaction, rows: list[DeliveryRow]) -> None:
        for row in rows:
            deliveries.advance(tx, row.id, "delivered", actor=call.actor.id)

    return _change(call, request, change)


@handles(ops.CLAIM_FAIL)
async def fail(call: Call, request: FailClaim) -> Held:
    def change(tx: Transaction, rows: list[DeliveryRow]) -> None:
        for row in rows:
            deliveries.move(tx, row.id, "failed", actor=call.actor.id, reason=request.reason)

    return _change(call, request, change)


def _work_for(call: Call, request: ClaimMessages) -> list[DeliveryRow]:
    db, caller = call.db, call.actor.id
    wanted = []
    if request.thread:
        thread = addressing.find_known_thread(db, caller, request.thread)
        wanted.append(DELIVERIES.c.thread == thread)
    if request.reply_to:
        asked = addressing.find_post(db, caller, request.reply_to)
        replies = sql.select(POSTS.c.id).where(POSTS.c.reply_to == asked.id)
        wanted.append(DELIVERIES.c.post.in_(replies))
    return claims.waiting_for(db, caller, call.work.store.clock.now(), request.limit, *wanted)


def _take(call: Call, work: list[DeliveryRow], besides: Arrivals) -> Arrivals:
    def change(tx: Transaction) -> Arrivals:
        if not work:
            return besides
        taken = Claim(
            id=deliveries.claim(tx, [row.id for row in work]),
            incarnation=tx.incarnation,
            seconds=limits.CLAIM_SECONDS,
            messages=[posts.describe(tx, tx.get(POSTS, row.post)) for row in work],
        )
        return besides.model_copy(update={"claim": taken})

    return call.commit(change)


def _change(
    call: Call, request: RenewClaim, apply: Callable[[Transaction, list[DeliveryRow]], None]
) -> Held:
    named = request.messages if isinstance(request, UnderClaim) else None

    def change(tx: Transaction) -> Held:
        apply(tx, claims.require_held(tx, call.actor.id, request.claim, named))
        held = claims.still_held(tx, call.actor.id, request.claim)
        return Held(messages=[row.post for row in held if row.post])

    call.work.mail.sweep()
    return call.commit(change)
