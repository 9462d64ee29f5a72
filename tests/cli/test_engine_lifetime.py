"""Starting, finding and stopping the engine."""

import json
import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from tests.cli.driver import PROGRAM, SHELL, Treadle
from treadle_engine.client.data_folder import owns_folder


@pytest.fixture(autouse=True)
def only_the_real_program(monkeypatch):
    monkeypatch.setattr(Treadle, "may_fork", False)


def test_status_and_shutdown_start_nothing(fresh):
    assert fresh.json("status")["running"] is False
    assert fresh.json("shutdown")["stopped"] is False
    assert not fresh.data.exists()


def test_racing_commands_share_one_detached_engine(fresh, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        calls = [pool.submit(fresh.json, "call", "engine.status", cwd=tmp_path) for _ in range(4)]
    (pid,) = {call.result()["pid"] for call in calls}

    assert os.getsid(pid) == pid
    assert Path(psutil.Process(pid).cwd()) != tmp_path
    assert fresh.json("status")["pid"] == pid
    assert fresh.data.stat().st_mode & 0o077 == 0

    assert fresh.json("shutdown")["stopped"] is True
    assert not owns_folder(pid, fresh.data)
    assert fresh.json("status")["running"] is False


def test_a_killed_engine_fails_its_follower_and_the_next_command_starts_another(
    fresh, tmp_path, gate
):
    thread = fresh.new_thread(tmp_path)
    pid = fresh.json("status")["pid"]
    with fresh.piped("send", thread, gate.command, "--wait") as send:
        send.expect("at the gate")
        os.kill(pid, signal.SIGKILL)
        assert send.finish() == 1
        assert "The engine has stopped" in send.output

    assert fresh.json("status")["running"] is False
    (run,) = fresh.runs(thread)
    assert run["status"] == "interrupted"
    assert f"treadle run continue {run['id'][:8]}" in send.output


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_serve_runs_until_a_signal_and_refuses_a_second_engine(fresh, ending):
    with fresh.piped("serve", "--json") as serve:
        serve.expect("\n")
        assert json.loads(serve.output)["url"] == fresh.json("status")["url"]
        assert fresh.error("serve", code=4)["code"] == "engine_running"
        serve.process.send_signal(ending)
        assert serve.finish() == 0
    assert not (fresh.data / "endpoint.json").exists()


def test_a_damaged_store_is_reported_and_a_backup_restores_it(fresh, tmp_path):
    thread = fresh.json("do", "true", "--in", tmp_path, *SHELL)["thread"]
    assert fresh.json("backup", "saved", cwd=tmp_path)["path"] == str(tmp_path / "saved")
    assert fresh.error("restore", tmp_path / "saved", code=4)["code"] == "engine_running"
    fresh.run("shutdown")

    files = [path for path in fresh.data.iterdir() if path.is_file()]
    (store,) = [path for path in files if path.read_bytes().startswith(b"SQLite format")]
    store.write_bytes(b"no database" * 1000)
    error = fresh.error("thread", "list", code=1)
    assert error["code"] == "store_damaged"
    assert "restore" in error["message"]

    fresh.run("restore", "saved", cwd=tmp_path)
    assert [item["id"] for item in fresh.json("thread", "list")["items"]] == [thread]


def test_a_data_folder_that_cannot_be_made_is_named(fresh, tmp_path):
    (tmp_path / "file").touch()
    env = fresh.env | {"TREADLE_HOME": str(tmp_path / "file/data")}
    assert "TREADLE_HOME" in fresh.error("thread", "list", env=env, code=1)["message"]


def test_a_command_loads_nothing_heavy_and_ignores_proxies(treadle):
    treadle.run("thread", "list")
    env = treadle.env | {"PYTHONPROFILEIMPORTTIME": "1", "http_proxy": "not a proxy"}
    imports = treadle.run("thread", "list", env=env).stderr.splitlines()
    modules = {line.rpartition("|")[2].strip() for line in imports}
    assert "typer" in modules
    heavy = {
        "pydantic",
        "pydantic_core",
        "sqlalchemy",
        "aiohttp",
        "asyncio",
        "rich",
        "psutil",
        "PySide6",
    }
    assert modules & heavy == set()


def test_a_closed_stdout_ends_a_command_quietly(treadle):
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(
        [PROGRAM, "capabilities"], env=treadle.env, stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (result.returncode, result.stderr) == (1, b"")
