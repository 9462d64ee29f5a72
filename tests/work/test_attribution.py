import os
import time

from tests.support.fake_agent import fake_script
from tests.support.waiting import eventually
from tests.support.world import refusal


def marks(run):
    return {change.path: change.meanwhile for change in run.changes}


async def test_what_others_write_during_a_long_command_is_not_the_runs_own(world):
    first = await world.thread("shell", authority="full")
    second = await world.thread("shell", authority="full")
    gate = world.folder / "gate"
    command = f"echo a > a.txt; sleep 0.6; until [ -e {gate} ]; do sleep 0.05; done"
    run = await world.send(first, command)
    await eventually((world.workspace / "a.txt").exists)
    other = await world.do(second, "echo b > b.txt")
    (world.workspace / "note.txt").write_text("mine")
    gate.touch()

    assert marks(await world.ended(run)) == {"a.txt": False, "b.txt": True, "note.txt": True}
    assert marks(other)["b.txt"] is False


async def test_what_is_written_after_a_crash_is_not_the_runs_own(idle_world):
    world = idle_world
    await world.start_process()
    thread = await world.thread("shell", authority="full")
    run = await world.send(thread, "echo a > a.txt; echo b > b.txt; echo begun; sleep 600")
    await world.until(run, lambda run: "begun" in (run.answer or ""))
    await world.kill_process()
    later = time.time() + 3600
    os.utime(world.workspace / "b.txt", (later, later))
    world.clock.sleep_machine(7200)
    await world.start()

    ended = await world.ended(run)
    assert marks(ended) == {"a.txt": False, "b.txt": True}
    assert ended.ended_at.timestamp() < later


async def test_a_project_is_not_moved_from_under_a_run(world):
    thread = await world.thread()
    run, gate = await world.busy(thread)
    (elsewhere := world.folder / "elsewhere").mkdir()
    move = {"project": "project", "path": str(elsewhere)}
    assert (await refusal(world.call("project.relocate", **move))).code == "conflict"
    gate.touch()
    assert (await world.ended(run)).changes == []
    assert (await world.call("project.relocate", **move)).path == str(elsewhere)


async def test_a_live_run_says_that_it_keeps_its_authority(world):
    thread = await world.thread(authority="full")
    run, _ = await world.busy(thread)
    await world.call("thread.update", thread=thread, authority="ask")
    [warning] = (await world.call("thread.preflight", thread=thread)).warnings
    assert warning.code == "authority_pending"
    await world.apply(warning.fix)
    assert (await world.ended(run)).status == "cancelled"
    assert (await world.call("thread.preflight", thread=thread)).warnings == []


async def test_a_stop_that_comes_late_holds_the_queue_and_cancels_nothing(world):
    thread = await world.thread()
    seen = await world.do(thread, fake_script({"say": "done"}))
    await world.engine.work.dispatcher.pause()
    queued = await world.send(thread, "next")
    await world.call("thread.stop", thread=thread, run=seen.id)
    assert (await world.run(queued)).hold.reason == "held"
