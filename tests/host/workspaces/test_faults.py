"""Snapshots when something is missing, damaged, slow or killed."""

import asyncio
import os
import shutil
import sys

import pytest

from tests.host.workspaces.pids import is_running, pid_in
from tests.support.waiting import eventually
from treadle_engine.contracts import limits
from treadle_engine.contracts.agents import AgentProfile


def reason_of(snapshot):
    assert snapshot.tree is None
    (skipped,) = snapshot.skipped
    assert skipped.path == "."
    return skipped.reason


async def test_a_missing_folder_is_told(workspaces, tmp_path):
    reason = reason_of(await workspaces.snapshot(str(tmp_path / "gone")))
    assert reason == f"The folder {tmp_path}/gone does not exist."


async def test_without_git_a_snapshot_says_so_and_inspection_works(repo, start, monkeypatch):
    repo.write({"AGENTS.md": "Be brief.\n"})
    monkeypatch.setenv("PATH", "/nowhere")
    monkeypatch.setenv("SHELL", "/bin/false")
    workspaces = start()
    assert "git is not installed" in reason_of(await workspaces.snapshot(str(repo)))
    profile = AgentProfile(name="a", title="A", protocol="acp", command=[], authorities={})
    facts = await workspaces.inspect(str(repo), profile)
    assert (facts.exists, facts.branch, len(facts.instructions)) == (True, None, 1)


async def test_a_damaged_repository_is_told(repo, workspaces):
    repo.write({".git/index": "damaged"})
    assert "index" in reason_of(await workspaces.snapshot(str(repo)))


async def test_a_store_that_cannot_be_made_is_told(repo, start, scratch):
    scratch.write({"file": ""})
    assert "Not a directory" in reason_of(await start(scratch / "file").snapshot(str(repo)))


@pytest.mark.parametrize("lost", ["index", "objects", "store"])
async def test_damage_to_our_own_directory_heals(repo, run, workspaces, store, lost):
    await workspaces.snapshot(str(repo))
    if lost == "index":
        next((store / "indexes").iterdir()).write_bytes(bytes(100))
    for folder in {"objects": list(store.path.glob("objects/??")), "store": [store.path]}.get(
        lost, []
    ):
        shutil.rmtree(folder)
    async with run(repo) as seen:
        repo.write({"src/b.txt": "edited\n"})
    assert (await seen.patch("src/b.txt")).text == "@@ -1 +1 @@\n-two\n+edited\n"


async def test_a_snapshot_ends_at_its_time_limit(repo, hooked, before_git, scratch, monkeypatch):
    await hooked.snapshot(str(repo))
    before_git("diff-files", f"echo $$ >{scratch}/pid; exec sleep 600")
    with monkeypatch.context() as patch:
        patch.setattr(limits, "SNAPSHOT_SECONDS", 2)
        assert "took over 2 seconds" in reason_of(await hooked.snapshot(str(repo)))
    assert not is_running(await pid_in(scratch / "pid"))
    before_git("never", ":")
    assert (await hooked.snapshot(str(repo))).tree


async def test_closing_ends_snapshots_and_their_git(repo, hooked, before_git, scratch):
    before_git("write-tree", f"echo $$ >{scratch}/pid; exec sleep 600")
    snapshots = asyncio.gather(hooked.snapshot(str(repo)), hooked.snapshot(str(repo)))
    git = await pid_in(scratch / "pid")
    await hooked.close()
    assert not is_running(git)
    assert all("Treadle quit" in reason_of(snapshot) for snapshot in await snapshots)


async def test_snapshots_of_one_workspace_take_turns(repo, hooked, before_git, scratch):
    (scratch / "link").symlink_to(repo.path)
    before_git("write-tree", f"mkdir {scratch}/turn || exit 1; sleep 0.05; rmdir {scratch}/turn")
    paths = [str(repo), str(scratch / "link")] * 3
    trees = {snapshot.tree for snapshot in await asyncio.gather(*map(hooked.snapshot, paths))}
    assert trees == {repo.git("rev-parse", "HEAD^{tree}")}


async def test_a_kill_leaves_nothing_in_the_way(repo, run, start, before_git, scratch, store):
    first = await start().snapshot(str(repo))
    repo.write({"a.txt": "interrupted\n"})
    # The engine's git holds its lock on the index, outlives the engine, and finishes late.
    before_git(
        "--stdin",
        f'touch "$GIT_INDEX_FILE.lock"; echo $$ >{scratch}/pid; '
        f'until [ -e {scratch}/go ]; do sleep 0.01; done; rm -f "$GIT_INDEX_FILE.lock"',
    )
    script = (
        "import asyncio, pathlib, sys\n"
        "from treadle_engine.host.login_environment import LoginEnvironment\n"
        "from treadle_engine.host.workspaces import Workspaces\n"
        "data = pathlib.Path(sys.argv[1])\n"
        "asyncio.run(Workspaces(data, LoginEnvironment(data / 'login')).snapshot(sys.argv[2]))"
    )
    env = {**os.environ, "PATH": before_git.path}
    engine = await asyncio.create_subprocess_exec(
        sys.executable, "-c", script, store.path.parent, repo.path, env=env
    )
    try:
        orphan = await pid_in(scratch / "pid")
        engine.kill()
        await engine.wait()
        (scratch / "bin/git").unlink()
        restarted = start()
        async with run(repo, restarted) as seen:
            repo.write({"a.txt": "edited\n"})
            (scratch / "go").touch()
            await eventually(lambda: not is_running(orphan))
    finally:
        (scratch / "go").touch()
    assert (await seen.patch("a.txt")).text == "@@ -1 +1 @@\n-interrupted\n+edited\n"
    assert len(await restarted.changes(str(repo), first.tree, seen.after.tree)) == 1
    store.git("fsck", "--full")
