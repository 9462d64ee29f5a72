"""Makes the store file ready for use: creates it, or verifies and migrates it, or refuses."""

import shlex
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.store import backups, migrations
from treadle_engine.store.files import writing
from treadle_engine.store.inspection import STORE_FILE, inspect
from treadle_engine.store.migrations import Migration

# Reading every page of a larger store would delay the start. Its next backup reads them instead.
SMALL_STORE_BYTES = 32 * 1024 * 1024


def prepare_store(home: Path, carried: Sequence[Migration], now: float) -> Path:
    path = home / STORE_FILE
    if not path.exists():
        if backups.rolling_backups(home):
            raise _refusal(home, TreadleError(Code.STORE_DAMAGED, "is missing"))
        # Built aside, so that a store file with no ledger is always a damaged one.
        with writing(path) as partial:
            _migrate(partial, carried)
        return path
    try:
        lacking = inspect(path, carried, every_page=path.stat().st_size <= SMALL_STORE_BYTES)
    except TreadleError as error:
        raise _refusal(home, error) from error
    if lacking:
        backups.take_rolling_backup(home, now)
        _migrate(path, lacking)
    return path


def _migrate(path: Path, lacking: Sequence[Migration]) -> None:
    with closing(sqlite3.connect(path)) as connection:
        for migration in lacking:
            migrations.apply(connection, migration)


def _refusal(home: Path, cause: TreadleError) -> TreadleError:
    lines = [f"The store {home / STORE_FILE} {cause.message}. Treadle has not changed it."]
    if found := backups.rolling_backups(home):
        lines.append("To restore a backup, run one of these (newest first):")
        lines += [f"  treadle restore {shlex.quote(str(backup))}" for backup in found]
    else:
        lines.append(
            f"There are no backups in {home / 'backups'}. "
            "If you have one elsewhere, run `treadle restore FILE`."
        )
    lines.append(f"To start afresh, move {home} aside.")
    return TreadleError(cause.code, "\n".join(lines))
