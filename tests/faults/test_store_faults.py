import shutil

import pytest

from tests.support.fake_agent import fake_script
from tests.support.waiting import eventually
from tests.support.world import refusal
from treadle_engine import restore
from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.store.backups import rolling_backups


async def test_a_zeroed_store_is_refused_and_comes_back_from_its_backup(world):
    thread = await world.thread()
    long = "x" * (2 * limits.INLINE_BODY_BYTES)
    run = await world.do(thread, long)
    await world.stop()
    store = world.home / "treadle.db"
    zeros = bytes(store.stat().st_size)
    store.write_bytes(zeros)
    shutil.rmtree(world.home / "blobs")

    refused = await refusal(world.start())
    newest = rolling_backups(world.home)[0]
    assert refused.code == "store_damaged" and str(newest) in refused.message
    assert (restore(world.home, newest) / "treadle.db").read_bytes() == zeros
    await world.start()
    assert await world.run(run.id) == run


async def test_a_restore_makes_unsettled_deliveries_uncertain_and_lapses_approvals(world):
    thread = await world.thread()
    asking = await world.send(thread, fake_script({"ask": "make"}))
    queued = await world.send(thread, "queued")
    await world.action(thread)
    backup = world.folder / "backup.db"
    await world.call("engine.backup", path=str(backup))
    assert (await refusal(world.call("engine.backup", path=str(backup)))).code == "conflict"
    await world.resolve(thread, "allow")
    await world.ended(queued)
    with pytest.raises(TreadleError, match="already running"):
        restore(world.home, backup)

    cursor = (await world.call("feed.read")).cursor
    await world.stop()
    restore(world.home, backup)
    await world.start()
    assert thread in {entry.id for entry in (await world.call("feed.read", cursor=cursor)).items}
    assert (await world.run(asking)).status == "interrupted"
    assert (await world.run(queued)).status == "uncertain"
    assert [(each.kind, each.run) for each in await world.actions(thread)] == [
        ("reconcile", queued)
    ]
    await world.do(thread, "fresh")
    assert world.prompts().count(["queued"]) == 1


async def test_a_file_that_is_no_backup_replaces_nothing(world):
    thread = await world.thread("shell")
    await world.stop()
    (world.folder / "notes.txt").write_text("not a backup")
    with pytest.raises(TreadleError, match="Nothing was changed"):
        restore(world.home, world.folder / "notes.txt")
    await world.start()
    assert (await world.call("thread.show", thread=thread)).id == thread


def fill_disk(world):
    """SQLite then fails as on a full disk, once the store would have to grow."""
    world.store._driver.execute("PRAGMA max_page_count = 1")


async def test_a_failed_write_frees_the_ballast_and_stops_live_runs(world):
    ballast = world.home / "ballast"
    await eventually(lambda: ballast.exists() and ballast.stat().st_size == limits.BALLAST_BYTES)
    thread, bystander = await world.thread(), await world.thread()
    other, _ = await world.busy(bystander)
    hold, gate = world.gate()
    steps = {"say": "Working"}, hold, {"flood": 10, "text": "x" * 50_000}, {"silent": True}
    run = await world.send(thread, fake_script(*steps))
    await world.until(run, lambda run: run.answer)
    fill_disk(world)
    gate.touch()

    await eventually(lambda: not world.processes())
    assert not ballast.exists()
    refused = await refusal(world.send(thread, "y" * 50_000))
    assert refused.code == "store_failed" and "full" in refused.message
    await world.restart()
    assert [(await world.run(each)).status for each in (run, other)] == ["interrupted"] * 2
    assert (await world.do(thread, "next")).status == "succeeded"
