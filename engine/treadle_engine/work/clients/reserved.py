"""What stays the user's inside operations that a client may call."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sql

from treadle_engine.contracts.agents import SHELL_AGENT
from treadle_engine.contracts.base import Model, Request
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.preflight import Preflight
from treadle_engine.contracts.threads import UpdateThread
from treadle_engine.store.table import Table
from treadle_engine.store.tables import RUNS, THREADS, ThreadRow
from treadle_engine.store.transaction import Reader, Transaction

_UNASKED = ("edit", "full")
_EVERYWHERE = {"route": "choose a route"}
_BY_OPERATION = {
    "thread.update": {
        "agent": "change a thread's agent",
        "pinned": "pin a thread",
        "options": "set an agent's options",
    },
    "thread.export": {"path": "write to a file. Leave out `path` to get the text"},
}
_WITHOUT_TITLES: dict[str, str] = {
    Code.WORKSPACE_SHARED: "Other work is going on in the same folder.",
    Code.COLLISION: "Other work changes the same files.",
}


def refuse_reserved_fields(db: Reader, operation: str, request: Request) -> None:
    for part in (request, *getattr(request, "entrants", ())):
        for field, deed in (_EVERYWHERE | _BY_OPERATION.get(operation, {})).items():
            if getattr(part, field, None) is not None:
                raise _only_the_user(deed)
    if getattr(request, "authority", None) in _UNASKED:
        raise _only_the_user("let an agent act without asking")
    if isinstance(request, UpdateThread) and request.authority == "ask":
        _refuse_if_read_only(db.get(THREADS, request.thread))


def _refuse_if_read_only(thread: ThreadRow) -> None:
    if thread.authority == "read-only":
        raise _only_the_user("raise a thread's authority")


@contextmanager
def within_authority(tx: Transaction) -> Iterator[None]:
    """Judge a client's change by what it made, since settings also come by default or by a fork."""
    last_thread, last_run = _last_ordinal(tx, THREADS), _last_ordinal(tx, RUNS)
    yield
    if tx.first(THREADS, THREADS.c.ordinal > last_thread, THREADS.c.authority.in_(_UNASKED)):
        raise _only_the_user("make a thread whose agent acts without asking")
    sent_to = THREADS.c.id.in_(sql.select(RUNS.c.thread).where(RUNS.c.ordinal > last_run))
    runs_anything = (THREADS.c.agent == SHELL_AGENT) & THREADS.c.carried_by.is_(None)
    if tx.first(THREADS, sent_to, runs_anything, THREADS.c.created_by != "user"):
        raise TreadleError(
            Code.DENIED,
            "Shell runs commands without asking, so a client may send them only to a Shell "
            "thread that the user made and added it to.",
        )


def without_other_threads(reply: Model) -> Model:
    """The user's warnings name other threads, which a client may not be in."""
    if not isinstance(reply, Preflight):
        return reply
    warnings = [
        each.model_copy(update={"message": _WITHOUT_TITLES.get(each.code, each.message)})
        for each in reply.warnings
    ]
    return reply.model_copy(update={"warnings": warnings})


def _last_ordinal(tx: Transaction, table: Table[Any]) -> int:
    return int(tx.query(sql.select(sql.func.max(table.c.ordinal)))[0][0] or 0)


def _only_the_user(deed: str) -> TreadleError:
    return TreadleError(Code.DENIED, f"Only the user may {deed}.")
