"""From what a request names to the threads that those things belong to."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import sqlalchemy as sql

from treadle_engine.contracts.access import Actor, Grant
from treadle_engine.contracts.base import Request
from treadle_engine.store.table import Table
from treadle_engine.store.tables import (
    ACTIONS,
    ATTACHMENTS,
    ATTEMPTS,
    DELIVERIES,
    JOBS,
    PROJECTS,
    RUNS,
    THREADS,
)
from treadle_engine.store.transaction import Condition, Reader
from treadle_engine.threads.access import has_grant, may_read
from treadle_engine.work.races.rows import threads_of
from treadle_engine.work.races.tables import RACES
from treadle_engine.work.thread_rows import IS_KEPT


class Found(NamedTuple):
    id: str
    threads: list[str]


Finder = Callable[[Reader, Actor, str], Found]
"""Looks only among the actor's own threads, so that any other seems not to exist."""


def own_thread(db: Reader, actor: Actor, reference: str) -> Found:
    thread = db.resolve(THREADS, reference, "thread", IS_KEPT, may_read(actor.id, THREADS.c.id))
    return Found(thread.id, [thread.id])


def _race(db: Reader, actor: Actor, reference: str) -> Found:
    own = sql.select(THREADS.c.race).where(IS_KEPT, may_read(actor.id, THREADS.c.id))
    race = db.resolve(RACES, reference, "race", RACES.c.id.in_(own)).id
    return Found(race, [thread.id for thread in threads_of(db, race)])


def _part(table: Table[Any], noun: str) -> Finder:
    def find(db: Reader, actor: Actor, reference: str) -> Found:
        row = db.resolve(table, reference, noun, may_read(actor.id, table.c.thread))
        return Found(row.id, [row.thread])

    return find


# The first of these that a request fills in is what it acts on.
_FIELDS: dict[str, Finder] = {
    "thread": own_thread,
    "race": _race,
    "run": _part(RUNS, "run"),
    "attempt": _part(ATTEMPTS, "attempt"),
    "action": _part(ACTIONS, "action"),
    "job": _part(JOBS, "job"),
    "delivery": _part(DELIVERIES, "delivery"),
    "attachment": _part(ATTACHMENTS, "attachment"),
    "attachments": _part(ATTACHMENTS, "attachment"),
    "owner": own_thread,
    "share": own_thread,
    "parent": own_thread,
    "winner": own_thread,
}
_OTHER_MEANINGS = {("job.list", "parent"): _FIELDS["job"]}


def references_of(operation: str, request: Request) -> Iterator[tuple[str, Finder]]:
    for field, find in _FIELDS.items():
        if getattr(request, field, None):
            yield field, _OTHER_MEANINGS.get((operation, field), find)


def sees_project(db: Reader, actor: Actor) -> Condition:
    """Whoever may create threads sees every project. Others see those of their threads."""
    if has_grant(db, actor.id, Grant.CREATE_THREADS):
        return sql.true()
    own = sql.select(THREADS.c.project).where(IS_KEPT, may_read(actor.id, THREADS.c.id))
    return PROJECTS.c.id.in_(own)
