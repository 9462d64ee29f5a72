"""Judges a store file without changing it."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.store import migrations
from treadle_engine.store.migrations import Migration

STORE_FILE = "treadle.db"

_SQLITE_HEADER = b"SQLite format 3\x00"


def open_read_only(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)


def inspect(path: Path, carried: Sequence[Migration], *, every_page: bool) -> Sequence[Migration]:
    """Return the migrations it lacks. A refusal's message is a clause to follow the file's name."""
    # SQLite would take an emptied file for a new store, and discard the log beside it.
    with path.open("rb") as file:
        if file.read(len(_SQLITE_HEADER)) != _SQLITE_HEADER:
            raise TreadleError(Code.STORE_DAMAGED, "is damaged: it is not a database")
    try:
        with closing(open_read_only(path)) as connection:
            lacking = migrations.pending(connection, carried)
            if every_page:
                check_pages(connection)
    except sqlite3.DatabaseError as error:
        raise TreadleError(Code.STORE_DAMAGED, f"is damaged: {error}") from error
    return lacking


def check_pages(connection: sqlite3.Connection) -> None:
    (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
    if verdict != "ok":
        raise sqlite3.DatabaseError(verdict.splitlines()[-1])
