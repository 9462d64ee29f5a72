"""Operations that send, read and answer messages."""

import sqlalchemy as sql

from treadle_engine.contracts import operations as ops
from treadle_engine.contracts.base import Page
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.mail import (
    Acknowledge,
    CancelMessage,
    ListMessages,
    Message,
    Reply,
    SendMessage,
    ShowMessage,
)
from treadle_engine.delivery import claims, deliveries, inbox, posts
from treadle_engine.store.paging import page_of_rows
from treadle_engine.store.tables import DELIVERIES, POSTS, THREADS
from treadle_engine.store.transaction import Transaction
from treadle_engine.threads import access
from treadle_engine.work import findings
from treadle_engine.work.mail import addressing
from treadle_engine.work.operations.call import Call, Handlers
from treadle_engine.work.thread_rows import IS_KEPT, find_thread, require_unarchived

handles = Handlers()


@handles(ops.MESSAGE_SEND)
async def send(call: Call, request: SendMessage) -> Message:
    store, sender = call.work.store, call.actor.id

    def change(tx: Transaction) -> Message:
        thread = find_thread(tx, request.thread)
        require_unarchived(thread)
        posts.require_text(request.text)
        addressing.require_recipients(tx, sender, thread.id, request.to)
        findings.require_disk_room(store)
        row = posts.post(
            tx, thread.id, sender, request.to, request.text, ttl_seconds=request.ttl_seconds
        )
        return posts.describe(tx, row)

    return call.commit(change)


@handles(ops.MESSAGE_SHOW)
async def show(call: Call, request: ShowMessage) -> Message:
    call.work.mail.sweep()
    return posts.describe(call.db, addressing.find_post(call.db, call.actor.id, request.message))


@handles(ops.MESSAGE_LIST)
async def list_messages(call: Call, request: ListMessages) -> Page[Message]:
    call.work.mail.sweep()
    db, caller = call.db, call.actor.id
    wanted = [
        sql.exists().where(THREADS.c.id == POSTS.c.thread, IS_KEPT),
        addressing.is_visible(caller) if request.thread else addressing.is_own(caller),
    ]
    if request.thread:
        wanted.append(POSTS.c.thread == addressing.find_known_thread(db, caller, request.thread))
    if request.reply_to:
        wanted.append(POSTS.c.reply_to == addressing.find_post(db, caller, request.reply_to).id)
    if request.state:
        in_state = DELIVERIES.c.post == POSTS.c.id, DELIVERIES.c.state == request.state
        wanted.append(sql.exists().where(*in_state))
    rows, cursor = page_of_rows(db, POSTS, request, *wanted, newest_first=True)
    if (fitting := posts.count_fitting(db, rows)) < len(rows):
        shorter = request.model_copy(update={"limit": fitting})
        rows, cursor = page_of_rows(db, POSTS, shorter, *wanted, newest_first=True)
    return Page[Message](items=[posts.describe(db, row) for row in rows], next_cursor=cursor)


@handles(ops.MESSAGE_CANCEL)
async def cancel(call: Call, request: CancelMessage) -> Message:
    caller = call.actor.id

    def change(tx: Transaction) -> Message:
        row = addressing.find_post(tx, caller, request.message)
        if caller != row.sender and access.role_of(tx, caller, row.thread) != "owner":
            message = "Only its sender, or an owner of its thread, can cancel a message."
            raise TreadleError(Code.DENIED, message)
        unsent = [
            each
            for each in posts.deliveries_of(tx, row.id)
            if each.kind == "post" and each.state in ("pending", "claimed")
        ]
        if not unsent:
            message = "It is too late to cancel: that message waits for none of its recipients."
            raise TreadleError(Code.CONFLICT, message)
        for each in unsent:
            deliveries.move(tx, each.id, "cancelled", actor=caller, reason="It was taken back.")
        return posts.describe(tx, row)

    call.work.mail.sweep()
    return call.commit(change)


@handles(ops.MESSAGE_ACKNOWLEDGE)
async def acknowledge(call: Call, request: Acknowledge) -> Message:
    def change(tx: Transaction) -> Message:
        row = addressing.find_post(tx, call.actor.id, request.message)
        delivery = claims.require_answerable(tx, call.actor.id, row.id, request.claim)
        deliveries.advance(tx, delivery.id, "acknowledged", actor=call.actor.id)
        return posts.describe(tx, row)

    call.work.mail.sweep()
    return call.commit(change)


@handles(ops.MESSAGE_REPLY)
async def reply(call: Call, request: Reply) -> Message:
    def change(tx: Transaction) -> Message:
        row = addressing.find_post(tx, call.actor.id, request.message)
        delivery = claims.require_answerable(tx, call.actor.id, row.id, request.claim)
        posts.require_text(request.text)
        if posts.thread_of(delivery.sender):
            inbox.require_entry(tx, call.actor.id, delivery.sender, request.text)
        return posts.describe(tx, posts.answer(tx, delivery.id, request.text))

    call.work.mail.sweep()
    return call.commit(change)
