"""Backups. Each is one SQLite file: the store, with its blobs in a table of their own.

These functions block and open their own connections, so run them on a worker thread.
"""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.store.blobs import Blobs
from treadle_engine.store.clock import moment
from treadle_engine.store.files import writing
from treadle_engine.store.inspection import STORE_FILE, check_pages, inspect, open_read_only
from treadle_engine.store.migrations import carried_migrations

RESTORED_MARK = "restored"

# A record cannot be read without its blob. A message just says that an attachment is missing.
_HELD_BLOBS = """
SELECT id, max(holder IN (SELECT id FROM threads)) FROM blobs WHERE holder != '' GROUP BY id
"""


def rolling_backups(home: Path) -> list[Path]:
    """Newest first."""
    return sorted((home / "backups").glob("treadle-*.db"), reverse=True)


def take_rolling_backup(home: Path, now: float) -> None:
    """Older backups go only once the new one has proved whole."""
    folder = home / "backups"
    folder.mkdir(mode=0o700, exist_ok=True)
    for abandoned in folder.glob(".*.partial"):
        abandoned.unlink()
    write_backup(home, folder / f"treadle-{_stamp(now)}.db")
    for old in rolling_backups(home)[limits.ROLLING_BACKUPS :]:
        old.unlink()


def write_backup(home: Path, target: Path) -> None:
    blobs = Blobs(home)
    try:
        with (
            writing(target) as partial,
            closing(open_read_only(home / STORE_FILE)) as store,
            closing(sqlite3.connect(partial)) as copy,
        ):
            store.backup(copy)
            copy.execute("PRAGMA journal_mode = OFF")
            check_pages(copy)
            with copy:
                copy.execute("CREATE TABLE backup_blobs (content BLOB NOT NULL)")
                for digest, is_vital in copy.execute(_HELD_BLOBS).fetchall():
                    if is_vital or blobs.path(digest).exists():
                        copy.execute("INSERT INTO backup_blobs VALUES (?)", (blobs.read(digest),))
    except (OSError, sqlite3.Error) as error:
        why = error.strerror if isinstance(error, OSError) else error
        message = f"The backup {target} could not be written: {why}."
        raise TreadleError(Code.STORE_FAILED, message) from error


def restore_backup(home: Path, backup: Path, now: float) -> Path | None:
    """Put a backup in the store's place. Returns the folder that the old store was moved to."""
    if not backup.is_file():
        raise TreadleError(Code.NOT_FOUND, f"There is no file {backup}.")
    try:
        inspect(backup, carried_migrations(), every_page=True)
        with writing(home / STORE_FILE) as partial:
            shutil.copyfile(backup, partial)
            _unpack(home, partial)
            return _set_store_aside(home, now)
    except TreadleError as error:
        message = f"The backup {backup} {error.message}. Nothing was changed."
        raise TreadleError(error.code, message) from error
    except (OSError, sqlite3.Error) as error:
        message = f"{backup} could not be restored as a backup: {error}."
        raise TreadleError(Code.STORE_FAILED, message) from error


def _unpack(home: Path, store: Path) -> None:
    blobs = Blobs(home)
    with closing(sqlite3.connect(store)) as connection, connection:
        for (content,) in connection.execute("SELECT content FROM backup_blobs"):
            blobs.write(content)
        connection.execute("DROP TABLE backup_blobs")
        connection.execute("INSERT OR REPLACE INTO meta VALUES (?, '')", (RESTORED_MARK,))


def _set_store_aside(home: Path, now: float) -> Path | None:
    files = list(home.glob(f"{STORE_FILE}*"))
    if not files:
        return None
    folder = home / f"replaced-{_stamp(now)}"
    folder.mkdir(mode=0o700)
    for file in files:
        file.rename(folder / file.name)
    return folder


def _stamp(now: float) -> str:
    return moment(now).strftime("%Y%m%d-%H%M%S-%f")[:-3]
