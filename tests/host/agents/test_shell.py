import json
import shlex
import sys

import pytest

from tests.host.agents.driver import SHELL, driving, is_running, pid_in
from treadle_engine.contracts import limits


@pytest.mark.parametrize(
    ("command", "answer"),
    [
        ("echo hi", "hi\n"),
        ('basename "$PWD"; echo oops >&2', "Ré po 项目\noops\n"),
        ("cat; echo no input", "no input\n"),
        (r"printf 'a\377b\000'", "a\ufffdb\0"),
        (r"printf '\303'; sleep 0.1; printf '\251'", "é"),
        ("echo long #".ljust(limits.MESSAGE_BYTES, "x"), "long\n"),
    ],
    ids=["plain", "workspace", "stdin", "binary", "split character", "longest"],
)
async def test_the_output_is_the_answer(driver, command, answer):
    shell = await driver.open(SHELL, "full")
    ended = await shell.turn(command)

    assert (ended.outcome, shell.events.text()) == ("succeeded", answer)
    assert shell.events.text("output") == ""
    (tool,) = shell.events.tools()
    assert (tool["command"], tool["status"], tool["exit_code"]) == (command, "completed", 0)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("exit 3", "The command exited with status 3."),
        ("kill -9 $$", "The command exited with status 137."),
        ("echo \0", "The command could not be started: embedded null byte."),
    ],
)
async def test_a_failed_command_fails_the_turn(driver, command, message):
    shell = await driver.open(SHELL, "full")
    ended = await shell.turn(command)

    assert (ended.outcome, ended.error.message) == ("failed", message)
    assert (await shell.turn("true")).outcome == "succeeded"


@pytest.mark.parametrize("authority", ["ask", "edit"])
async def test_it_asks_first_also_after_a_resume(driver, workspace, authority):
    first = await driver.open(SHELL, "full")
    shell = await driver.open(SHELL, authority, resume=first.session.id)

    assert (await shell.turn("touch denied", allow=False)).outcome == "cancelled"
    assert [tool["status"] for tool in shell.events.tools()] == ["declined"]
    assert (await shell.turn("touch allowed", allow=True)).outcome == "succeeded"
    assert [path.name for path in workspace.iterdir()] == ["allowed"]


async def test_a_background_job_outlives_its_turn_and_a_later_stop(driver, workspace):
    shell = await driver.open(SHELL, "full")
    ended = await shell.turn("(while :; do echo tick; sleep 0.01; done) & echo $! > server")
    assert ended.outcome == "succeeded"

    await shell.send("trap '' TERM; echo $$ > job; echo started; sleep 600")
    await shell.says("started")
    assert (await shell.stop()).outcome == "cancelled"
    assert shell.events.text() == "started\n"
    assert not is_running(await pid_in(workspace / "job"))
    server = await pid_in(workspace / "server")
    assert is_running(server)

    await shell.close()
    assert not is_running(server)


async def test_a_project_cannot_shadow_its_imports(driver, workspace):
    (workspace / "json.py").write_text("raise SystemExit('shadowed')")
    launch = SHELL.model_copy(update={"env": {"PYTHONPATH": str(workspace)}})

    assert (await (await driver.open(launch, "full")).turn("true")).outcome == "succeeded"


async def test_commands_get_the_users_environment_and_not_treadles(
    home, tmp_path, workspace, monkeypatch
):
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    with (home / ".profile").open("a") as profile:
        profile.write("export PYTHONSTARTUP=mine\n")
    dump = [sys.executable, "-c", "import json, os; print(json.dumps(dict(os.environ)))"]
    async with driving(tmp_path / "state", workspace) as driver:
        shell = await driver.open(SHELL, "full")
        await shell.turn(shlex.join(dump))

    env = json.loads(shell.events.text())
    assert [name for name in env if name.startswith(("PYTHON", "VIRTUAL"))] == ["PYTHONSTARTUP"]
    assert sys.prefix not in env["PATH"]


async def test_it_is_always_there_and_last(driver):
    catalogue = await driver.host.catalogue()
    probe = await driver.host.probe(SHELL)

    names = [profile.name for profile in catalogue]
    assert names == ["codex", "claude", "gemini", "opencode", "qwen", "vibe", "shell"]
    assert await driver.host.find_program(SHELL)
    assert (probe.profile, probe.models) == (catalogue[-1], [])
    assert "read-only" not in probe.profile.authorities
