"""Steps that the tests of worktrees share."""

from pathlib import Path

from tests.support.waiting import eventually
from treadle_engine.contracts import limits

FILES = {
    "a.txt": "one\n",
    "b.txt": "two\n",
    "lib/c.txt": "three\n",
    ".gitignore": ".env*\nbuild/\n",
    ".worktreeinclude": ".env.local\n",
}


async def place_of(world, thread):
    return next(
        each for each in (await world.call("environment.list")).items if thread in each.threads
    )


async def until(world, thread, condition):
    seen = []

    async def holds():
        seen[:] = [await place_of(world, thread)]
        return seen[0] if condition(seen[0]) else None

    return await eventually(holds, describe=lambda: seen)


async def in_state(world, thread, state):
    return await until(world, thread, lambda place: place.state == state)


async def worktree_thread(world, **settings):
    thread = await world.thread("shell", authority="full", worktree=True, **settings)
    return thread, Path((await in_state(world, thread, "ready")).path)


async def blocker_of(world, thread):
    async def blockers():
        return (await world.call("thread.preflight", thread=thread)).blockers

    [blocker] = await eventually(blockers)
    return blocker


def pass_time(world, seconds):
    world.clock.sleep_machine(seconds)
    world.engine.work.worktrees.keeper.wake()


async def retire(world, thread):
    await world.call("thread.archive", thread=thread)
    pass_time(world, limits.ARCHIVE_GRACE_SECONDS)
    return await in_state(world, thread, "retired")


def contents(folder):
    """Each file's bytes and mode, and each link's target."""
    return {
        path.relative_to(folder): (
            path.readlink() if path.is_symlink() else (path.read_bytes(), path.stat().st_mode)
        )
        for path in folder.rglob("*")
        if path.name != ".git" and (path.is_symlink() or path.is_file())
    }
