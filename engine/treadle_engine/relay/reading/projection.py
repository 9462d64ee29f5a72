"""A thread as a reader may see it: its conversation and nothing else."""

import base64
from collections.abc import Collection
from contextlib import suppress
from typing import get_args

import sqlalchemy as sql

from treadle_engine.contracts.access import THREAD_PREFIX
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.relay_models import (
    Intent,
    ProjectedMessage,
    Relationships,
    ThreadReadProjectionV1,
)
from treadle_engine.contracts.threads import Thread
from treadle_engine.relay.reading import bounds, pairs
from treadle_engine.relay.reading.targets import Targets
from treadle_engine.relay.service import Relay
from treadle_engine.relay.target import Target
from treadle_engine.relay.turns import active_turn
from treadle_engine.store.clock import moment
from treadle_engine.store.tables import ITEMS, ROUTES, THREADS, ItemRow, ThreadRow
from treadle_engine.store.transaction import Reader
from treadle_engine.threads.items import QUEUE_POSITION, read_fields, read_text
from treadle_engine.threads.secrets import REDACTED
from treadle_engine.work.thread_rows import IS_KEPT
from treadle_engine.work.views import describe_threads

_ALWAYS_OMITTED = ["reasoning", "tool_calls", "attachments", "notes", "queued_messages"]
_CHILDREN = 100
# As a literal, so that SQLite can tell that the index of messages serves.
_IS_MESSAGE = ITEMS.c.kind == sql.literal_column("'message'")
_WAS_TAKEN_IN = sql.func.json_extract(ITEMS.c.fields, "$.delivery").is_distinct_from("failed")


async def read(
    relay: Relay, locator: str, source: ThreadRow | None, cursor: str | None, limit: int
) -> ThreadReadProjectionV1:
    db = relay.work.store.db
    target = await relay.targets.find(locator, source, to_send=False)
    if not target.is_foreign:
        return _project(db, relay.targets, target, cursor, limit)
    page = await relay.foreign.read(target, cursor, limit)
    # The pair may have been revoked while the agent was reading.
    pairs.require_project(db, source, target.locator.project)
    return page


def _project(
    db: Reader, targets: Targets, target: Target, cursor: str | None, limit: int
) -> ThreadReadProjectionV1:
    row = db.get(THREADS, target.thread)
    [thread] = describe_threads(db, [row], missing=set())
    messages, older = conversation(db, row.id, targets.known_keys(), cursor, limit)
    route = db.find(ROUTES, row.route)
    return ThreadReadProjectionV1(
        locator=target.locator,
        title=target.title,
        status=status_of(thread),
        revision=row.revision,
        created_at=thread.created_at,
        updated_at=thread.updated_at,
        active_turn=active_turn(db, row.id),
        route=route.name if route else None,
        model=row.model,
        relationships=_relationships(db, row),
        messages=messages,
        cursor=older,
        omitted=_ALWAYS_OMITTED + (["older_messages"] if older else []),
        redacted=REDACTED in target.title or any(message.redacted for message in messages),
        unsupported=[each for each in get_args(Intent) if each not in target.intents],
    )


def status_of(thread: Thread) -> str:
    return "archived" if thread.archived else thread.status


def conversation(
    db: Reader, thread: str, known_keys: Collection[str], cursor: str | None, limit: int
) -> tuple[list[ProjectedMessage], str | None]:
    """A page, oldest first, and the cursor to older messages."""
    before = _position_in(cursor, thread) if cursor else QUEUE_POSITION
    told = ITEMS.c.thread == thread, _IS_MESSAGE, _WAS_TAKEN_IN, ITEMS.c.position < before
    rows = db.all(ITEMS, *told, order=ITEMS.c.position.desc(), limit=limit + 1)
    page = bounds.fit_page((_message(db, row) for row in rows), known_keys, limit)
    has_older = len(rows) > len(page)
    return page, _cursor(thread, rows[len(page) - 1].position) if has_older else None


def _message(db: Reader, row: ItemRow) -> ProjectedMessage:
    fields = read_fields(row)
    sender, relayed = fields.get("sender"), fields.get("relayed")
    if relayed and relayed["mode"] != "user_authored":
        sender = f"{THREAD_PREFIX}{relayed['source']}"
    return ProjectedMessage(
        id=str(row.position),
        role=fields["role"],
        text=read_text(db, row, bounds.needed_chars()),
        sender=sender,
        at=moment(row.at),
    )


def _relationships(db: Reader, thread: ThreadRow) -> Relationships:
    """Only within its project, since a reader may not reach further."""
    nearby = THREADS.c.project == thread.project, IS_KEPT
    named = THREADS.c.id.in_([thread.parent, thread.source, thread.owner])
    known: dict[str | None, str] = {row.id: row.id for row in db.all(THREADS, named, *nearby)}
    children = db.all(
        THREADS, THREADS.c.parent == thread.id, *nearby, order=THREADS.c.ordinal, limit=_CHILDREN
    )
    return Relationships(
        parent=known.get(thread.parent),
        source=known.get(thread.source),
        owner=known.get(thread.owner),
        children=[child.id for child in children],
    )


def _cursor(thread: str, position: int) -> str:
    return base64.urlsafe_b64encode(f"t{thread}/{position}".encode()).decode().rstrip("=")


def _position_in(cursor: str, thread: str) -> int:
    with suppress(ValueError):
        position = int(base64.urlsafe_b64decode(f"{cursor}==").rpartition(b"/")[2])
        if 0 < position < QUEUE_POSITION and cursor == _cursor(thread, position):
            return position
    message = "That cursor is not one of this thread's. Pass `cursor` from the page before."
    raise TreadleError(Code.INVALID, message)
