"""Retiring, restoring and removing worktrees, also across a crash."""

import asyncio
import os
import shutil
from pathlib import Path

import pytest

from tests.support.crashing import crash
from tests.support.repositories import commit, git, make_repository, write
from tests.support.waiting import eventually
from tests.support.world import refusal
from tests.worktrees.driver import (
    contents,
    in_state,
    pass_time,
    place_of,
    retire,
    until,
    worktree_thread,
)
from treadle_engine.contracts import limits
from treadle_engine.host.worktrees.saves import Save


def leave_work(folder):
    """Of every kind that a save holds. Returns what must come back."""
    commit(folder, {"done.txt": "committed\n", "quiet.txt": "one\n"})
    write(folder, {"a.txt": "staged\n"})
    git(folder, "add", "a.txt")
    git(folder, "update-index", "--assume-unchanged", "quiet.txt")
    (folder / "b.txt").unlink()
    shutil.rmtree(folder / "lib")
    (folder / "lib").symlink_to("b.txt")
    odd_name = os.fsdecode(b"-new\nline \xe9")
    write(folder, {"a.txt": "later\r\n", "b.txt/c.txt": b"\0\xff", odd_name: "x", "quiet.txt": "2"})
    (folder / "a.txt").chmod(0o775)
    return work_in(folder)


def work_in(folder):
    return contents(folder), git(folder, "rev-parse", "HEAD"), git(folder, "ls-files", "--stage")


async def test_work_outlives_its_folder_and_its_branch(world, project):
    thread, folder = await worktree_thread(world, title="Work")
    git(project, "config", "gpg.program", "false")
    work = leave_work(folder)
    git(project, "config", "commit.gpgsign", "true")
    write(folder, {"build/out": "ignored"})
    losses = await world.call("thread.losses", thread=thread)
    assert (losses.ignored, losses.unsaveable, losses.unlanded_commits) == (["build/"], [], 1)
    place = await place_of(world, thread)
    assert (
        await refusal(world.call("environment.remove", environment=place.id))
    ).code == "conflict"

    assert (await retire(world, thread)).remove_at
    assert (git(folder, "branch", "--show-current"), folder.exists()) == ("", True)
    git(project, "switch", "-q", "treadle/work")
    await world.call("thread.unarchive", thread=thread)
    assert (await in_state(world, thread, "ready")).branch == "treadle/work-2"
    assert (folder / "build/out").exists()

    await retire(world, thread)
    shutil.rmtree(folder / "build")
    write(folder, {"afterthought": "written while it was retired"})
    work = (contents(folder), *work[1:])
    pass_time(world, limits.RETIRED_SECONDS)
    await until(world, thread, lambda place: place.removed)
    assert not folder.exists()
    assert str(folder) not in git(project, "worktree", "list")
    git(project, "switch", "-q", "main")
    git(project, "branch", "-D", "treadle/work", "treadle/work-2")
    git(project, "reflog", "expire", "--expire=now", "--all")
    git(project, "gc", "-q", "--prune=now")
    losses = await world.call("thread.losses", thread=thread, delete=True)
    assert "afterthought" in losses.uncommitted
    assert "on no branch" in " ".join(losses.sentences)

    await world.call("thread.unarchive", thread=thread)
    await in_state(world, thread, "ready")
    assert work_in(folder) == work
    assert git(folder, "branch", "--show-current") == "treadle/work-2"

    await world.call("thread.delete", thread=thread)
    await eventually(lambda: _is_unlisted(world))
    assert not folder.exists()
    refs = git(project, "for-each-ref", "--format=%(refname:short)").split()
    assert refs == ["main", "treadle/work-2"]


async def _is_unlisted(world):
    return not (await world.call("environment.list", managed=True)).items


async def test_a_worktree_with_nothing_to_save_comes_back(world, project):
    thread, folder = await worktree_thread(world)
    place = await retire(world, thread)
    await world.call("environment.remove", environment=place.id)
    await world.call("thread.unarchive", thread=thread)
    await in_state(world, thread, "ready")
    assert git(folder, "status", "--porcelain") == ""


async def test_work_that_no_save_holds_keeps_the_folder(world, project, monkeypatch):
    library = make_repository(world.folder / "library")
    allow = ("-c", "protocol.file.allow=always")
    git(project, *allow, "submodule", "add", "-q", str(library), "module")
    commit(project, {})
    thread, folder = await worktree_thread(world)
    git(folder, *allow, "submodule", "update", "-q", "--init")
    assert (await world.call("thread.losses", thread=thread)).unsaveable == []
    monkeypatch.setattr(limits, "SNAPSHOT_FILE_BYTES", 1000)
    make_repository(folder / "nested")
    write(folder, {"vendor/.gitignore": "src/\n"})
    make_repository(folder / "vendor/src/deep")
    git(folder, "update-ref", "MERGE_HEAD", "HEAD")
    write(folder, {"module/new": "x", ".env.local": "KEY=changed\n", "big": "x" * 1001})

    place = await retire(world, thread)
    action = await world.action(thread)
    assert (action.kind, place.remove_at) == ("kept_worktree", None)
    unsaveable = " ".join((await world.call("thread.losses", thread=thread)).unsaveable)
    named = ("module", "src/deep/", "nested/", ".env.local", "big", "merge")
    assert all(name in unsaveable for name in named) and "nested/" in action.detail
    assert "big" in (await refusal(world.call("environment.remove", environment=place.id))).message
    assert (folder / "module/new").exists()
    await world.resolve(thread, "remove")
    await until(world, thread, lambda place: place.removed)
    assert not folder.exists()

    own = (await world.call("environment.list")).items[0]
    assert (await refusal(world.call("environment.remove", environment=own.id))).code == "denied"


async def test_it_stays_while_a_thread_or_its_terminal_uses_it(world, project):
    thread, folder = await worktree_thread(world)
    sharer = await world.thread("shell", share=thread)
    await world.call("terminal.open", thread=sharer)
    later, _ = await worktree_thread(world)
    await world.call("thread.archive", thread=thread)
    await retire(world, later)
    place = await place_of(world, thread)
    assert place.state == "ready"

    await world.call("thread.archive", thread=sharer)
    assert (
        "terminal"
        in (await refusal(world.call("environment.remove", environment=place.id))).message
    )
    pass_time(world, limits.ARCHIVE_GRACE_SECONDS)
    # Any commit wakes the sweep that closes the terminal.
    await world.thread("shell")
    await in_state(world, thread, "retired")
    assert git(folder, "branch", "--show-current") == ""


async def _make(victim, project):
    victim.arm(victim.host.worktrees, "create", "copy_included", "attach")
    await victim.call("thread.new", project=project, agent="shell", title="Work", worktree=True)
    await asyncio.sleep(30)


async def _remove_and_restore(victim, thread, environment):
    await victim.call("thread.archive", thread=thread)
    victim.arm(victim.host.worktrees, "save", "remove", "create", "restore", "attach", "forget")
    victim.arm(Save, "write")
    await victim.call("environment.remove", environment=environment)
    await victim.call("thread.unarchive", thread=thread)
    await asyncio.sleep(30)


@pytest.mark.parametrize(
    ("making", "retiring"),
    [
        ("after commit", ["after write", "before remove", "after restore"]),
        ("after attach", ["after save", "after create", "before forget"]),
    ],
)
async def test_the_next_start_finishes_what_a_crash_cut_off(world, project, making, retiring):
    added = await world.call("project.add", path=str(project))
    await world.stop()
    assert (await crash(world, making, _make, added.id))[-1] == making
    await world.start()
    [thread] = [each.id for each in (await world.call("thread.list")).items]
    place = await in_state(world, thread, "ready")
    folder = Path(place.path)
    assert (folder / ".env.local").exists()
    work = leave_work(folder)

    for step in retiring:
        await world.stop()
        assert (await crash(world, step, _remove_and_restore, thread, place.id))[-1] == step
        await world.start()
        if (await world.call("thread.show", thread=thread)).archived:
            pass_time(world, limits.ARCHIVE_GRACE_SECONDS)
            await in_state(world, thread, "retired")
            await world.call("thread.unarchive", thread=thread)
        await in_state(world, thread, "ready")
        assert work_in(folder) == work, step
        assert git(folder, "branch", "--show-current") == "treadle/work", step
