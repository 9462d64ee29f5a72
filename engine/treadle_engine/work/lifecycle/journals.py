"""Writes to the journals and replies of any number of threads, in a few statements."""

import sqlalchemy as sql

from treadle_engine.contracts.access import Actor
from treadle_engine.store.tables import RECORDS, REQUESTS, THREADS
from treadle_engine.store.transaction import Condition, Transaction
from treadle_engine.threads.records import Record, ThreadChanged, encode

_LAST_NUMBER = (
    sql.select(sql.func.max(RECORDS.c.number))
    .where(RECORDS.c.thread == THREADS.c.id)
    .correlate(THREADS.sql)
    .scalar_subquery()
)


def record_archived(tx: Transaction, threads: Condition, actor: Actor, *, archived: bool) -> None:
    """This record adds nothing to a projection, so only their cursors have to follow."""
    record = Record("", 0, tx.now, actor.id, ThreadChanged(settings={"archived": archived}))
    template, number = encode(record, tx.blobs.write), _LAST_NUMBER + 1
    columns = {
        "thread": THREADS.c.id,
        "number": number,
        "family": sql.literal(record.family),
        "type": sql.literal(record.type),
        "envelope": sql.func.json_set(template, "$.thread", THREADS.c.id, "$.number", number),
    }
    rows = sql.select(*columns.values()).where(threads)
    tx.execute(sql.insert(RECORDS.sql).from_select(list(columns), rows))
    folded, indexed = THREADS.c.narrative_cursor, THREADS.c.search_cursor
    tx.execute(
        sql.update(THREADS.sql)
        .where(threads, folded + 1 == _LAST_NUMBER)
        .values(
            narrative_cursor=folded + 1,
            search_cursor=sql.case((indexed == folded, folded + 1), else_=indexed),
        )
    )


def forget_replies(tx: Transaction, threads: list[str] | sql.Select[tuple[str]]) -> None:
    """The keys stay used, but the replies hold the threads' text."""
    tx.execute(sql.update(REQUESTS.sql).where(REQUESTS.c.thread.in_(threads)).values(reply=""))
