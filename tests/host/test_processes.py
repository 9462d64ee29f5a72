"""A start after a crash ends the recorded leftovers, and nothing else."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.host.agents.driver import is_running, pid_in
from treadle_engine.host.processes.registry import ProcessRegistry
from treadle_engine.host.processes.tree import MARKER_VARIABLE, Identity, ProcessTree, identify

# Starts a tree and is killed, at the latest just after the root was recorded.
CRASHING_ENGINE = """
import asyncio, os, pathlib, signal, sys
from treadle_engine.host.processes.child import ChildProcess
from treadle_engine.host.processes.registry import ProcessRegistry

def crash(*_):
    os.kill(os.getpid(), signal.SIGKILL)

async def main(folder, script, when):
    registry = ProcessRegistry(pathlib.Path(folder, "records"))
    if when == "before its pid is recorded":
        registry.record_root = crash
    await ChildProcess(registry).start(["sh", "-c", script], folder, os.environ)
    crash()

asyncio.run(main(*sys.argv[1:]))
"""
TREE = """
setsid sh -c 'sleep 600 & echo $! > detached'
sh -c 'env -i sleep 600 & echo $! > unmarked'
trap '' TERM; echo $$ > root; sleep 600
"""


@pytest.fixture
def bystander():
    started = []

    def start(script):
        started.append(subprocess.Popen(["sh", "-c", script], start_new_session=True))
        return started[-1].pid

    yield start
    for process in started:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


async def crash_with_a_tree(folder, when="afterwards"):
    engine = subprocess.run([sys.executable, "-c", CRASHING_ENGINE, folder, TREE, when])
    assert engine.returncode == -signal.SIGKILL
    return [await pid_in(folder / name) for name in ("root", "detached", "unmarked")]


@pytest.mark.parametrize("when", ["before its pid is recorded", "afterwards"])
async def test_leftovers_are_ended(tmp_path, when):
    pids = await crash_with_a_tree(tmp_path, when)
    assert all(map(is_running, pids))

    await ProcessRegistry(tmp_path / "records").end_leftovers()
    assert not any(map(is_running, pids))
    assert not list(tmp_path.glob("records/*"))


async def test_a_copy_of_the_folder_ends_nothing_and_a_torn_record_still_counts(tmp_path):
    pids = await crash_with_a_tree(tmp_path)
    shutil.copytree(tmp_path / "records", tmp_path / "copy")
    await ProcessRegistry(tmp_path / "copy").end_leftovers()
    assert all(map(is_running, pids))

    (record,) = tmp_path.glob("records/*")
    record.write_text("")
    await ProcessRegistry(tmp_path / "records").end_leftovers()
    assert not any(map(is_running, pids))


async def test_a_reused_pid_is_left_alone(tmp_path, bystander, monkeypatch):
    pid = bystander("sleep 600")
    earlier = Identity(pid, identify(pid).created - 60)
    monkeypatch.setattr("treadle_engine.host.processes.registry.identify", lambda _: earlier)
    registry = ProcessRegistry(tmp_path)
    registry.record_root(registry.new_tree(), pid)

    await registry.end_leftovers()
    assert is_running(pid)


async def test_a_server_that_ran_a_job_for_an_agent_is_left_alone(tmp_path, bystander):
    registry = ProcessRegistry(tmp_path / "records")
    job = f"{MARKER_VARIABLE}={registry.new_tree().marker} sh -c 'echo $$ > job; sleep 600'"
    server = bystander(f"cd {tmp_path}; {job}; echo $$ > survived; sleep 600")
    pid = await pid_in(tmp_path / "job")

    await registry.end_leftovers()
    assert not is_running(pid)
    assert await pid_in(tmp_path / "survived") == server


def test_a_record_that_meets_a_full_disk_names_its_folder(tmp_path, monkeypatch):
    registry = ProcessRegistry(tmp_path)
    monkeypatch.setattr(registry, "_path", lambda tree: Path("/dev/full"))
    with pytest.raises(OSError, match="No space left") as caught:
        registry.new_tree()
    assert caught.value.filename == str(tmp_path)


async def marked_process(folder, bystander):
    job = f"{MARKER_VARIABLE}={folder.name} sh -c 'echo $$ > job; sleep 600'"
    bystander(f"cd {folder}; {job}; sleep 600")
    return await pid_in(folder / "job")


def at_first(monkeypatch, owner, name, first):
    """Gives `first` of the real answer, once for each set of arguments."""
    real, asked = getattr(owner, name), set()

    def answer(*arguments):
        is_first = arguments not in asked
        asked.add(arguments)
        return first(real(*arguments)) if is_first else real(*arguments)

    monkeypatch.setattr(owner, name, answer)


async def test_a_process_forked_after_the_listing_is_ended(tmp_path, bystander, monkeypatch):
    before = set(psutil.pids())
    pid = await marked_process(tmp_path, bystander)
    at_first(monkeypatch, psutil, "pids", before.intersection)

    ProcessTree(tmp_path.name).end()
    assert not is_running(pid)


async def test_a_process_in_the_middle_of_an_exec_is_ended(tmp_path, bystander, monkeypatch):
    pid = await marked_process(tmp_path, bystander)
    at_first(monkeypatch, psutil.Process, "environ", lambda _: {})

    ProcessTree(tmp_path.name).end()
    assert not is_running(pid)
