"""Operations on inboxes, their notes, and watches."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

import sqlalchemy as sql

from treadle_engine.contracts import operations as ops
from treadle_engine.contracts.access import split_address
from treadle_engine.contracts.base import Done, Page
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.inbox import (
    AddressCard,
    AddWatch,
    AllowWriters,
    CancelWatch,
    DescribeAddress,
    Inbox,
    ListNotes,
    ListSentNotes,
    ListWatches,
    NextNote,
    Note,
    ReadNote,
    ReplyToNote,
    SendNote,
    ShowInbox,
    ShowNote,
    TakeNote,
    Watch,
    WithdrawNote,
)
from treadle_engine.delivery import (
    far_notes,
    inbox,
    inbox_notes,
    inbox_offers,
    inbox_wording,
    watches,
)
from treadle_engine.delivery.inbox_tables import NOTES, WATCHES, NoteRow
from treadle_engine.store.paging import page_of_rows
from treadle_engine.store.tables import ATTEMPTS, DELIVERIES, RUNS, THREADS, AttemptRow
from treadle_engine.store.transaction import Subject, Transaction
from treadle_engine.threads import access
from treadle_engine.work.operations.call import Call, Handlers
from treadle_engine.work.thread_rows import IS_KEPT, find_thread

handles = Handlers()


@handles(ops.INBOX_SHOW)
async def show(call: Call, request: ShowInbox) -> Inbox:
    return inbox.show(call.db, find_thread(call.db, request.thread))


@handles(ops.INBOX_ALLOW)
async def allow(call: Call, request: AllowWriters) -> Inbox:
    def change(tx: Transaction) -> Inbox:
        thread = find_thread(tx, request.thread)
        inbox.allow(tx, thread, request.writers, call.actor.id, request.expected_epoch)
        return inbox.show(tx, thread)

    return call.commit(change)


@handles(ops.INBOX_DESCRIBE)
async def describe(call: Call, request: DescribeAddress) -> AddressCard:
    if split_address(request.address)[1]:
        return await call.work.nodes.describe(call.actor, request.address)
    return inbox.describe(call.db, call.actor.id, request.address)


@handles(ops.INBOX_SEND)
async def send(call: Call, request: SendNote) -> Note:
    def change(tx: Transaction) -> Note:
        nodes, name = call.work.nodes, split_address(request.address)[1]
        if name is None:
            return _describe(call, inbox.admit(tx, call.actor.id, request))
        note = far_notes.queue(tx, call.actor.id, request, out_of_reach=nodes.is_out_of_reach(name))
        tx.after_commit(nodes.peer(name).want)
        return _describe(call, note)

    return call.commit(change)


@handles(ops.NOTE_LIST)
async def list_notes(call: Call, request: ListNotes) -> Page[Note]:
    thread = find_thread(call.db, request.thread).id
    conditions = [NOTES.c.inbox == thread]
    if request.unread:
        unread = sql.select(DELIVERIES.c.id).where(inbox_notes.unread_in(thread))
        conditions.append(NOTES.c.id.in_(unread))
    rows, cursor = page_of_rows(call.db, NOTES, request, *conditions)
    items = [inbox_notes.describe(call.db, row) for row in rows]
    return Page[Note](items=items, next_cursor=cursor)


@handles(ops.NOTE_SENT)
async def list_sent(call: Call, request: ListSentNotes) -> Page[Note]:
    own = NOTES.c.sender == call.actor.id
    rows, cursor = page_of_rows(call.db, NOTES, request, own, newest_first=True)
    items = [_describe(call, row) for row in rows]
    return Page[Note](items=items, next_cursor=cursor)


@handles(ops.NOTE_SHOW)
async def show_note(call: Call, request: ShowNote) -> Note:
    def look() -> Note:
        return _describe(call, inbox_notes.find(call.db, call.actor.id, request.note))

    note = look()
    if request.timeout:
        with suppress(TimeoutError):
            async with asyncio.timeout(request.timeout):
                while subject := _awaited(note):
                    await call.work.store.waiters.wait(subject)
                    note = look()
    return note


def _awaited(note: Note) -> Subject | None:
    if note.crossing:
        return None if note.crossing.settled else ("nodes", note.crossing.node)
    may_be_read = note.state in inbox_notes.UNREAD and note.waits != "undeliverable"
    return ("thread", note.thread) if may_be_read else None


def _describe(call: Call, note: NoteRow) -> Note:
    if node := split_address(note.inbox)[1]:
        return far_notes.describe(call.db, note, call.work.nodes.obstacle(node, call.actor))
    return inbox_notes.describe(call.db, note)


@handles(ops.NOTE_WITHDRAW)
async def withdraw(call: Call, request: WithdrawNote) -> Note:
    def change(tx: Transaction) -> Note:
        note = inbox_notes.find(tx, call.actor.id, request.note)
        (far_notes if far_notes.is_far(note) else inbox).withdraw(tx, note, call.actor.id)
        return _describe(call, note)

    return call.commit(change)


@handles(ops.NOTE_READ)
async def read(call: Call, request: ReadNote) -> NextNote:
    def change(tx: Transaction) -> NextNote:
        attempt = _carried(call, tx, request)
        if (note := inbox_offers.offer(tx, attempt)) is None:
            return NextNote(thread=attempt.thread, note=None, quoted=None)
        return NextNote(
            thread=attempt.thread,
            note=inbox_notes.describe(tx, note),
            quoted=inbox_wording.quoted(tx, note),
        )

    return call.commit(change)


@handles(ops.NOTE_PIPED)
async def piped(call: Call, request: TakeNote) -> Note:
    return _take(call, request, inbox_offers.mark_piped)


@handles(ops.NOTE_ACKNOWLEDGE)
async def acknowledge(call: Call, request: TakeNote) -> Note:
    return _take(call, request, inbox_offers.acknowledge)


@handles(ops.NOTE_REPLY)
async def reply(call: Call, request: ReplyToNote) -> Note:
    inbox.require_text(request.text, "reply")
    return _take(call, request, lambda tx, note: inbox_offers.reply(tx, note, request.text))


def _take(call: Call, request: TakeNote, step: Callable[[Transaction, NoteRow], None]) -> Note:
    def change(tx: Transaction) -> Note:
        note = inbox_offers.require_offered(tx, _carried(call, tx, request), request)
        step(tx, note)
        return inbox_notes.describe(tx, tx.get(NOTES, note.id))

    return call.commit(change)


def _carried(call: Call, tx: Transaction, request: ReadNote) -> AttemptRow:
    return call.work.carrying.require_carrier(tx, call.actor, request.attempt, request.epoch)


@handles(ops.WATCH_ADD)
async def add_watch(call: Call, request: AddWatch) -> Watch:
    def change(tx: Transaction) -> Watch:
        own = tx.resolve(THREADS, request.notify, "thread", IS_KEPT, call.may_read(THREADS.c.id))
        if not access.has_role(tx, call.actor.id, own.id, "participant"):
            message = "A notice goes to a thread of your own, and you only observe that one."
            raise TreadleError(Code.DENIED, message)
        number = request.attempt_number
        if request.attempt:
            readable = call.may_read(ATTEMPTS.c.thread)
            attempt = tx.resolve(ATTEMPTS, request.attempt, "attempt", readable)
            run, number = tx.get(RUNS, attempt.run), watches.number_of(tx, attempt)
        else:
            run = tx.resolve(RUNS, request.run or "", "run", call.may_read(RUNS.c.thread))
        return watches.describe(watches.add(tx, call.actor.id, own.id, run, number))

    return call.commit(change)


@handles(ops.WATCH_LIST)
async def list_watches(call: Call, request: ListWatches) -> Page[Watch]:
    conditions = [WATCHES.c.watcher == call.actor.id, *([watches.IS_OPEN] if request.open else [])]
    rows, cursor = page_of_rows(call.db, WATCHES, request, *conditions, newest_first=True)
    return Page[Watch](items=[watches.describe(row) for row in rows], next_cursor=cursor)


@handles(ops.WATCH_CANCEL)
async def cancel_watch(call: Call, request: CancelWatch) -> Done:
    def change(tx: Transaction) -> Done:
        own = WATCHES.c.watcher == call.actor.id
        watches.cancel(tx, tx.resolve(WATCHES, request.watch, "watch", own))
        return Done()

    return call.commit(change)
