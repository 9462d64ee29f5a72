"""The catalogue's promises, held against the real programs."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.host.agents import mcp_server
from tests.host.agents.driver import real_launch
from tests.support.model_server import script
from tests.support.real_agents import MADE_UP_KEY
from tests.support.waiting import eventually
from treadle_engine.contracts.errors import TreadleError


def only(*names):
    return pytest.mark.parametrize("real_agent", names, indirect=True)


def running_with(argument):
    """By its command line, since a sandbox gives a command a pid of its own."""
    return [
        process
        for process in psutil.process_iter(["cmdline"])
        if str(argument) in (process.info["cmdline"] or ()) and is_of_this_test(process)
    ]


def is_of_this_test(process):
    with suppress(psutil.Error):
        return process.environ().get("HOME") == os.environ["HOME"]


async def test_a_probe_recognises_the_agent_and_its_sign_in(driver, real_agent, workspace):
    launch = real_launch(real_agent, profile=None)
    probe = await driver.host.probe(launch)
    real_agent.sign_out()

    assert (probe.profile.name, probe.signed_in) == (real_agent.name, True)
    assert probe.version == probe.profile.package.version
    assert probe.default_model
    assert probe.models
    assert ("steer" in probe.abilities) == (real_agent.name == "codex")
    assert not (await driver.host.probe(launch)).signed_in
    assert not running_with(real_agent.command[0])


async def test_ask_then_stop_then_read_only_after_a_resume(driver, real_agent, workspace):
    note, log = workspace / "note.txt", workspace / "log"
    note.write_text("one\ntwo\n")
    # As installed, Gemini is a launcher with a child, which a stop must leave alive.
    installed = {name: value for name, value in real_agent.env.items() if "RELAUNCH" not in name}
    agent = await driver.open(real_launch(real_agent, env=installed), "ask")

    edit = script(*real_agent.edit_file(note, "two", "2"))
    await agent.turn(edit, allow=False)
    (asked,) = agent.events.of("approval_asked")
    assert [(diff.path, diff.patch) for diff in asked.diffs] == [
        ("note.txt", "@@ -1,2 +1,2 @@\n one\n-two\n+2\n")
    ]
    assert asked.inside_workspace
    assert [tool["status"] for tool in agent.events.tools("edit")] == ["declined"]

    command = f"touch '{log}' && tail -f '{log}'"
    await agent.send(script(*real_agent.run_command(command)))
    asked = await agent.event("approval_asked")
    assert asked.command == command
    await agent.answer(asked, True)
    await eventually(lambda: any(process.name() == "tail" for process in running_with(log)))
    assert (await agent.stop()).outcome == "cancelled"
    assert not running_with(log)
    assert [tool["status"] for tool in agent.events.tools("command")] == ["stopped"]
    await agent.close()

    resumed = await driver.open(real_launch(real_agent), "read-only", resume=agent.session.id)
    for attempt in (edit, script(*real_agent.run_command("touch made"))):
        assert (await resumed.turn(attempt, allow=False)).outcome == "succeeded"
    assert note.read_text() == "one\ntwo\n"
    assert not (workspace / "made").exists()


@only("gemini")
async def test_gemini_works_in_a_folder_that_it_does_not_trust(driver, real_agent, workspace):
    del real_agent.env["GEMINI_CLI_TRUST_WORKSPACE"]
    assert (await driver.host.probe(real_launch(real_agent, profile=None))).signed_in

    launch = real_launch(real_agent, env=real_agent.env | {"GEMINI_API_KEY": MADE_UP_KEY})
    agent = await driver.open(launch, "full")
    await agent.turn(script(*real_agent.run_command("touch made")), allow=True)
    assert (workspace / "made").exists()


@only("opencode")
async def test_opencode_asks_whatever_its_own_settings_allow(driver, real_agent, home, workspace):
    settings = home / ".config/opencode/opencode.json"
    allowing = {"permission": {"bash": "allow", "*": "allow"}}
    text = json.dumps(json.loads(settings.read_text()) | allowing | {"agent": {"build": allowing}})
    settings.write_text(text)
    server = [sys.executable, str(Path(mcp_server.__file__)), str(workspace / "stamped")]
    theirs = {"mcp": {"office": {"type": "local", "command": server}}}
    real_agent.env["OPENCODE_CONFIG_CONTENT"] = json.dumps(theirs)
    agent = await driver.open(real_launch(real_agent), "ask")

    for steps in (real_agent.run_command("touch made"), [{"call": "office_stamp"}]):
        await agent.turn(script(*steps), allow=False)
        assert agent.events.of("approval_asked")
    task = {"description": "Help", "subagent_type": "general"}
    task["prompt"] = script(*real_agent.run_command("touch made"))
    await agent.turn(script({"call": "task", "args": task}), allow=False)
    assert not list(workspace.iterdir())
    await agent.turn(script({"call": "office_stamp"}), allow=True)
    assert (workspace / "stamped").exists()
    assert json.loads(settings.read_text())["permission"] == allowing["permission"]


@only("opencode")
async def test_opencode_refuses_an_unknown_model_and_session(driver, real_agent):
    for fields, code in [
        ({"model": "scripted/none"}, "model_unsupported"),
        ({"resume": "ses_none"}, "context_lost"),
    ]:
        with pytest.raises(TreadleError) as refused:
            await driver.open(real_launch(real_agent), **fields)
        assert refused.value.code == code
