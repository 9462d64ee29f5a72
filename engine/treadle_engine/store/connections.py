"""SQLAlchemy over SQLite connections that the store has opened itself."""

import sqlite3
from contextvars import ContextVar

import sqlalchemy as sql

_COMPILED_STATEMENTS = 2000

_adopted: ContextVar[sqlite3.Connection] = ContextVar("adopted")
# Compiled statements are kept for each of these, so all connections share one.
_ENGINE = sql.create_engine(
    "sqlite://",
    creator=lambda: _adopted.get(),
    poolclass=sql.NullPool,
    query_cache_size=_COMPILED_STATEMENTS,
)


def adopt(driver: sqlite3.Connection) -> sql.Connection:
    """Closing the result closes the driver's connection."""
    token = _adopted.set(driver)
    try:
        return _ENGINE.connect()
    finally:
        _adopted.reset(token)


def cause_of(error: BaseException) -> BaseException:
    """SQLite's own error, whether a plain statement raised it or a composed one."""
    return error.orig if isinstance(error, sql.exc.DBAPIError) and error.orig else error
