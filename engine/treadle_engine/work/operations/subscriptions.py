"""Operations on subscriptions."""

from treadle_engine.contracts import operations as ops
from treadle_engine.contracts.base import Done, Page, PageRequest
from treadle_engine.contracts.mail import (
    CloseSubscription,
    ConfirmPage,
    NextPage,
    OpenSubscription,
    ReadSubscription,
    Subscription,
)
from treadle_engine.delivery import subscriptions
from treadle_engine.store.paging import page_of_rows
from treadle_engine.store.tables import SUBSCRIPTIONS
from treadle_engine.store.transaction import Transaction
from treadle_engine.work.mail.waiting import until_found
from treadle_engine.work.operations.call import Call, Handlers
from treadle_engine.work.thread_rows import IS_KEPT, find_thread, ids_of

handles = Handlers()


@handles(ops.SUBSCRIPTION_OPEN)
async def open_subscription(call: Call, request: OpenSubscription) -> Subscription:
    def change(tx: Transaction) -> Subscription:
        thread = find_thread(tx, request.thread)
        row = subscriptions.open_subscription(tx, call.actor.id, thread.id, request)
        return subscriptions.describe(tx, row)

    return call.commit(change)


@handles(ops.SUBSCRIPTION_LIST)
async def list_subscriptions(call: Call, request: PageRequest) -> Page[Subscription]:
    own = SUBSCRIPTIONS.c.reader == call.actor.id, SUBSCRIPTIONS.c.thread.in_(ids_of(IS_KEPT))
    rows, cursor = page_of_rows(call.db, SUBSCRIPTIONS, request, *own)
    items = [subscriptions.describe(call.db, row) for row in rows]
    return Page[Subscription](items=items, next_cursor=cursor)


@handles(ops.SUBSCRIPTION_NEXT)
async def next_page(call: Call, request: ReadSubscription) -> NextPage:
    def look() -> NextPage | None:
        row = subscriptions.find(call.db, call.actor.id, request.name)
        subscriptions.require_current(row, request.incarnation, call.work.store.incarnation)
        if not subscriptions.has_news(call.db, row):
            return None
        return call.commit(lambda tx: NextPage(page=subscriptions.hand_out(tx, row, request.limit)))

    followed = subscriptions.find(call.db, call.actor.id, request.name)
    return await until_found(call, look, request.timeout, [followed]) or NextPage(page=None)


@handles(ops.SUBSCRIPTION_CONFIRM)
async def confirm(call: Call, request: ConfirmPage) -> Subscription:
    def change(tx: Transaction) -> Subscription:
        row = subscriptions.find(tx, call.actor.id, request.name)
        return subscriptions.describe(tx, subscriptions.confirm(tx, row, request))

    return call.commit(change)


@handles(ops.SUBSCRIPTION_CLOSE)
async def close(call: Call, request: CloseSubscription) -> Done:
    def change(tx: Transaction) -> Done:
        row = subscriptions.find(tx, call.actor.id, request.name)
        tx.delete(SUBSCRIPTIONS, SUBSCRIPTIONS.c.ordinal == row.ordinal)
        tx.publish("mail", call.actor.id)
        return Done()

    return call.commit(change)
