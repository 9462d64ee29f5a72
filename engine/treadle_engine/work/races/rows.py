"""Races as the store holds them. A race lasts as long as one of its threads."""

from collections.abc import Iterable

import sqlalchemy as sql

from treadle_engine.store.tables import REQUESTS, THREADS, ThreadRow
from treadle_engine.store.transaction import Reader, Transaction
from treadle_engine.work.races.tables import RACES, RaceRow
from treadle_engine.work.thread_rows import IS_KEPT


def find_race(db: Reader, reference: str) -> RaceRow:
    is_kept = sql.exists().where(THREADS.c.race == RACES.c.id, IS_KEPT)
    return db.resolve(RACES, reference, "race", is_kept)


def threads_of(db: Reader, race: str) -> list[ThreadRow]:
    return db.all(THREADS, THREADS.c.race == race, IS_KEPT, order=THREADS.c.ordinal)


def forget_races(tx: Transaction, races: Iterable[str]) -> None:
    """For races that have lost a thread. A stored reply tells of each of its threads."""
    for race in races:
        replies = REQUESTS.c.thread.is_(None) & REQUESTS.c.reply.startswith(f'{{"id":"{race}"')
        tx.execute(sql.update(REQUESTS.sql).where(replies).values(reply=""))
        if not tx.first(THREADS, THREADS.c.race == race):
            tx.delete(RACES, RACES.c.id == race)
