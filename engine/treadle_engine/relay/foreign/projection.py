"""A page of a foreign thread, for one reader."""

from collections.abc import Collection

from treadle_engine.contracts import limits
from treadle_engine.contracts.access import USER
from treadle_engine.contracts.host_foreign import ForeignMessage, ForeignPage
from treadle_engine.contracts.relay_models import (
    ProjectedMessage,
    Relationships,
    ThreadReadProjectionV1,
)
from treadle_engine.contracts.threads import UNTITLED
from treadle_engine.delivery import deliveries
from treadle_engine.relay.foreign.locators import cursor_at
from treadle_engine.relay.foreign.sources import Found
from treadle_engine.relay.reading.bounds import fit_page, safe_title
from treadle_engine.relay.target import Target
from treadle_engine.relay.turns import active_turn
from treadle_engine.store.tables import DELIVERIES, RUNS, THREADS, DeliveryRow
from treadle_engine.store.transaction import Reader
from treadle_engine.threads import runs
from treadle_engine.threads.secrets import redact
from treadle_engine.work.views import describe_threads


def status_of(db: Reader, stand_in: str | None) -> str:
    """Only while Treadle has work in the thread is it known how the thread stands."""
    if stand_in is None or not db.count(RUNS, runs.IS_LIVE, RUNS.c.thread == stand_in):
        return "unknown"
    return describe_threads(db, [db.get(THREADS, stand_in)], set())[0].status


def project_page(
    db: Reader, target: Target, found: Found, page: ForeignPage, known_keys: Collection[str]
) -> ThreadReadProjectionV1:
    session, sent = found.session, _sent_by_treadle(db, target.thread)
    newest_first = [_as_it_was_sent(message, sent) for message in page.messages]
    messages = fit_page(newest_first, known_keys, len(newest_first))
    has_older = page.has_older or len(messages) < len(newest_first)
    older = cursor_at(found.locator, page.messages[len(messages) - 1].place) if has_older else None
    status = status_of(db, target.thread)
    unsupported = ["revision", "message", "relationships", "route"]
    if status == "unknown":
        unsupported += ["status", "active_turn", "steer"]
    elif "steer" not in target.intents:
        unsupported.append("steer")
    if target.confirm_closed:
        unsupported += ["open_elsewhere", "created_at", "model"]
    if not target.agent.can("fork"):
        unsupported.append("fork")
    return ThreadReadProjectionV1(
        locator=target.locator,
        title=safe_title(session.title, known_keys) or UNTITLED,
        status=status,
        revision=None,
        created_at=session.created_at,
        updated_at=session.updated_at,
        active_turn=active_turn(db, target.thread),
        route=None,
        model=session.model,
        relationships=Relationships(),
        messages=messages,
        cursor=older,
        omitted=["reasoning", "tool_calls", *(["older_messages"] if has_older else [])],
        redacted=any(each.redacted for each in messages) or redact(session.title, known_keys)[1],
        unsupported=unsupported,
    )


def _sent_by_treadle(db: Reader, stand_in: str | None) -> list[tuple[DeliveryRow, str]]:
    """The latest deliveries, with their texts."""
    rows = db.all(
        DELIVERIES,
        DELIVERIES.c.thread == stand_in,
        deliveries.OF_A_RUN,
        order=DELIVERIES.c.ordinal.desc(),
        limit=limits.RELAY_READ_MESSAGES,
    )
    return [(row, deliveries.content_of(db, row).text) for row in rows]


def _as_it_was_sent(
    message: ForeignMessage, sent: list[tuple[DeliveryRow, str]]
) -> ProjectedMessage:
    """The agent keeps what Treadle told it beside a message as part of that message."""
    shown = ProjectedMessage(id=message.id, role=message.role, text=message.text, at=message.at)
    for row, text in sent if message.role == "user" else ():
        is_last_block = f"\n\n{message.text}".endswith(f"\n\n{text}")
        if message.sent_as == row.id if message.sent_as else is_last_block:
            sender = None if row.sender == USER.id else row.sender
            return shown.model_copy(update={"text": text, "sender": sender})
    return shown
