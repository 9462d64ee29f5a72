"""Each check is shown to fail, and a rebuild to mend what it can."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from treadle_engine.contracts.events import TextAdded
from treadle_engine.store.tables import BLOBS, CHUNKS, ITEMS
from treadle_engine.threads import journal
from treadle_engine.work.health import invariants

UNGUARDED = "DROP TRIGGER records_never_change; "
DAMAGE = [
    ("integrity", "INSERT INTO drafts VALUES ('nobody', 'k', 'text')", "drafts"),
    (
        "integrity",
        "PRAGMA writable_schema = ON; UPDATE sqlite_master "
        "SET sql = replace(sql, '(thread)', '(status)') WHERE name = 'runs_by_thread'",
        "runs_by_thread",
    ),
    ("sequences", "DELETE FROM records WHERE number = 2", "of its"),
    ("sequences", "UPDATE threads SET narrative_cursor = narrative_cursor + 1", "of its"),
    ("receipts", "DELETE FROM records WHERE family = 'receipt'", "has 0 receipts"),
    ("receipts", "UPDATE runs SET status = 'running' WHERE number = 1", "has 1 receipts"),
    ("mirrors", UNGUARDED + "UPDATE records SET type = 'other' WHERE number = 1", "Record 1"),
    ("mirrors", UNGUARDED + "UPDATE records SET envelope = '{' WHERE number = 2", "Record 2"),
    ("mirrors", "UPDATE runs SET status = 'failed'", "its receipt says succeeded"),
    ("mirrors", "UPDATE deliveries SET state = 'failed'", "its records say delivered"),
    ("blobs", "UPDATE blobs SET id = 'lost'", "lost is missing or damaged"),
    ("projections", "UPDATE items SET tail = upper(tail)", "The narrative"),
    ("projections", "UPDATE item_chunks SET text = upper(text)", "The narrative"),
    ("projections", "UPDATE search_text SET text = 'other'", "The search index"),
    ("projections", UNGUARDED + "UPDATE records SET envelope = '{}'", "Record 1 cannot be read"),
    ("deliveries", "UPDATE deliveries SET state = 'pending'", "its message is pending"),
    (
        "deliveries",
        "UPDATE deliveries SET state = 'claimed', claim_incarnation = 0",
        "earlier engine",
    ),
    (
        "notices",
        "INSERT INTO watches (id, thread, watcher, watched, run) "
        "SELECT 'w', thread, 'user', thread, id FROM runs LIMIT 1",
        "has had no notice",
    ),
    ("outbox", "UPDATE deliveries SET kind = 'forward', state = 'pending'", "nothing to carry"),
    ("relays", "UPDATE relays SET settled_at = NULL", "its delivery is delivered"),
    ("relays", "UPDATE relays SET settled_at = NULL, status = 'delivered'", "its run has ended"),
    ("relays", "UPDATE deliveries SET kind = 'relay', state = 'pending'", "still held back"),
    ("relays", "UPDATE relays SET answer_note = NULL", "has had no answer"),
    ("owners", "DELETE FROM threads WHERE owner IS NULL", "outlived its owner"),
    ("owners", "UPDATE threads SET archived_at = 1 WHERE owner IS NULL", "owner is archived"),
]


def say(world, thread, text, item):
    with world.store.transaction() as tx:
        journal.append(tx, thread, TextAdded(item=item, channel="message", text=text))


def damage(world, script):
    with closing(sqlite3.connect(world.home / "treadle.db")) as connection:
        connection.executescript(script)


async def failing(world):
    report = await world.call("store.check")
    found = {each.name: each for each in report.invariants if each.faults}
    assert report.sound == (not found)
    assert all(each.fix for each in found.values())
    return found


@pytest.fixture
async def thread(world):
    thread = await world.thread("shell", authority="full")
    await world.do(thread, "echo aardvark")
    say(world, thread, "large " * 12_000, "large")
    await world.thread("shell", authority="full", owner=thread)
    await world.call("thread.search", query="aardvark")
    return thread


async def test_every_check_finds_the_damage_that_it_is_for(world, thread):
    assert {name for name, *_ in DAMAGE} == {check.name for check in invariants.CHECKS}
    other = await world.thread("shell", authority="full", owner=thread)
    sent = await world.call("relay.send", source=other, target=thread, text="true")
    await world.ended(sent.run)
    # An index that is merely behind is not compared.
    await world.call("thread.search", query="true")
    assert await failing(world) == {}
    with (
        closing(sqlite3.connect(world.home / "treadle.db")) as store,
        closing(sqlite3.connect(":memory:")) as sound,
    ):
        store.backup(sound)
        for name, script, expected in DAMAGE:
            damage(world, script)
            found = await failing(world)
            sound.backup(store)
            assert name in found, script
            assert expected in " ".join(found[name].examples), found[name]

    blob = world.store.db.blobs.path(world.store.db.first(BLOBS).id)
    content = blob.read_bytes()
    blob.write_bytes(content.upper())
    assert (await failing(world)).keys() == {"blobs", "projections"}
    before = await world.items(thread)
    assert list((await world.call("store.rebuild")).unreadable) == [thread]
    assert await world.items(thread) == before
    blob.write_bytes(content)


async def test_a_rebuild_gives_the_same_narrative_recap_and_search(world, thread):
    async def projections():
        return (
            await world.items(thread),
            await world.call("thread.recap", thread=thread),
            (await world.call("thread.search", query="aardvark")).items,
            (await world.call("thread.search", query="zebra")).items,
        )

    expected = await projections()
    assert expected[2]
    assert (await world.call("store.rebuild")).repaired == []
    for script in (
        "DELETE FROM items; DELETE FROM item_chunks; DELETE FROM search_entries",
        "UPDATE items SET position = -position, tail = 'zebra'; UPDATE item_chunks SET text = 'z'",
        "UPDATE items SET id = 'stray' WHERE position = 1",
        "UPDATE threads SET narrative_cursor = 1 WHERE owner IS NULL",
        "UPDATE search_text SET text = 'zebra'",
        "DELETE FROM search_text; INSERT INTO search_text (rowid, text) VALUES (900, 'zebra')",
        "UPDATE search_entries SET item = item || '?'",
    ):
        damage(world, script)
        assert thread in (await world.call("store.rebuild")).repaired, script
        assert await projections() == expected, script
        assert await failing(world) == {}


async def test_a_thread_goes_on_streaming_while_it_is_rebuilt(world, thread):
    with world.store.transaction() as tx:
        for number in range(200):
            journal.append(tx, thread, TextAdded(item=str(number), channel="message", text="a"))
        tx.delete(CHUNKS)
        tx.delete(ITEMS, ITEMS.c.position > 10)
    sizes = []
    world.store.on_commit.append(lambda _: sizes.append(world.store.db.count(ITEMS)))

    rebuild, said = asyncio.ensure_future(world.call("store.rebuild", thread=thread)), 0
    while not rebuild.done():
        said += 1
        say(world, thread, "b", "199")
        await asyncio.sleep(0.005)

    assert rebuild.result().repaired == [thread]
    assert len(set(sizes)) > 4, "it was written in several commits"
    assert (await world.items(thread))[-1].text == "a" + "b" * said
    assert await failing(world) == {}
