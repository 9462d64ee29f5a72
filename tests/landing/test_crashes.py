"""SIGKILL during a landing."""

import os

from tests.landing.project import program
from tests.support.crashing import crash
from tests.support.repositories import commit, git, write
from tests.support.waiting import eventually
from treadle_engine.work.landing.lander import Lander


async def land(victim, thread):
    victim.arm(Lander, "commit_work")
    victim.arm(victim.host.checks, "start")
    victim.arm(victim.host.landing, "move")
    job = await victim.call("thread.land", thread=thread, squash=True)
    await victim.call("job.wait", job=job.id)


async def last_landing(caller, thread):
    jobs = (await caller.call("job.list", thread=thread)).items
    return next(job for job in jobs if job.kind == "land")


async def test_a_landing_is_finished_after_a_kill_at_each_step(world, project):
    await project.make({"count": "0\n", "mine": "1\n"}, config="[checks]\nok = 'test -e count'")
    thread = await project.thread("echo 1 > count")
    folder = await project.folder(thread)
    write(project.root, {"mine": "unsaved\n"})
    await world.stop()

    def work_on(count):
        """Two commits' worth, so that the squash is neither of them."""
        git(folder, "commit", "--allow-empty", "-m", "Earlier")
        write(folder, {"count": f"{count}\n"})

    work_on(1)
    steps = await crash(world, "end", land, thread)
    # One for each state that a kill can leave. The second move is that of the worktree.
    states = {"before commit_work", "after commit_work", "after start", "before move", "after move"}
    fatal = [number for number, step in enumerate(steps, 1) if step in states]
    assert len(fatal) == 7

    for count, step in enumerate(fatal, 2):
        work_on(count)
        await crash(world, step, land, thread)
        await world.start()
        job = await project.ended(await last_landing(world, thread))
        assert job.status == "succeeded", (step, job.summary)
        assert project.git("rev-list", "--count", "main") == str(count + 1)
        assert (project.root / "count").read_text() == f"{count}\n"
        assert project.git("status", "--porcelain") == " M mine"
        assert git(folder, "rev-parse", "HEAD") == job.commit
        assert len(project.git("worktree", "list").splitlines()) == 2
        await world.stop()
    await world.start()


async def land_until_git_kills(victim, thread, pid_file):
    pid_file.write_text(str(os.getpid()))
    job = await victim.call("thread.land", thread=thread)
    await victim.call("job.wait", job=job.id)


async def test_a_kill_inside_the_fast_forward_loses_nothing(world, project):
    # Git runs the filter between one file and the next, and so it dies there with the engine.
    engine = world.folder / "engine-pid"
    kill = f"""
        if [ "$PWD" = {project.root} ] && [ -e {engine} ]; then
            pid=$(cat {engine}); rm {engine}; kill -9 $pid $PPID
        fi; cat"""
    files = {".gitattributes": "m filter=killer\n", "a": "0\n", "m": "0\n", "z": "0\n", "old": ""}
    await project.make(files | {"mine": "0\n"})
    project.git("config", "filter.killer.smudge", str(program(world.folder / "killer", kill)))
    thread = await project.thread("rm old; mkdir b; echo new > b/new")
    folder = await project.folder(thread)
    write(project.root, {"mine": "unsaved\n"})

    async def cut_off(text):
        commit(folder, dict.fromkeys("amz", text))
        await world.stop()
        assert await crash(world, "never", land_until_git_kills, thread, engine) == []
        assert (project.root / ".git" / "index.lock").exists()
        assert (project.root / "a").read_text() == text != (project.root / "z").read_text()

    async def landed(text):
        job = await project.ended(await last_landing(world, thread))
        assert job.commit == project.git("rev-parse", "main"), job.summary
        assert [(project.root / name).read_text() for name in "amz"] == [text] * 3
        return job

    await cut_off("1\n")
    await world.start()
    await landed("1\n")
    assert project.git("status", "--porcelain") == " M mine"

    await cut_off("2\n")
    write(project.root, {"z": "typed after the crash\n"})
    await world.start()
    [action] = await eventually(lambda: world.actions(thread))
    assert action.kind == "recover_landing"
    assert (project.root / "z").read_text() == "typed after the crash\n"
    await world.resolve(thread, "finish")
    assert "z.before-landing" in (await landed("2\n")).summary
    assert (project.root / "z.before-landing").read_text() == "typed after the crash\n"
    assert project.git("status", "--porcelain") == " M mine\n?? z.before-landing"
