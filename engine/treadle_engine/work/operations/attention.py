"""Operations on what needs the user, their notices, and what they have read."""

from treadle_engine.contracts import limits
from treadle_engine.contracts import operations as ops
from treadle_engine.contracts.attention import MarkRead, Need, News, Notice
from treadle_engine.contracts.base import Done, Mutation, Page, PageRequest
from treadle_engine.contracts.threads import ChangeThread, ShowThread
from treadle_engine.delivery import claims
from treadle_engine.store.paging import page_of_rows, slice_of_list
from treadle_engine.store.tables import NOTICES
from treadle_engine.store.transaction import Transaction
from treadle_engine.threads import reading
from treadle_engine.threads.notices import describe_notice
from treadle_engine.work.needs import needs_of
from treadle_engine.work.operations.call import Call, Handlers
from treadle_engine.work.thread_rows import find_thread

handles = Handlers()


@handles(ops.NEED_LIST)
async def list_needs(call: Call, request: PageRequest) -> Page[Need]:
    needs = needs_of(call.db)
    part, cursor = slice_of_list(len(needs), request)
    return Page[Need](items=needs[part], next_cursor=cursor)


@handles(ops.NOTICE_LIST)
async def list_notices(call: Call, request: PageRequest) -> Page[Notice]:
    rows, cursor = page_of_rows(call.db, NOTICES, request, newest_first=True)
    return Page[Notice](items=[describe_notice(call.db, row) for row in rows], next_cursor=cursor)


@handles(ops.NOTICE_TAKE)
async def take_notices(call: Call, request: Mutation) -> Page[Notice]:
    def change(tx: Transaction) -> Page[Notice]:
        due = NOTICES.c.announced == 0
        rows = tx.all(NOTICES, due, order=NOTICES.c.ordinal, limit=limits.PAGE_ITEMS)
        for row in rows:
            tx.update(NOTICES, row.id, announced=True)
        if len(rows) == limits.PAGE_ITEMS:
            tx.publish("notices")
        return Page[Notice](items=[describe_notice(tx, row) for row in rows])

    return call.commit(change)


@handles(ops.THREAD_NEWS)
async def news(call: Call, request: ShowThread) -> News:
    thread = find_thread(call.db, request.thread)
    return await call.work.store.read_aside(lambda db: reading.news_of(db, thread))


@handles(ops.THREAD_MARK_READ)
async def mark_read(call: Call, request: MarkRead) -> Done:
    def change(tx: Transaction) -> Done:
        thread = find_thread(tx, request.thread)
        reading.mark_read(tx, thread, request.position)
        claims.seen_by_user(tx, thread.id)
        return Done()

    return call.commit(change)


@handles(ops.THREAD_MARK_UNREAD)
async def mark_unread(call: Call, request: ChangeThread) -> Done:
    def change(tx: Transaction) -> Done:
        reading.mark_unread(tx, find_thread(tx, request.thread))
        return Done()

    return call.commit(change)
