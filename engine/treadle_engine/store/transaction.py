"""Reading the store, and changing it inside a transaction.

A method whose name starts with `plain_` takes SQL as text. It is for a fixed statement that runs
with every send or commit, since it takes a tenth of the time. Those that take conditions or
statements go through SQLAlchemy. Those that take a key or a row write their own plain SQL.
"""

import secrets
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, cast

import sqlalchemy as sql

from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.system import Topic
from treadle_engine.store.blobs import RELEASED, Blobs
from treadle_engine.store.clock import Clock
from treadle_engine.store.table import RowT, Table
from treadle_engine.store.tables import BLOBS, META, THREADS

Condition = sql.ColumnElement[bool]
Subject = tuple[Topic, str]


def new_id() -> str:
    return secrets.token_hex(8)


def gone() -> TreadleError:
    return TreadleError(Code.NOT_FOUND, "That has been deleted.")


class Reader:
    def __init__(self, connection: sql.Connection, blobs: Blobs) -> None:
        self._connection = connection
        self._driver = cast(sqlite3.Connection, connection.connection.dbapi_connection)
        self.blobs = blobs

    def find(self, table: Table[RowT], *key: object) -> RowT | None:
        row = self._driver.execute(table.select_by_key, key).fetchone()
        return None if row is None else table.row._make(row)

    def get(self, table: Table[RowT], *key: object) -> RowT:
        """A row that another row points at, and so exists unless it was deleted meanwhile."""
        row = self.find(table, *key)
        if row is None:
            raise gone()
        return row

    def all(
        self,
        table: Table[RowT],
        *conditions: Condition,
        order: sql.ColumnElement[Any] | None = None,
        limit: int | None = None,
    ) -> list[RowT]:
        query = table.select.where(*conditions)
        if order is not None:
            query = query.order_by(order)
        if limit is not None:
            query = query.limit(limit)
        return [table.row._make(row) for row in self._connection.execute(query)]

    def first(
        self,
        table: Table[RowT],
        *conditions: Condition,
        order: sql.ColumnElement[Any] | None = None,
    ) -> RowT | None:
        rows = self.all(table, *conditions, order=order, limit=1)
        return rows[0] if rows else None

    def count(self, table: Table[Any], *conditions: Condition) -> int:
        query = sql.select(sql.func.count()).select_from(table.sql).where(*conditions)
        return self._connection.execute(query).scalar_one()

    def query(self, statement: sql.Executable, **values: object) -> Sequence[Any]:
        return self._connection.execute(statement, values).all()

    def stream(self, statement: sql.Executable) -> Iterator[Any]:
        with self._connection.execute(statement) as rows:
            yield from rows

    def plain_all(self, table: Table[RowT], where: str, *values: object) -> list[RowT]:
        return list(self.plain_stream(table, where, *values))

    def plain_stream(self, table: Table[RowT], where: str, *values: object) -> Iterator[RowT]:
        """`where` is all that follows WHERE."""
        query = f"SELECT {table.columns} FROM {table.name} WHERE {where}"
        return map(table.row._make, self._driver.execute(query, values))

    def plain_first(self, table: Table[RowT], where: str, *values: object) -> RowT | None:
        return next(iter(self.plain_all(table, f"{where} LIMIT 1", *values)), None)

    def plain_query(self, statement: str, *values: object) -> list[Any]:
        """Its rows are bare tuples."""
        return self._driver.execute(statement, values).fetchall()

    def meta(self, name: str) -> str | None:
        row = self.find(META, name)
        return row.value if row else None

    def resolve(
        self, table: Table[RowT], reference: str, noun: str, *conditions: Condition
    ) -> RowT:
        """The row whose id is, or uniquely starts with, what the user typed."""
        if "thread" in table.c:
            is_deleted = THREADS.c.id == table.c.thread, THREADS.c.deleted_at.is_not(None)
            conditions += (~sql.exists().where(*is_deleted),)
        past_prefix = reference + "\U0010ffff"
        rows = self.all(
            table, table.c.id >= reference, table.c.id < past_prefix, *conditions, limit=2
        )
        if not rows:
            raise TreadleError(Code.NOT_FOUND, f"There is no {noun} “{reference}”.")
        if len(rows) > 1:
            message = f"More than one {noun} starts with “{reference}”. Give more of its id."
            raise TreadleError(Code.AMBIGUOUS, message)
        return rows[0]


class Transaction(Reader):
    def __init__(
        self, connection: sql.Connection, blobs: Blobs, clock: Clock, incarnation: int
    ) -> None:
        super().__init__(connection, blobs)
        self.now = clock.now()
        self.awake = clock.awake()
        self.incarnation = incarnation
        self.published: dict[Subject, None] = {}
        self.shown: dict[Subject, None] = {}
        self.effects: list[Callable[[], object]] = []

    def insert(self, table: Table[Any], /, **values: object) -> None:
        self._driver.execute(table.insert(tuple(values)), tuple(values.values()))

    def insert_all(self, table: Table[Any], rows: Iterable[Sequence[object]]) -> None:
        """Each row has a value for every column, in the order of the table's row type."""
        self.plain_execute(table.insert(table.row._fields), rows)

    def update(self, table: Table[Any], /, *key: object, **values: object) -> None:
        self._driver.execute(table.update_by_key(tuple(values)), (*values.values(), *key))

    def delete(self, table: Table[Any], *conditions: Condition) -> None:
        self._connection.execute(sql.delete(table.sql).where(*conditions))

    def set_meta(self, name: str, value: str) -> None:
        self.delete(META, META.c.id == name)
        self.insert(META, id=name, value=value)

    def execute(self, statement: sql.Executable, **values: object) -> None:
        self._connection.execute(statement, values)

    def plain_execute(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        """Once for each row of values."""
        self._driver.executemany(statement, rows)

    def write_blob(self, holder: str, content: bytes) -> str:
        digest = self.blobs.write(content)
        self.insert(BLOBS, id=digest, holder=holder, size=len(content))
        return digest

    def release_blobs(self, holder: str) -> None:
        """`Store.collect_blobs` then deletes those that nothing else holds."""
        for blob in self.all(BLOBS, BLOBS.c.holder == holder):
            self.insert(BLOBS, id=blob.id, holder=RELEASED, size=blob.size)
        self.delete(BLOBS, BLOBS.c.holder == holder)

    def publish(self, topic: Topic, subject: str = "") -> None:
        """Put an entry in the feed, with this commit."""
        self.published[topic, subject] = None

    def show(self, topic: Topic, subject: str) -> None:
        """Like `publish`, for a frequent change that only clients care for. It wakes no worker."""
        self.shown[topic, subject] = None

    def after_commit(self, effect: Callable[[], object]) -> None:
        """Anything that leaves the store waits for the commit, since no rollback can recall it."""
        self.effects.append(effect)
