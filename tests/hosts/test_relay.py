"""Relay, children and races in a project that has a source on each of two hosts."""

import json

import pytest

from tests.relay.proposing import approve, propose
from tests.relay.relaying import answers, send, settled
from tests.support import fake_history
from tests.support.repositories import make_repository
from tests.support.waiting import eventually
from tests.support.world import refusal


@pytest.fixture
async def project(world, machine):
    await machine.enrol(world)
    await machine.add_fake(world)
    await world.add_fake()
    project = (await world.call("project.add", path=str(world.workspace))).id
    await world.call("source.add", project=project, host="box", path=str(machine.workspace))
    return project


async def new_thread(world, project, host, agent="fake", **settings):
    return (await world.call("thread.new", project=project, host=host, agent=agent, **settings)).id


async def add_history(world, host, file, written, folder):
    """On each host it has the same name, and a session of the same id."""
    session = {"sessionId": "old", "cwd": str(folder), "title": f"Begun on {host}"}
    replay = [fake_history.chunk("user_message", f"Hello from {host}")]
    written.write_text(json.dumps({"sessions": [session], "replay": replay}))
    command = [*fake_history.COMMAND, str(file)]
    await world.call("agent.add", host=host, name="other", protocol="acp", command=command)


async def test_relay_crosses_hosts_and_waits_for_one_that_is_away(world, machine, project):
    near, far = [await new_thread(world, project, host) for host in ("local", "box")]
    assert (await settled(world, await send(world, near, far, "Over"))).status == "answered"
    assert (await settled(world, await send(world, far, near, "Back"))).status == "answered"
    assert (machine.prompts()[0][-1], world.prompts()[0][-1]) == ("Over", "Back")
    assert len(await answers(world, near)) == 1

    here, there = world.folder / "other.json", machine.disk / "other.json"
    await add_history(world, "local", here, here, world.workspace)
    await add_history(world, "box", there, machine.here(there), machine.workspace)

    async def foreign():
        return await world.call("relay.list", project=project, origin="foreign", agent="other")

    found = {each.host: each for each in (await foreign()).items}
    assert {host: each.title for host, each in found.items()} == {
        "local": "Begun on local",
        "box": "Begun on box",
    }
    assert "Hello from box" in str(await world.call("relay.read", locator=found["box"].locator))
    receipt = await send(world, None, found["box"].locator, closed_elsewhere=True)
    run = await world.ended(receipt.run)
    assert (run.answer, (await world.call("thread.show", thread=run.thread)).host) == ("ok", "box")

    (world.workspace / ".treadle.toml").write_text("[checks]\ntests = 'true'")
    await world.call("project.trust", project=project)
    builder = await new_thread(world, project, "local", "shell", authority="full")
    gate = world.folder / "gate"
    building = await world.send(builder, f"until [ -e {gate} ]; do sleep 0.02; done; touch made")
    held = await send(world, near, far, "Held", after_run=building)

    await machine.go_offline(world)
    listed = await foreign()
    assert [each.host for each in listed.items] == ["local"]
    assert [(each.host, each.code) for each in listed.problems] == [("box", "host_offline")]
    read = await world.call("relay.read", locator=far)
    assert (read.locator.host, read.messages[0].text) == ("box", "Over")
    error = await refusal(send(world, near, far, "Now"))
    assert [each["code"] for each in error.blockers] == ["host_offline"]
    gate.touch()

    async def is_blocked():
        return (await world.call("relay.show", delivery=held.id)).code == "blocked"

    await eventually(is_blocked)
    await machine.come_back(world)
    assert (await settled(world, held)).status == "answered"
    assert [prompt[-1] for prompt in machine.prompts()] == ["Over", "Held"]


async def test_children_and_racers_work_on_the_chosen_host(world, machine, project):
    make_repository(machine.here(machine.workspace))
    manager = await new_thread(world, project, "box", manager=True)
    [receipt] = await approve(world, await propose(world, manager, "new", "Child", title="Child"))
    assert (await settled(world, receipt)).status == "answered"
    racing = {
        "project": project,
        "host": "box",
        "text": "Race",
        "entrants": [{"agent": "fake"}] * 2,
    }
    race = await world.call("race.start", **racing)
    for entry in race.entries:
        assert (await world.ended(entry.run.id)).status == "succeeded"

    assert {each.host for each in (await world.call("thread.list")).items} == {"box"}
    assert [prompt[-1] for prompt in machine.prompts()] == ["Child", "Race", "Race"]
    await machine.go_offline(world)
    error = await refusal(world.call("race.start", **racing))
    assert [each["code"] for each in error.blockers] == ["host_offline"]
