"""Durable cursors over a thread's records. Reading through one settles no delivery."""

from typing import Any

from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.mail import ConfirmPage, OpenSubscription, RecordPage, Subscription
from treadle_engine.store.tables import RECORDS, SUBSCRIPTIONS, THREADS, SubscriptionRow
from treadle_engine.store.transaction import Reader, Transaction, new_id
from treadle_engine.threads import access
from treadle_engine.threads.records import canonical, whole_envelope

# A page ends with the record that takes it past this.
_PAGE_CHARS = 1024 * 1024


def open_subscription(
    tx: Transaction, reader: str, thread: str, request: OpenSubscription
) -> SubscriptionRow:
    row = tx.find(SUBSCRIPTIONS, reader, request.name)
    if row and row.thread != thread:
        message = f"The subscription “{row.name}” follows another thread. Choose another name."
        raise TreadleError(Code.CONFLICT, message)
    if row:
        tx.update(SUBSCRIPTIONS, reader, row.name, incarnation=tx.incarnation)
    elif tx.count(SUBSCRIPTIONS, SUBSCRIPTIONS.c.reader == reader) >= limits.SUBSCRIPTIONS:
        message = (
            f"You have {limits.SUBSCRIPTIONS} subscriptions, which is the limit. "
            "Close one with subscription.close."
        )
        raise TreadleError(Code.LIMIT, message)
    else:
        tx.insert(
            SUBSCRIPTIONS,
            reader=reader,
            name=request.name,
            thread=thread,
            durable=request.durable,
            cursor=tx.get(THREADS, thread).narrative_cursor if request.start == "now" else 0,
            incarnation=tx.incarnation,
        )
    return tx.get(SUBSCRIPTIONS, reader, request.name)


def find(db: Reader, reader: str, name: str) -> SubscriptionRow:
    row = db.find(SUBSCRIPTIONS, reader, name)
    if not (
        row
        and db.get(THREADS, row.thread).deleted_at is None
        and access.role_of(db, reader, row.thread)
    ):
        message = (
            f"You have no subscription “{name}”. One ends when it is closed, when its thread is "
            "deleted, and when its reader leaves the thread."
        )
        raise TreadleError(Code.NOT_FOUND, message)
    return row


def require_current(row: SubscriptionRow, named: int, incarnation: int) -> None:
    if not row.incarnation == named == incarnation:
        message = "The engine has started again. Open the subscription again to resume it."
        raise TreadleError(Code.STALE, message)


def has_news(db: Reader, row: SubscriptionRow) -> bool:
    return db.find(RECORDS, row.thread, row.cursor + 1) is not None


def hand_out(tx: Transaction, row: SubscriptionRow, limit: int) -> RecordPage:
    """The page that is not confirmed yet, or else a new one. There must be news."""
    records: list[dict[str, Any]] = []
    size = 0
    for number in range(row.cursor + 1, (row.page_last or row.cursor + limit) + 1):
        stored = tx.find(RECORDS, row.thread, number)
        if stored is None or size > _PAGE_CHARS:
            break
        records.append(whole_envelope(stored.envelope, tx.blobs.read))
        size += len(canonical(records[-1]))
    page, last = row.page or new_id(), row.cursor + len(records)
    if row.page is None:
        tx.update(SUBSCRIPTIONS, row.reader, row.name, page=page, page_last=last)
    return RecordPage(id=page, first=row.cursor + 1, last=last, records=records)


def confirm(tx: Transaction, row: SubscriptionRow, request: ConfirmPage) -> SubscriptionRow:
    require_current(row, request.incarnation, tx.incarnation)
    is_repeat = request.page != row.page and 1 <= request.first <= request.last <= row.cursor
    if is_repeat:
        return row
    if (request.page, request.first, request.last) != (row.page, row.cursor + 1, row.page_last):
        message = "That is not the id and range of the page that was handed out. Read it again."
        raise TreadleError(Code.CONFLICT, message)
    tx.update(SUBSCRIPTIONS, row.reader, row.name, cursor=request.last, page=None, page_last=None)
    return tx.get(SUBSCRIPTIONS, row.reader, row.name)


def describe(db: Reader, row: SubscriptionRow) -> Subscription:
    newest = db.get(THREADS, row.thread).narrative_cursor
    return Subscription.model_validate(row._asdict() | {"newest": newest})
