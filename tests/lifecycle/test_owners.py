import asyncio
import sqlite3
from contextlib import closing
from pathlib import Path

from tests.support.crashing import crash
from tests.support.waiting import eventually
from tests.support.world import refusal
from treadle_engine.store.tables import RECORDS, THREADS
from treadle_engine.threads import journal
from treadle_engine.threads.records import ThreadChanged, encode


async def elsewhere(world, **settings):
    (folder := world.folder / "elsewhere").mkdir(exist_ok=True)
    project = await world.call("project.add", path=str(folder))
    return await world.call("thread.new", project=project.id, agent="shell", **settings)


async def changed(caller, operation, thread, **options):
    return (await caller.call(f"thread.{operation}", thread=thread, **options)).threads


async def test_archive_takes_dependents_and_undo_brings_back_just_those(world):
    owner = await world.thread("shell", title="Manager")
    worker = (await elsewhere(world, owner=owner[:8], title="Worker")).id
    helper = await world.thread(owner=worker, title="Helper")
    early = await world.thread("shell", owner=owner)
    child = await world.thread("shell", parent=owner)
    assert (await world.call("thread.show", thread=worker)).owner == owner

    run, gate = await world.busy(helper)
    await world.call("thread.stop", thread=worker)
    assert await changed(world, "archive", early) == [early]
    losses = await world.call("thread.losses", thread=owner)
    assert losses.threads == [owner, worker, helper]
    assert losses.sentences == [
        "This also archives 2 threads that it owns: “Worker” and “Helper”.",
        "That includes 1 thread outside this project.",
        "What is at work in 1 of them is stopped after 30 seconds.",
    ]
    assert await changed(world, "archive", owner) == [owner, worker, helper]
    assert not (await world.call("thread.show", thread=child)).archived
    for attempt in (
        changed(world, "unarchive", worker),
        changed(world, "unarchive", early, undo=True),
        world.thread("shell", owner=owner),
        world.call("thread.fork", thread=owner, side_chat=True),
    ):
        error = await refusal(attempt)
        assert (error.code, "“Manager”" in error.message) == ("thread_archived", True)

    assert await changed(world, "unarchive", owner, undo=True) == [owner, worker, helper]
    gate.touch()
    assert (await world.ended(run)).status == "succeeded"
    await changed(world, "archive", owner)
    assert await changed(world, "unarchive", owner) == [owner]
    assert await changed(world, "unarchive", worker) == [worker]
    assert (await world.call("thread.show", thread=helper)).archived


async def test_delete_removes_an_owner_last_and_never_an_outside_one(
    world, repository, monkeypatch
):
    outside = await elsewhere(world)
    middle = await world.thread("shell", owner=outside.id)
    far = await elsewhere(world, owner=middle)
    last = await world.thread("shell", owner=far.id, title="Last", authority="full", worktree=True)
    await world.do(last, "echo mine > new.txt")
    folder = Path((await world.call("thread.show", thread=last)).workspace)
    losses = await world.call("thread.losses", thread=middle, delete=True)
    assert losses.uncommitted == [f"{folder}/new.txt"]
    assert "“Last”: Uncommitted work is lost: new.txt." in losses.sentences

    worktrees, reached, go_on = world.engine.work.worktrees, asyncio.Event(), asyncio.Event()
    release = worktrees.release

    async def slow_release(environment):
        reached.set()
        await go_on.wait()
        await release(environment)

    monkeypatch.setattr(worktrees, "release", slow_release)
    project = (await world.call("thread.show", thread=middle)).project
    deleting = asyncio.create_task(world.call("project.delete", project=project))
    await reached.wait()
    assert (await refusal(elsewhere(world, owner=far.id))).code == "not_found"
    assert await changed(world, "delete", (await elsewhere(world)).id)
    assert world.store.db.count(THREADS) == 4
    go_on.set()
    assert (await deleting).threads == [middle, far.id, last]
    assert [row.id for row in world.store.db.all(THREADS)] == [outside.id]
    assert (folder.exists(), repository.exists()) == (False, True)


async def test_a_client_takes_dependents_along_without_learning_of_them(world):
    client = await world.client("script")
    owner = await world.thread("shell")
    hidden = await world.thread("shell", owner=owner, title="Private")
    await world.join(owner, client, "owner")
    losses = await client.call("thread.losses", thread=owner)
    assert losses.threads == [owner]
    assert losses.sentences == ["This also archives 1 thread that it owns."]
    assert await changed(client, "archive", owner) == [owner]
    assert (await world.call("thread.show", thread=hidden)).archived
    await changed(client, "unarchive", owner, undo=True)

    keeper = await world.client("keeper")
    await world.join(hidden, keeper, "owner")
    assert await changed(world, "archive", owner) == [owner, hidden]
    error = await refusal(changed(keeper, "unarchive", hidden, undo=True))
    assert (error.code, owner[:8] in error.message) == ("thread_archived", False)


def seed(world, root, other, depth, width):
    """A chain that goes back and forth between two projects, and a fan, all owned by `root`."""
    places = [world.store.db.get(THREADS, each) for each in (root, other)]
    chain = [f"chain{number}" for number in range(depth)]
    owners = dict(zip(chain, [root, *chain], strict=False))
    owners |= {f"fan{number}": root for number in range(width)}
    with closing(sqlite3.connect(world.home / "treadle.db")) as connection, connection:
        connection.executemany(
            "INSERT INTO threads (id, owner, project, environment, created_by, agent, authority,"
            " created_at, updated_at, narrative_cursor, search_cursor)"
            " VALUES (?, ?, ?, ?, 'user', 'shell', 'ask', 1, 1, 1, 1)",
            [
                (thread, owner, places[number % 2].project, places[number % 2].environment)
                for number, (thread, owner) in enumerate(owners.items())
            ],
        )
        connection.execute("INSERT INTO sessions (id) SELECT id FROM threads WHERE owner NOT NULL")
        connection.execute(
            "INSERT INTO records"
            " SELECT id, 1, family, type, run, json_set(envelope, '$.thread', id)"
            " FROM threads, records WHERE owner NOT NULL AND thread = ? AND number = 1",
            [root],
        )
    return [root, *owners]


def count(world, condition):
    with closing(sqlite3.connect(world.home / "treadle.db")) as connection:
        return connection.execute(f"SELECT count(*) FROM threads WHERE {condition}").fetchone()[0]


async def do_it(victim, operation, thread):
    victim.arm()
    await victim.call(operation, thread=thread)


async def test_a_deep_chain_and_a_wide_fan_go_whole_even_when_killed(world):
    root, other = await world.thread("shell"), (await elsewhere(world)).id
    family = seed(world, root, other, depth=1000, width=10_000)
    await world.stop()
    for step, archived in (("before commit", 0), ("after commit", len(family))):
        await crash(world, step, do_it, "thread.archive", root)
        assert count(world, "archived_at NOT NULL") == archived

    await world.start()
    assert await changed(world, "unarchive", root, undo=True) == family
    assert count(world, "archived_at IS NULL AND narrative_cursor = 3") == len(family)
    for thread in ("chain999", "fan9999"):
        records = list(journal.scan(world.store.db, thread, after=1))
        assert [(each.thread, each.number, each.body) for each in records] == [
            (thread, 2, ThreadChanged(settings={"archived": True})),
            (thread, 3, ThreadChanged(settings={"archived": False})),
        ]
        assert world.store.db.get(RECORDS, thread, 3).envelope == encode(records[1], None)
    await world.stop()

    await crash(world, 40, do_it, "thread.delete", root)
    assert 1 < count(world, "deleted_at NOT NULL") < len(family)
    assert count(world, "deleted_at IS NULL") == 1
    assert count(world, "owner NOT IN (SELECT id FROM threads)") == 0
    await world.start()
    await eventually(lambda: not world.store.db.find(THREADS, root))
    assert [row.id for row in world.store.db.all(THREADS)] == [other]
