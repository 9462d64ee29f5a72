"""Archiving and deleting across hosts."""

import asyncio

from tests.hosts.source import Source
from tests.support.fake_agent import fake_script
from tests.support.waiting import eventually
from tests.support.world import refusal
from treadle_engine.contracts import limits
from treadle_engine.store.tables import ENVIRONMENTS, PROJECTS, THREADS


async def test_an_owner_keeps_its_row_until_its_dependents_host_is_cleaned(world, machine):
    source = Source(world, machine)
    await source.make("")
    owner, bystander = await world.thread("shell"), await world.thread("shell")
    await machine.add_fake(world)
    dependent = (await source.call("thread.new", agent="fake", worktree=True, owner=owner)).id
    put_away = await source.thread()
    await world.do(put_away, "echo kept > kept")
    attached = world.folder / "brief.txt"
    attached.write_text("A brief.")
    attachment = await world.call("attachment.add", thread=dependent, path=str(attached))
    hold, _ = machine.gate()
    run = await world.send(
        dependent, fake_script({"say": "Working"}, hold), attachments=[attachment.id]
    )
    await world.until(run, lambda run: run.answer)
    worktree, saved = await source.workspace(dependent), await source.workspace(put_away)

    def left_there():
        agents = [line for line in machine.command_lines() if "fake_agent" in line]
        shelved = list(machine.here(machine.data).rglob("brief.txt"))
        return bool(agents), worktree.exists(), bool(shelved)

    def has_row(thread):
        return world.store.db.find(THREADS, thread) is not None

    await machine.go_offline(world)
    await world.call("thread.archive", thread=put_away)
    world.clock.sleep_machine(limits.ARCHIVE_GRACE_SECONDS)
    deleted = await asyncio.wait_for(world.call("thread.delete", thread=owner), 5)
    assert deleted.threads == [owner, dependent]
    assert deleted.remarks == [
        "box is out of reach. When it returns, Treadle stops and clears up 1 thread there "
        "and removes 1 worktree."
    ]
    assert (await refusal(world.call("thread.show", thread=owner))).code == "not_found"

    # What is owed outlasts the engine, and holds up nothing else.
    await world.restart()
    assert (await world.call("thread.delete", thread=bystander)).remarks == []
    assert [has_row(each) for each in (owner, dependent, bystander)] == [True, True, False]
    assert left_there() == (True, True, True)
    assert (await world.call("thread.show", thread=put_away)).workspace_state == "ready"

    as_the_owner_went = []

    def watch(subjects):
        if not (has_row(owner) or as_the_owner_went):
            as_the_owner_went.append((has_row(dependent), left_there()))

    world.store.on_commit.append(watch)
    await machine.come_back(world)
    assert await eventually(lambda: as_the_owner_went) == [(False, (False, False, False))]
    retired = ENVIRONMENTS.c.state == "retired"
    await eventually(lambda: world.store.db.first(ENVIRONMENTS, retired))

    # Nothing is owed to a revoked host, and the reply says what stays there.
    await machine.go_offline(world)
    await world.call("host.remove", host="box")
    (remark,) = (await world.call("project.delete", project=source.project)).remarks
    assert remark.startswith("box is revoked") and saved.name in remark
    assert world.store.db.all(PROJECTS) == []
    assert (saved / "kept").read_text() == "kept\n"
