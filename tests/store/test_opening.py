import gc
import sqlite3
from contextlib import closing

import pytest

from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.store import backups, tables
from treadle_engine.store.migrations import Migration, carried_migrations
from treadle_engine.store.table import Table

NEXT = Migration("9998_notes", "CREATE TABLE jottings (text);")
BROKEN = Migration("9999_broken", "CREATE TABLE half (text); INSERT INTO nowhere VALUES (1);")


def query(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.db")}


def test_the_store_is_durable_and_its_rows_match_its_schema(open_store, tmp_path):
    store = open_store()
    assert store._driver.execute("PRAGMA journal_mode").fetchone() == ("wal",)
    assert store._driver.execute("PRAGMA synchronous").fetchone() == (2,)
    for table in (each for each in gc.get_objects() if type(each) is Table):
        columns = query(tmp_path / "treadle.db", f"PRAGMA table_info({table.name})")
        assert tuple(column[1] for column in columns) == table.row._fields


def scramble_a_page(content):
    return content[:8192] + b"\xff" * 4096 + content[12288:]


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda content: b"", id="emptied"),
        pytest.param(lambda content: bytes(len(content)), id="zeroed"),
        pytest.param(lambda content: content[: len(content) // 2], id="cut short"),
        pytest.param(scramble_a_page, id="one page scrambled"),
    ],
)
def test_a_damaged_store_is_refused_untouched_and_the_backups_are_named(
    open_store, tmp_path, damage
):
    open_store().close()
    backups.take_rolling_backup(tmp_path, 0)
    path = tmp_path / "treadle.db"
    path.write_bytes(damage(path.read_bytes()))
    before = contents(tmp_path)

    with pytest.raises(TreadleError) as refused:
        open_store()
    [backup] = backups.rolling_backups(tmp_path)
    assert refused.value.code == "store_damaged"
    assert f"treadle restore {backup}" in refused.value.message
    with pytest.raises(TreadleError):
        backups.take_rolling_backup(tmp_path, 1)
    assert contents(tmp_path) == before


def test_a_missing_store_is_not_replaced_by_an_empty_one_while_backups_exist(open_store, tmp_path):
    open_store().close()
    backups.take_rolling_backup(tmp_path, 0)
    (tmp_path / "treadle.db").unlink()
    with pytest.raises(TreadleError, match="is missing"):
        open_store()


def test_a_newer_or_altered_ledger_is_refused_untouched(open_store, tmp_path):
    open_store([*carried_migrations(), NEXT]).close()
    before = contents(tmp_path)
    with pytest.raises(TreadleError, match="newer Treadle") as newer:
        open_store()
    with pytest.raises(TreadleError, match="altered migration, 9998_notes"):
        open_store([*carried_migrations(), NEXT._replace(script="SELECT 1;")])
    assert newer.value.code == "store_newer"
    assert contents(tmp_path) == before


def test_each_migration_is_one_transaction_after_a_backup(open_store, tmp_path):
    open_store().close()
    with pytest.raises(TreadleError, match="nowhere"):
        open_store([*carried_migrations(), NEXT, BROKEN])

    names = "SELECT name FROM sqlite_master WHERE name IN ('jottings', 'half')"
    assert query(tmp_path / "treadle.db", names) == [("jottings",)]
    assert query(backups.rolling_backups(tmp_path)[0], names) == []
    assert open_store([*carried_migrations(), NEXT]).incarnation == 2


def test_only_the_newest_few_backups_are_kept(open_store, tmp_path):
    open_store()
    for day in range(limits.ROLLING_BACKUPS + 2):
        backups.take_rolling_backup(tmp_path, day * 86400)
    days = [backup.name.split("-")[1] for backup in backups.rolling_backups(tmp_path)]
    assert days == ["19700105", "19700104", "19700103"]


def test_a_write_under_an_old_incarnation_is_refused(open_store):
    old, new = open_store(), open_store()
    with pytest.raises(TreadleError) as refused, old.transaction() as tx:
        tx.set_meta("mark", "old")
    assert (refused.value.code, new.db.meta("mark")) == ("stale", None)


def test_a_change_that_fails_leaves_no_row_no_feed_entry_and_no_effect(open_store):
    store, effects = open_store(), []

    def change():
        with store.transaction() as tx:
            tx.set_meta("mark", "half")
            tx.publish("settings")
            tx.after_commit(lambda: effects.append("sent"))
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        change()
    assert (store.db.meta("mark"), store.db.all(tables.FEED), effects) == (None, [], [])
