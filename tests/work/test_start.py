import asyncio
import os
import shlex
import subprocess
import sys

import pytest

from tests.support import fake_agent
from tests.support.waiting import eventually
from tests.support.world import refusal
from treadle_engine.contracts import limits, operations
from treadle_engine.contracts.base import Request
from treadle_engine.embedded import start_engine


@pytest.fixture
def version_manager(home):
    """An agent, and the runtime that its first line names, which only the profile puts on PATH."""
    folder = home / ".versions/bin"
    folder.mkdir(parents=True)
    (folder / "runtime").write_text(f"#!/bin/sh\nexec {shlex.join(fake_agent.COMMAND)}\n")
    (folder / "managed-agent").write_text("#!/usr/bin/env runtime\n")
    for program in folder.iterdir():
        program.chmod(0o755)
    with (home / ".profile").open("a") as profile:
        profile.write(f'while [ -e {home}/slow ]; do sleep 0.05; done\nPATH="{folder}:$PATH"\n')


async def test_a_desktop_launch_finds_an_agent_from_a_version_manager(
    version_manager, idle_world, home, monkeypatch
):
    world = idle_world
    monkeypatch.delenv("TERM", raising=False)
    await world.start()
    await world.add_fake(command=["managed-agent"])
    thread = await world.thread()
    assert (await world.do(thread, "hello")).status == "succeeded"

    (home / "slow").touch()
    monkeypatch.setattr(limits, "LOGIN_SHELL_SECONDS", 3600)
    await world.restart()
    assert await world.blockers(thread) == []
    run = await world.send(thread, "while the profile runs")
    (home / "slow").unlink()
    assert (await world.ended(run)).status == "succeeded"


@pytest.mark.parametrize("with_git", [False, True])
async def test_a_folder_with_an_unusual_name_works_with_or_without_git(world, with_git, caplog):
    world.workspace = world.folder / "Ré po 项目"
    world.workspace.mkdir()
    if with_git:
        subprocess.run(["git", "init", "-q", world.workspace], check=True)
    thread = await world.thread("shell", authority="full")
    run = await world.do(thread, "echo 一 > 'é 项.txt'")
    assert [(change.path, change.meanwhile) for change in run.changes] == [("é 项.txt", False)]
    assert (await world.call("project.show", project="Ré po 项目")).path == str(world.workspace)
    assert run.skipped == [] and caplog.messages == []
    cursor = (await world.call("feed.read")).cursor
    world.pass_awake(60)
    assert (await world.call("feed.read", cursor=cursor)).items == []


async def test_the_same_folder_again_is_the_same_project(world):
    (world.folder / "link").symlink_to(world.workspace)
    spellings = [world.workspace, f"{world.workspace}/", world.folder / "link"]
    added = [await world.call("project.add", path=str(path)) for path in spellings]
    assert (await world.call("project.list")).items == added[:1] == added[2:]


async def test_one_engine_owns_a_data_folder_which_is_private(world):
    assert (await refusal(start_engine(world.home))).code == "engine_running"
    modes = [path.stat().st_mode & 0o077 for path in (world.home, *world.home.glob("treadle.db*"))]
    assert set(modes) == {0}


async def test_an_engine_on_its_own_thread_answers_until_it_is_closed(home):
    connection = await start_engine(home / "treadle")
    assert (await connection.call(operations.ENGINE_STATUS, Request())).pid == os.getpid()
    waiting = asyncio.ensure_future(anext(connection.feed(0)))
    await connection.close()
    assert (await refusal(waiting)).code == "engine_unavailable"
    late = await refusal(connection.call(operations.ENGINE_STATUS, Request()))
    assert late.code == "engine_unavailable"


async def test_an_idle_engine_leaves_only_with_no_client_and_no_run_at_work(world, monkeypatch):
    monkeypatch.setattr(limits, "ENGINE_IDLE_SECONDS", 0.2)
    leaving = world.engine.work.shutdown_requested
    run, gate = await world.busy(await world.thread())
    watcher = asyncio.ensure_future(world.engine.stop_when_idle())
    await asyncio.wait([watcher], timeout=0.5)
    assert not leaving.is_set()

    client = asyncio.ensure_future(world.call("feed.read", cursor=2**62, timeout=60))
    gate.touch()
    await world.ended(run)
    await asyncio.wait([watcher], timeout=0.5)
    assert not client.done() and not leaving.is_set()

    client.cancel()
    await eventually(leaving.is_set)


async def test_every_operation_has_a_handler(world):
    for operation in operations.OPERATIONS.values():
        world.engine.handler_of(operation)
    assert set(world.engine.handlers) == set(operations.OPERATIONS.values())


def test_starting_the_engine_imports_no_heavy_library():
    program = "import sys, treadle_engine.embedded; print({'acp', 'aiohttp'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
