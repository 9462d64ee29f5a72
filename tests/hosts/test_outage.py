"""A turn on another machine, while the link, the engine or the daemon goes away."""

import json
import os
import shutil
import time

import pytest

from tests.support.fake_agent import fake_script
from tests.support.repositories import make_repository
from tests.support.waiting import eventually
from tests.support.world import refusal
from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import Code, TreadleError

HOUR = 3600


def chunks(count):
    return "".join(f"chunk {number}\n" for number in range(count))


async def said(world, thread, run):
    items = await world.items(thread, "message")
    return "".join(item.text for item in items if item.run == run and item.role == "agent")


def agents_on(machine):
    return [line for line in machine.command_lines() if "fake_agent" in line]


async def busy(world, machine, thread, *steps):
    hold, gate = machine.gate(f"gate-{len(machine.prompts())}")
    run = await world.send(thread, fake_script({"say": "Working"}, hold, *steps))
    await world.until(run, lambda run: run.answer)
    return run, gate


def cut_before(monkeypatch, world, machine, command):
    """The link goes just as that command is about to leave, once."""
    host = world.engine.work.hosts.of(machine.name)
    send = getattr(host, command)

    async def lose(*arguments):
        monkeypatch.setattr(host, command, send)
        machine.cut()
        return await send(*arguments)

    monkeypatch.setattr(host, command, lose)


@pytest.fixture
async def thread(world, machine):
    await machine.enrol(world)
    machine.here(machine.disk / "profile").write_text(json.dumps({"steer": True}))
    return await machine.thread(world)


async def test_a_cut_link_a_killed_engine_and_a_killed_daemon_mid_stream(idle_world, machine):
    world = idle_world
    await world.start_process()
    await machine.enrol(world)
    thread = await machine.thread(world)
    stream = {"flood": 400, "delay": 0.005}
    first, first_gate = machine.gate("first")
    second, second_gate = machine.gate("second")
    streamed = {"write": "streamed", "text": ""}
    run = await world.send(
        thread, fake_script(stream, first, stream, streamed, {"ask": "make"}, second, stream)
    )

    await world.until(run, lambda run: run.answer)
    await machine.go_offline(world)
    assert (await world.run(run)).status == "running"
    await machine.come_back(world)
    await world.until(run, lambda run: run.answer == chunks(400))

    first_gate.touch()
    await world.until(run, lambda run: run.answer_length > len(chunks(400)))
    await world.kill_process()
    await eventually(machine.here(machine.workspace / "streamed").exists)
    await world.start_process()
    approval = await world.action(thread)
    await world.kill_process()
    await world.start()
    assert await world.actions(thread) == [approval]
    await world.resolve(thread, "allow")
    second_gate.touch()
    assert (await world.ended(run)).status == "succeeded"
    assert await said(world, thread, run) == chunks(400) * 2 + "allowed" + chunks(400)
    assert len(machine.prompts()) == 1

    run = await world.send(thread, fake_script({"spawn": "child"}, {"flood": 9999, "delay": 0.01}))
    await world.until(run, lambda run: run.answer)
    before = machine.processes()
    machine.kill_daemon()
    ended = await world.ended(run)
    assert (ended.status, ended.offers) == ("interrupted", ["continue"])
    assert chunks(9999).startswith(ended.answer)
    await eventually(
        lambda: not set(before) & set(machine.processes()), describe=machine.command_lines
    )
    assert (await world.do(thread, "next")).status == "succeeded"


async def test_while_the_host_is_offline_nothing_moves_and_what_is_owed_follows(
    world, machine, thread
):
    asking, waiting, doomed = [await machine.thread(world) for _ in range(3)]
    stopped, _ = await busy(world, machine, thread)
    await busy(world, machine, doomed, {"ignore_cancel": True})
    asks = {"ask": "make"}, {"question": "Which?", "choices": ["red", "blue"]}
    asked = await world.send(asking, fake_script(*asks))
    await world.action(asking)
    await world.call("settings.update", working_runs=2)
    (world.folder / "spec.txt").write_text("attached")
    spec = await world.call("attachment.add", thread=waiting, path=str(world.folder / "spec.txt"))
    queued = await world.send(waiting, "later", attachments=[spec.id])
    await world.until_held(queued, "cap")

    await machine.go_offline(world)
    world.pass_awake(limits.CLAIM_SECONDS + limits.QUIET_SECONDS)
    away = await world.run(stopped)
    assert (away.status, away.quiet_seconds, away.offers) == ("running", None, [])
    assert away.out_of_reach.code == "host_offline"
    refused = await refusal(world.send(thread, "left", steer=True))
    assert [blocker["code"] for blocker in refused.blockers] == ["host_offline"]
    # The other host's full cap holds nothing up here.
    assert (await world.do(await world.thread(), "here")).status == "succeeded"
    await world.call("settings.update", working_runs=8)
    held = await world.until_held(queued, "blocker")
    assert [blocker.code for blocker in held.hold.blockers] == ["host_offline"]
    await world.call("thread.stop", thread=thread)
    await world.call("thread.delete", thread=doomed)
    await world.resolve(asking, "allow")

    await world.restart()
    assert (await world.run(stopped)).status == "stopping"
    assert (len(machine.prompts()), world.prompts()) == (3, [["here"]])
    await machine.come_back(world)
    assert (await world.ended(stopped)).status == "cancelled"
    assert (await world.ended(queued)).status == "succeeded"
    assert [each.read_text() for each in machine.here(machine.data).rglob("spec.txt")] == [
        "attached"
    ]
    [question] = (await world.action(asking)).questions
    await machine.go_offline(world)
    await world.resolve(asking, "answer", answers={question.id: "blue"})
    await machine.come_back(world)
    assert (await world.ended(asked)).status == "succeeded"
    assert await said(world, asking, asked) == "allowedblue"
    # Until each answer reached it, the agent was waiting and not working.
    [header] = await world.items(asking, "run")
    assert 0 < header.waited_seconds <= (header.ended_at - header.at).total_seconds()

    await world.stop()
    await eventually(lambda: not agents_on(machine), describe=machine.command_lines)


async def test_what_never_reached_the_host_goes_once_when_it_returns(
    world, machine, thread, monkeypatch
):
    prompted = []
    world.engine.work.hooks.on_prompted.append(prompted.append)
    for command in ("open_session", "prompt"):
        cut_before(monkeypatch, world, machine, command)
        run = await world.send(thread, command)
        await machine.until(world, "offline")
        world.pass_awake(limits.CLAIM_SECONDS + 1)
        await machine.come_back(world)
        assert (await world.ended(run)).status == "succeeded"
        assert len(agents_on(machine)) == 1

    # The news of its agent's end comes first, and says nothing of the message.
    cut_before(monkeypatch, world, machine, "prompt")
    run = await world.send(thread, "agent gone")
    await machine.until(world, "offline")
    machine.kill_daemon()
    await machine.come_back(world)
    assert (await world.ended(run)).status == "succeeded"

    cut_before(monkeypatch, world, machine, "prompt")
    run = await world.send(thread, "taken back")
    await machine.until(world, "offline")
    await world.call("thread.stop", thread=thread)
    await machine.come_back(world)
    stopped = await world.ended(run)
    assert (stopped.status, stopped.delivery) == ("cancelled", "cancelled")
    assert machine.prompts() == [["open_session"], ["prompt"], ["agent gone"]]

    run, gate = await busy(world, machine, thread)
    cut_before(monkeypatch, world, machine, "steer")
    await world.send(thread, "left", steer=True)
    await machine.until(world, "offline")
    await machine.come_back(world)
    await eventually(lambda: ["left"] in machine.prompts())
    gate.touch()
    await world.ended(run)
    assert machine.prompts().count(["left"]) == 1

    # This prompt arrives, and only the reply is lost.
    host = world.engine.work.hosts.of("box")
    prompt = host.prompt

    async def lose_reply(*arguments):
        await prompt(*arguments)
        machine.cut()
        raise TreadleError(Code.HOST_OFFLINE, "The link was lost.")

    monkeypatch.setattr(host, "prompt", lose_reply)
    run = await world.send(thread, "once")
    await machine.until(world, "offline")
    await machine.come_back(world)
    assert (await world.ended(run)).status == "succeeded"
    assert machine.prompts().count(["once"]) == 1
    await eventually(lambda: run in prompted)
    assert len(prompted) == len(set(prompted)) == 5


async def test_a_late_result_is_judged_by_the_clock_of_its_host(world, machine):
    make_repository(machine.here(machine.workspace))
    world.clock.sleep_machine(HOUR)
    await machine.enrol(world)
    command = f"until [ -e {machine.disk}/go ]; do sleep 0.05; done; touch own.txt mine.txt"
    folders = {}
    for worktree in (False, True):
        thread = await machine.thread(world, "shell", worktree=worktree)
        run = await world.send(thread, command)
        await world.resolve(thread, "allow")
        folders[run] = machine.here((await world.call("thread.show", thread=thread)).workspace)
    await eventually(lambda: sum("until" in line for line in machine.command_lines()) >= 2)

    await machine.go_offline(world)
    machine.here(machine.disk / "go").touch()
    for folder in folders.values():
        await eventually((folder / "mine.txt").exists)
        os.utime(folder / "mine.txt", (time.time() + 600,) * 2)
    world.clock.sleep_machine(8 * HOUR)
    await machine.come_back(world)
    for run in folders:
        done = await world.ended(run)
        meanwhile = {change.path: change.meanwhile for change in done.changes}
        assert meanwhile == {"own.txt": False, "mine.txt": True}
        assert 0 < (done.ended_at - done.started_at).total_seconds() < HOUR


async def test_a_failed_write_a_wiped_host_and_a_revoked_one_leave_no_thread_stuck(
    world, machine, thread
):
    run, gate = await busy(world, machine, thread, {"say": "x" * 100_000}, {"silent": True})
    world.store._driver.execute("PRAGMA max_page_count = 1")
    gate.touch()
    await eventually(lambda: not agents_on(machine))
    world.store._driver.execute("PRAGMA max_page_count = 1000000")
    assert (await world.ended(run)).error.code == "store_failed"
    await world.until(run, lambda run: run.answer_length == len("Working") + 100_000)

    run, _ = await busy(world, machine, thread)
    await machine.go_offline(world)
    machine.kill_daemon()
    await eventually(lambda: not agents_on(machine))
    shutil.rmtree(machine.here(machine.data / "daemon/nodes"))
    await machine.come_back(world)
    assert (await world.ended(run)).status == "interrupted"

    run, _ = await busy(world, machine, thread)
    await machine.go_offline(world)
    await world.call("host.remove", host="box")
    ended = await world.ended(run)
    assert (ended.status, ended.error.code) == ("interrupted", "host_revoked")
    assert await world.blockers(thread) == ["host_revoked"]
