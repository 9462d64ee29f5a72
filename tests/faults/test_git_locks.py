"""A git of Treadle's that is cut off leaves no lock for long. The user's locks are left alone."""

import asyncio
import os
import shutil
import subprocess
import time

import psutil
import pytest

from tests.landing.project import program
from tests.support.crashing import crash
from tests.support.repositories import git, make_repository, write
from tests.support.waiting import eventually
from tests.support.world import refusal
from tests.worktrees.driver import in_state, place_of, worktree_thread
from treadle_engine.contracts import limits
from treadle_engine.host.processes import git_locks

# The real git, but for one command. That one takes a lock, and then does what the test says.
STAND_IN = """
if [ -e {trap} ]; then
    . {trap}
    case "$*" in *"$command"*) rm {trap}; lock=$({git} rev-parse --git-path "$lock"); spring;; esac
fi
exec {git} "$@"
"""


@pytest.fixture(autouse=True)
def trap(tmp_path, monkeypatch):
    file = tmp_path / "trap"
    program(tmp_path / "bin/git", STAND_IN.format(trap=file, git=shutil.which("git")))
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(git_locks, "_BRIEF_SECONDS", 0)

    def set_trap(command, lock, then):
        taking = 'mkdir -p "${lock%/*}"; : > "$lock"'
        file.write_text(f"command='{command}'; lock='{lock}'; spring() {{ {taking}; {then}; }}")

    return set_trap


@pytest.fixture
async def worktree(world):
    make_repository(world.workspace)
    thread, folder = await worktree_thread(world, title="Work")
    write(folder, {"staged": "work\n"})
    git(folder, "add", "staged")
    return thread, (await place_of(world, thread)).id, folder


def locks_in(world):
    return sorted(path.name for path in (world.workspace / ".git").rglob("*.lock"))


async def remove_and_restore(caller, thread, environment):
    await caller.call("thread.archive", thread=thread)
    await caller.call("environment.remove", environment=environment)
    await caller.call("thread.unarchive", thread=thread)


async def until_killed(victim, *worktree):
    await remove_and_restore(victim, *worktree)
    await asyncio.sleep(30)


async def crash_in_git(world, thread, environment):
    await world.stop()
    assert await crash(world, "never", until_killed, thread, environment) == []


async def test_the_next_start_clears_what_a_killed_git_left(world, worktree, trap):
    thread, environment, folder = worktree
    saved = f"refs/treadle/saved/{folder.name}"
    both_die, outlives = "kill -9 $PPID $$", "kill -9 $PPID; exec sleep 600"
    for command, lock, then in [
        ("write-tree", "index.lock", both_die),
        (f"update-ref {saved}", f"{saved}.lock", outlives),
        ("--no-deref HEAD", "HEAD.lock", both_die),
        ("update-ref refs/heads/", "refs/heads/treadle/work.lock", both_die),
        ("update-ref -d", "packed-refs.lock", both_die),
        ("worktree add", f"worktrees/{folder.name}/commondir", both_die),
    ]:
        trap(command, lock, then)
        await crash_in_git(world, thread, environment)
        assert len(locks_in(world)) == lock.endswith(".lock"), command
        await world.start()
        await world.call("thread.unarchive", thread=thread)
        await in_state(world, thread, "ready")
        await eventually(lambda: not git(folder, "for-each-ref", saved) or "-d" in command)  # noqa: B023
        await world.restart()
        assert locks_in(world) == [], command
        assert git(folder, "status", "--short", "--branch") == "## treadle/work\nA  staged"
    assert [each.name for each in world.workspace.glob(".git/worktrees/*")] == [folder.name]


async def test_a_git_that_is_killed_or_cut_off_by_a_quit_leaves_no_lock(world, worktree, trap):
    thread, environment, _ = worktree
    trap("write-tree", "index.lock", "kill -9 $$")
    await remove_and_restore(world, thread, environment)
    assert locks_in(world) == []

    # The user's own `git branch -d` would fail on this one.
    trap("update-ref -d", "packed-refs.lock", "trap '' TERM; exec sleep 600")
    await eventually(lambda: locks_in(world) == ["packed-refs.lock"])
    await world.stop()
    assert locks_in(world) == []


async def test_a_lock_that_may_be_the_users_stays_and_the_error_names_it(world, worktree, trap):
    thread, environment, folder = worktree
    lock = world.workspace / ".git/worktrees" / folder.name / "index.lock"

    # It was there first.
    lock.touch()
    trap("write-tree", "description", "kill -9 $PPID $$")
    await crash_in_git(world, thread, environment)
    await world.start()
    refused = await refusal(world.call("environment.remove", environment=environment))
    assert refused.message.endswith(f"git failed: fatal: Unable to create '{lock}': File exists.")
    assert git(folder, "status", "--short") == "A  staged"
    lock.unlink()

    # It came long after the crash.
    trap("write-tree", "description", "kill -9 $PPID $$")
    await crash_in_git(world, thread, environment)
    lock.touch()
    os.utime(lock, (0, time.time() + limits.GIT_SECONDS))
    await world.start()
    lock.unlink()

    # The user's commit waits for its message, and has closed the lock that it holds.
    trap("write-tree", "description", "kill -9 $PPID $$")
    await crash_in_git(world, thread, environment)
    editor = {"GIT_EDITOR": 'read line; echo "$line" >'}
    command = ["git", "commit", "--all", "--quiet"]
    with subprocess.Popen(
        command, cwd=folder, env=os.environ | editor, stdin=subprocess.PIPE
    ) as users:
        await eventually(lambda: lock.exists() and psutil.Process(users.pid).children())
        await world.start()
        assert lock.exists()
        users.communicate(b"Mine\n")
    assert (users.returncode, git(folder, "log", "-1", "--format=%s")) == (0, "Mine")
