"""Ownership. An owner is older than its dependents, so the order of creation has owners first."""

import sqlalchemy as sql

from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.threads import UNTITLED
from treadle_engine.store.tables import THREADS, ThreadRow
from treadle_engine.store.transaction import Condition, Reader


def with_dependents(threads: Condition) -> Condition:
    """Holds for these threads and all that they own, however deep."""
    family = sql.select(THREADS.c.id).where(threads).correlate(None)
    found = family.cte(recursive=True, nesting=True)
    dependent = THREADS.sql.alias()
    found = found.union(sql.select(dependent.c.id).where(dependent.c.owner == found.c.id))
    return THREADS.c.id.in_(sql.select(found.c.id))


def require_live(owner: ThreadRow) -> None:
    if owner.archived_at is not None:
        message = f"{_named(owner)} is archived, so it cannot own a new thread. Unarchive it first."
        raise TreadleError(Code.THREAD_ARCHIVED, message)


def require_owners_back(db: Reader, coming_back: Condition, readable: Condition) -> None:
    """No thread comes back while its owner stays archived."""
    owners = sql.select(THREADS.c.owner).where(coming_back).correlate(None)
    others = sql.select(THREADS.c.id).where(coming_back).correlate(None)
    staying = (THREADS.c.id.in_(owners), THREADS.c.id.not_in(others))
    if owner := db.first(THREADS, *staying, THREADS.c.archived_at.is_not(None)):
        may_know = db.first(THREADS, THREADS.c.id == owner.id, readable)
        name = f", {_named(owner)}," if may_know else ""
        message = f"The thread's owner{name} is archived. Unarchive the owner first."
        raise TreadleError(Code.THREAD_ARCHIVED, message)


def _named(thread: ThreadRow) -> str:
    return f"“{thread.title or UNTITLED}” ({thread.id[:8]})"
