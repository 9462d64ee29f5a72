"""Relays as the store holds them. Each change is also a record in the source's journal."""

from typing import Any

from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.relay_models import RelayStatus, ThreadDeliveryReceiptV1
from treadle_engine.contracts.runs import Relayed
from treadle_engine.contracts.threads import UNTITLED
from treadle_engine.store.tables import (
    ACTIONS,
    ITEMS,
    RELAYS,
    RUNS,
    RelayRow,
)
from treadle_engine.store.transaction import Condition, Reader, Transaction, new_id
from treadle_engine.threads import actions, journal
from treadle_engine.threads.folding import relay_id
from treadle_engine.threads.records import RelayChanged
from treadle_engine.threads.wording import one_line
from treadle_engine.work.thread_rows import kept_thread

IS_OUTSTANDING = RELAYS.c.settled_at.is_(None)


def find_relay(db: Reader, reference: str) -> RelayRow:
    return db.resolve(RELAYS, reference, "delivery")


def target_title(db: Reader, row: RelayRow) -> str:
    thread = kept_thread(db, row.target_thread)
    return (thread.title if thread else None) or row.target_title or UNTITLED


def proposal_of(row: RelayRow) -> Condition:
    """Holds for the actions that ask the user about it."""
    return (ACTIONS.c.kind == "proposal") & (ACTIONS.c.request == row.id)


def receipt_of(row: RelayRow) -> ThreadDeliveryReceiptV1:
    fields = {name: getattr(row, name) for name in ThreadDeliveryReceiptV1.model_fields}
    return ThreadDeliveryReceiptV1.model_validate(fields)


def mark_of(db: Reader, row: RelayRow) -> Relayed:
    """What its target is shown of where it came from."""
    source = kept_thread(db, row.source)
    title = (source.title or UNTITLED) if source else None
    return Relayed(delivery=row.id, source=row.source, title=title, mode=row.mode)


def is_relayed(db: Reader, run: str) -> bool:
    """A relay started or steered that run, or one that it repeats or continues."""
    current: str | None = run
    while current:
        relays = db.all(RELAYS, RELAYS.c.run == current)
        if any(each.intent == "follow_up" or each.status != "failed" for each in relays):
            return True
        current = db.get(RUNS, current).follows
    return False


def require_room(db: Reader, source: str | None) -> None:
    """With no source, only those that are held back count. Its target bounds the others."""
    counted = "source IS ?1 AND settled_at IS NULL AND (?1 IS NOT NULL OR admitted_at IS NULL)"
    outstanding = db.plain_all(RELAYS, f"{counted} ORDER BY ordinal", source)
    if len(outstanding) >= limits.RELAY_OUTSTANDING:
        named = ", ".join(f"{row.id[:8]} ({_why_outstanding(row)})" for row in outstanding)
        message = (
            f"A thread may have {limits.RELAY_OUTSTANDING} deliveries outstanding, and has these: "
            f"{named}. One must end first, or be denied, or be taken back in the Relay tab or "
            "with `treadle relay cancel`."
        )
        raise TreadleError(Code.TOO_MANY_OUTSTANDING, message)


def _why_outstanding(row: RelayRow) -> str:
    if row.status == "proposed":
        return "an open proposal"
    if row.admitted_at is None:
        return "held"
    return "a note that waits for its agent's next turn" if row.intent == "message" else "at work"


def add(tx: Transaction, **columns: Any) -> RelayRow:
    relay = new_id()
    tx.insert(RELAYS, id=relay, created_at=tx.now, **columns)
    return change(tx, relay)


def change(tx: Transaction, relay: str, **columns: Any) -> RelayRow:
    before = tx.get(RELAYS, relay)
    if before.settled_at is not None:
        raise TreadleError(Code.CONFLICT, f"That delivery is settled: it is {before.status}.")
    if columns:
        tx.update(RELAYS, relay, **columns)
    row = tx.get(RELAYS, relay)
    # Until it is allowed, its proposal tells of it.
    if row.delivery and row.source and kept_thread(tx, row.source):
        _record(tx, row.source, row, before)
    publish(tx, row)
    return row


def settle(
    tx: Transaction,
    relay: str,
    status: RelayStatus,
    reason: str | None = None,
    code: str | None = None,
) -> RelayRow:
    """`reason` is in Treadle's own words, since a receipt holds no content."""
    reason = reason and one_line(reason, limits.RELAY_REASON_CHARS - 1)
    row = change(tx, relay, status=status, code=code, reason=reason, settled_at=tx.now)
    actions.lapse_actions(tx, reason or "It was taken back.", proposal_of(row))
    return row


def publish(tx: Transaction, row: RelayRow) -> None:
    for thread in filter(None, (row.source, row.target_thread)):
        if kept_thread(tx, thread):
            tx.publish("relay", thread)


def _record(tx: Transaction, source: str, row: RelayRow, before: RelayRow) -> None:
    is_first = tx.find(ITEMS, source, relay_id(row.id)) is None
    if is_first or (row.status, row.target_thread) != (before.status, before.target_thread):
        changed = RelayChanged(
            delivery=row.id,
            intent=row.intent,
            status=row.status,
            target_thread=row.target_thread,
            target_title=row.target_title,
            child=row.child,
            text=row.text if is_first else None,
        )
        journal.append(tx, source, changed)
