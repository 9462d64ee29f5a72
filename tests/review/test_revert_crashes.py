import itertools
import os
from pathlib import Path

import pytest

from tests.review.test_reverts import on_disk, shell
from tests.support.crashing import crash
from tests.support.repositories import write
from tests.support.waiting import eventually

FILES = {"a": "a\n", "b": "b\n", "swap/in": "in\n"}
COMMAND = "echo A > a; echo B > b; rm -r swap/in; rmdir swap; echo flat > swap"


async def reverting(victim, run):
    def stepping(name):
        method = getattr(Path, name)

        def step(path, *arguments, **options):
            if "project" in path.parts and os.path.lexists(path):
                victim.step(f"{name} {Path(*arguments).name or path.name}")
            return method(path, *arguments, **options)

        return step

    Path.replace, Path.unlink = stepping("replace"), stepping("unlink")
    victim.arm()
    await victim.call("run.revert", run=run)


async def prepare(world):
    write(world.workspace, FILES)
    original, thread = on_disk(world.workspace), await shell(world)
    run = await world.do(thread, COMMAND)
    return thread, run.id, original, on_disk(world.workspace)


async def last_job(world, thread):
    jobs = (await world.call("job.list", thread=thread)).items
    return jobs and await world.call("job.wait", job=jobs[0].id)


async def test_a_revert_that_is_killed_at_any_step_is_finished_by_the_next_start(world):
    thread, run, original, edited = await prepare(world)
    for step in itertools.count(1):
        await world.stop()
        steps = await crash(world, step, reverting, run)
        await world.start()
        job = await last_job(world, thread)
        if step == 1:
            assert (job, on_disk(world.workspace)) == ([], edited)
            continue
        assert (job.status, on_disk(world.workspace)) == ("succeeded", original), steps
        if steps.count("after commit") == 2:
            break
        await world.call("job.take_offer", job=job.id, offer="undo")
        await last_job(world, thread)
        assert on_disk(world.workspace) == edited
    assert {"unlink swap", "replace a", "replace b", "replace in"} <= set(steps)


@pytest.mark.parametrize("option", ["finish", "put_back"])
async def test_an_edit_made_after_the_kill_is_kept_and_the_user_decides(world, option):
    thread, run, original, edited = await prepare(world)
    await world.stop()
    await crash(world, "replace b", reverting, run)
    write(world.workspace, {"b": "mine\n"})
    mine = {"b": on_disk(world.workspace)["b"]}
    await world.start()

    [action] = await eventually(lambda: world.actions(thread))
    assert (action.kind, action.detail.startswith("b ")) == ("recover_revert", True)
    await world.resolve(thread, option)
    assert (await last_job(world, thread)).status == "succeeded"
    assert on_disk(world.workspace) == (original if option == "finish" else edited) | mine
