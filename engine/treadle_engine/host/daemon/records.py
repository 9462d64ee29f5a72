"""A daemon's database. Later versions read what it holds, so its tables only ever grow."""

import sqlite3
from contextlib import closing
from pathlib import Path

_SCHEMA = """
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
PRAGMA journal_size_limit = 4194304;
PRAGMA synchronous = FULL;
CREATE TABLE IF NOT EXISTS commands (id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS messages (position INTEGER PRIMARY KEY, id TEXT, command TEXT);
CREATE TABLE IF NOT EXISTS carriers (id TEXT PRIMARY KEY, last_batch INTEGER) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS batches (
    position INTEGER PRIMARY KEY, carrier TEXT, number INTEGER, size INTEGER, events TEXT
);
CREATE INDEX IF NOT EXISTS batches_by_carrier ON batches (carrier, number);
"""


def open_records(path: Path) -> sqlite3.Connection:
    # Locking it exclusively needs no shared memory, which a home on a network drive lacks.
    path.touch(mode=0o600)
    records = sqlite3.connect(path)
    records.executescript(_SCHEMA)
    return records


def spooled_bytes(records: sqlite3.Connection) -> int:
    return int(records.execute("SELECT total(size) FROM batches").fetchone()[0])


def spooled_bytes_at(path: Path) -> int | None:
    """Of a daemon that does not run. None when that cannot be told."""
    if not path.exists():
        return 0
    try:
        with closing(sqlite3.connect(path, timeout=0)) as records:
            records.execute("PRAGMA locking_mode = EXCLUSIVE")
            return spooled_bytes(records)
    except sqlite3.Error:
        return None
