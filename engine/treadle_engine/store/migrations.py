"""The ordered ledger of schema changes, with checksums."""

import hashlib
import sqlite3
from collections.abc import Sequence
from importlib import resources
from typing import NamedTuple

from treadle_engine.contracts.errors import Code, TreadleError

_LEDGER = """
CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY, checksum TEXT NOT NULL) WITHOUT ROWID;
"""


class Migration(NamedTuple):
    name: str
    script: str

    @property
    def checksum(self) -> str:
        return hashlib.sha256(self.script.encode()).hexdigest()


def carried_migrations() -> list[Migration]:
    scripts = resources.files("treadle_engine.store").joinpath("schema").iterdir()
    return sorted(
        Migration(script.name.removesuffix(".sql"), script.read_text(encoding="utf-8"))
        for script in scripts
        if script.name.endswith(".sql")
    )


def pending(connection: sqlite3.Connection, carried: Sequence[Migration]) -> Sequence[Migration]:
    """The migrations that the store lacks. Refuses a ledger that is not the start of ours."""
    applied = connection.execute("SELECT name, checksum FROM migrations ORDER BY name").fetchall()
    for (name, checksum), migration in zip(applied, carried, strict=False):
        if (name, checksum) != (migration.name, migration.checksum):
            raise TreadleError(Code.STORE_DAMAGED, f"has an altered migration, {name}")
    if len(applied) > len(carried):
        raise TreadleError(Code.STORE_NEWER, "was written by a newer Treadle, so update Treadle")
    return carried[len(applied) :]


def apply(connection: sqlite3.Connection, migration: Migration) -> None:
    with connection:
        connection.executescript(f"BEGIN IMMEDIATE; {_LEDGER} {migration.script}")
        connection.execute(
            "INSERT INTO migrations VALUES (?, ?)", (migration.name, migration.checksum)
        )
