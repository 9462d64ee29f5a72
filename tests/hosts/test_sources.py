"""A project with sources on two hosts, and the threads in each."""

import asyncio
import os

import pytest

from tests.support.fake_agent import fake_script
from tests.support.waiting import eventually
from tests.support.world import refusal
from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.host.workspaces.folders import list_folders


def sources(project):
    return [(source.host, source.path) for source in project.sources]


def test_folders_are_listed_by_name_whatever_they_hold(home, monkeypatch):
    top = home / "top"
    for name in ("b/.git", "A", ".hidden", "two\nlines", "shut", os.fsdecode(b"caf\xe9")):
        (top / name).mkdir(parents=True)
    (top / "file").touch()
    (top / "link").symlink_to("b")
    (top / "loop").symlink_to("loop")

    found = list_folders("~/top/A/..", hidden=False)
    assert (found.path, found.parent, found.more) == (str(top), str(home), False)
    assert [each.name for each in found.items] == ["A", "b", "link", "shut", "two\nlines"]
    assert [each.name for each in found.items if each.is_repository] == ["b", "link"]
    assert list_folders("/", hidden=False).parent is None
    monkeypatch.setattr(limits, "BROWSED_FOLDERS", 2)
    found = list_folders(str(top), hidden=True)
    assert ([each.name for each in found.items], found.more) == ([".hidden", "A"], True)
    for path, words in [
        ("top", "relative path"),
        ("~nobody-at-all/x", "relative path"),
        ("~/top/file", "is a file"),
        ("~/top/loop", "Cannot open"),
        ("~/absent", "does not exist"),
    ]:
        with pytest.raises(TreadleError, match=words):
            list_folders(path, hidden=False)


async def test_the_same_path_on_two_hosts_is_two_places(world, machine):
    path, there = str(machine.workspace), machine.here(machine.workspace)
    await machine.enrol(world)
    assert (await refusal(world.call("project.add", path=path))).code == "not_found"
    machine.workspace.mkdir()
    (machine.workspace / "notes.txt").write_text("of this machine")
    (there / "far.txt").write_text("far\n")
    (there / "AGENTS.md").write_text("Rules of the box")
    machine.here(machine.home / "spare").mkdir()

    browsed = await world.call("host.browse", host="box")
    assert (browsed.path, "spare" in [each.name for each in browsed.items]) == (
        str(machine.home),
        True,
    )
    project = (await world.call("project.add", path=path)).id
    spare = await world.call("project.add", path="~/spare", host="box")
    assert sources(spare) == [("box", str(machine.home / "spare"))]
    for code, host, folder in [
        ("invalid", "box", "project"),
        ("not_found", "box", str(world.workspace)),
        ("not_found", "nowhere", path),
        ("conflict", "box", "~/spare"),
        ("conflict", "local", str(world.workspace)),
    ]:
        error = await refusal(world.call("source.add", project=project, host=host, path=folder))
        assert error.code == code, error.message
    error = await refusal(world.call("thread.new", project=project, host="box"))
    assert "has no source on “box”" in error.message
    added = await world.call("source.add", project=project, host="box", path=path)
    assert sources(added) == [("local", path), ("box", path)]

    await world.add_fake()
    await machine.add_fake(world)
    near = await world.call("thread.new", project=project)
    far = await world.call("thread.new", project=project, host="box", authority="full")
    beside = await world.call("thread.new", project=project, share=far.id)
    assert [each.host for each in (near, far, beside)] == ["local", "box", "box"]
    for thread, files, rules in [
        (near, ["notes.txt"], []),
        (far, ["far.txt"], ["Rules of the box"]),
    ]:
        assert (await world.call("thread.files", thread=thread.id, query="txt")).items == files
        preflight = await world.call("thread.preflight", thread=thread.id)
        assert [each.text for each in preflight.instructions] == rules
        note = await world.call("attachment.add", thread=thread.id, path=f"{path}/notes.txt")
        text = fake_script({"write": "made", "text": f"{thread.host}\n"}, {"say": "Made"})
        run = await world.ended(await world.send(thread.id, text, attachments=[note.id]))
        [changed] = (await world.call("run.diff", run=run.id)).items
        assert f"+{thread.host}" in changed.patch
    assert (there / "made").read_text() == "box\n"
    assert "copy of notes.txt in the workspace" in str(world.prompts())
    assert "in the workspace" not in str(machine.prompts())
    [shelved] = machine.here(machine.data).rglob("notes.txt")
    assert shelved.read_text() == "of this machine"

    client = await world.client("helper", grants=["create_threads"])
    for folder in ("~/spare", "/usr", "/absent"):
        assert (await refusal(client.call("project.add", path=folder, host="box"))).code == "denied"

    async def states():
        return {each.id: each.workspace_state for each in (await world.call("thread.list")).items}

    async def far_is_missing():
        return (await states())[far.id] == "missing"

    there.rename(there.with_name("moved"))
    await eventually(far_is_missing)
    assert (await states())[near.id] == "ready"
    [gone] = (await world.call("thread.preflight", thread=far.id)).blockers
    assert (gone.message, gone.fix.host) == (f"The folder {path} on box is gone.", "box")
    assert gone.fix.command.endswith("--host box")
    moved = await world.call("project.relocate", project=project, host="box", path="~/../moved")
    assert sources(moved) == [("local", path), ("box", str(machine.disk / "moved"))]
    assert set((await states()).values()) == {"ready"}

    error = await refusal(world.call("source.remove", project=project, host="box"))
    assert "2 threads on “box”" in error.message
    await world.call("source.add", project=spare.id, host="local", path=str(world.workspace))
    left = await world.call("source.remove", project=spare.id, host="box")
    assert (sources(left), left.path) == ([("local", str(world.workspace))], str(world.workspace))
    error = await refusal(world.call("source.remove", project=spare.id, host="local"))
    assert "only source" in error.message


async def test_a_host_out_of_reach_is_one_blocker_and_holds_up_no_list(world, machine):
    await machine.enrol(world)
    thread = await machine.thread(world)
    project = (await world.call("thread.show", thread=thread)).project
    absent = (await world.call("thread.new", project=project, agent="gemini")).id
    hold, gate = machine.gate()
    live = await world.send(thread, fake_script({"say": "Working"}, hold))
    queued = await world.send(thread, "Next")
    await world.until(live, lambda run: run.answer)

    async def read_all():
        threads = (await world.call("thread.list")).items
        assert {(each.host, each.workspace_state) for each in threads} == {("box", "ready")}
        assert (await world.call("thread.activity", thread=thread)).live.id == live
        await world.call("need.list")
        own = await world.call("relay.list", project=project, origin="own")
        assert "follow_up" in next(each.intents for each in own.items if each.thread == thread)

    # Nobody knows yet that the link is dead, so whatever asked the host would hang.
    machine.cut(silent=True)
    checks = [asyncio.create_task(world.blockers(each)) for each in (thread, absent)]
    await read_all()
    assert (await world.call("host.show", host="box")).state == "online"
    assert not any(check.done() for check in checks)
    await machine.go_offline(world)
    assert await asyncio.gather(*checks) == [["host_offline"]] * 2

    await read_all()
    preflight = await world.call("thread.preflight", thread=absent, text="ghp_" + "a1" * 18)
    assert [each.code for each in preflight.blockers] == ["host_offline"]
    assert (preflight.workspace.state, preflight.agent.state) == ("ready", "disabled")
    assert preflight.workspace.host_state in ("offline", "connecting")
    for steer in (False, True):
        error = await refusal(world.send(thread, "More", steer=steer))
        assert [each["code"] for each in error.blockers] == ["host_offline"]
    agents = (await world.call("agent.list", host="box")).items
    assert [(each.name, each.state) for each in agents] == [("fake", "ready"), ("shell", "ready")]
    edited = await world.call("run.edit", run=queued, text="Edited")
    gate.touch()
    await machine.come_back(world)
    assert (await world.ended(edited.id)).status == "succeeded"

    await world.restart()
    assert (await world.do(thread, "At once")).status == "succeeded"
