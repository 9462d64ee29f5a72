"""What is particular to Codex, with the real program."""

import json
import shlex
import sys
import uuid

import pytest

from tests.host.agents import mcp_server
from tests.host.agents.driver import real_launch
from tests.support.model_server import ModelServer, script
from tests.support.real_agents import Codex
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.host import Prompt


@pytest.fixture
def codex(home, model_server):
    return Codex(home, model_server.url)


@pytest.fixture
def launch(codex):
    return real_launch(codex)


def configure(home, before="", after=""):
    path = home / ".codex/config.toml"
    path.write_text(f"{before}\n{path.read_text()}\n{after}")


async def test_plans_usage_and_quota_with_no_noise(driver, launch, home):
    configure(home, before="tools.update_plan.enabled = true")
    plan = [{"step": "Read", "status": "completed"}, {"step": "Fix", "status": "in_progress"}]
    headers = {"x-codex-primary-used-percent": "93", "x-codex-primary-reset-at": "2000000000"}
    agent = await driver.open(launch)
    await agent.turn(
        script(
            {"call": "update_plan", "args": {"plan": plan}},
            {"think": "Thinking", "text": "All is well", "headers": headers},
        )
    )

    steps = agent.events.of("plan_updated")[0].steps
    assert [{"step": step.text, "status": step.status} for step in steps] == plan
    assert (agent.events.text("reasoning"), agent.events.text()) == ("Thinking", "All is well")
    tokens, quota = (event.usage for event in agent.events.of("usage_updated")[-2:])
    assert (tokens.input_tokens, tokens.context_used) == (200, 110)
    assert (quota.quota_used_percent, quota.quota_resets_at.timestamp()) == (93, 2_000_000_000)
    assert not agent.events.of("unknown_event") + agent.events.of("note_added")


async def test_plan_mode_asks_questions_with_the_chosen_effort(driver, launch, model_server):
    options = [{"label": label, "description": "A colour"} for label in ("Red", "Blue")]
    question = {"id": "colour", "header": "Colour", "question": "Which?", "options": options}
    agent = await driver.open(launch, options={"mode": "plan", "effort": "high"})
    await agent.send(script({"call": "request_user_input", "args": {"questions": [question]}}))
    asked = await agent.event("question_asked")
    await agent.answer(asked, True, colour="Blue")
    await agent.finish()

    assert [choice.id for choice in asked.questions[0].choices] == ["Red", "Blue"]
    body = model_server.requests[-1]["body"]
    assert json.loads(body["input"][-1]["output"]) == {"answers": {"colour": {"answers": ["Blue"]}}}
    assert body["reasoning"]["effort"] == "high"


async def test_a_steer_is_proved_and_found_in_history(driver, launch, model_server, workspace):
    agent = await driver.open(launch)
    message = await agent.send(script({"text": "Going right", "gate": "turning"}))
    await agent.says("Going")
    await driver.host.steer(agent.carrier, Prompt(message="steer", text="go left"))
    model_server.open_gate("turning")
    await agent.finish()

    assert [event.message for event in agent.events.of("message_arrived")] == [message, "steer"]
    found = [
        await driver.host.find_message(launch, session, sought)
        for session, sought in [
            (agent.session.id, message),
            (agent.session.id, "never sent"),
            (str(uuid.uuid4()), message),
        ]
    ]
    assert found == [True, False, False]


async def test_a_thread_that_is_open_elsewhere_or_gone_says_so(driver, launch):
    owner = await driver.open(launch)
    await owner.turn("hello")

    for thread, code in [(owner.session.id, "open_elsewhere"), (str(uuid.uuid4()), "context_lost")]:
        with pytest.raises(TreadleError) as refused:
            await driver.open(launch, resume=thread)
        assert refused.value.code == code


async def test_a_thread_resumes_with_an_unknown_value_in_its_history(
    driver, launch, home, model_server
):
    first = await driver.open(launch, options={"effort": "high"})
    await first.turn("remember the walrus")
    await first.turn("and the carpenter")
    await first.close()
    (history,) = home.glob(".codex/sessions/**/*.jsonl")
    text = history.read_text()
    assert '"high"' in text
    history.write_text(text.replace('"high"', '"huge"', 1))

    second = await driver.open(launch, resume=first.session.id)
    assert (await second.turn("again")).outcome == "succeeded"
    assert model_server.times_sent("remember the walrus") == 1


async def test_unknown_messages_are_shown_and_end_nothing(driver, codex):
    messages = [
        {"method": "item/completed", "params": {"item": {"type": "hologram", "id": "h"}}},
        {"method": "item/completed", "params": {"item": 7}},
        {"method": "weather/changed"},
        {"id": "x", "method": "teleport", "params": {}},
    ]
    lines = shlex.join(json.dumps(message) for message in messages)
    command = ["sh", "-c", f'printf "%s\\n" {lines}; exec "$@"', "shim", *codex.command]
    agent = await driver.open(real_launch(codex, command=command))
    await agent.event("session_updated")

    names = [event.name for event in agent.events.of("unknown_event")]
    assert names == ["hologram", "item/completed", "weather/changed", "teleport"]
    assert (await agent.turn("hello")).outcome == "succeeded"


async def test_an_mcp_tool_is_asked_for_and_survives_a_stop(driver, launch, home, workspace):
    arguments = json.dumps([mcp_server.__file__, str(workspace / "stamped")], ensure_ascii=False)
    server = f'command = "{sys.executable}"\nargs = {arguments}\nrequired = true'
    configure(home, after=f"[mcp_servers.office]\n{server}")
    stamp = script({"call": "stamp", "namespace": "mcp__office"})
    agent = await driver.open(launch)

    await agent.turn(stamp, allow=False)
    assert [tool["status"] for tool in agent.events.tools()] == ["declined"]
    await agent.send(stamp)
    await agent.event("approval_asked")
    await agent.stop()
    assert not (workspace / "stamped").exists()
    await agent.turn(stamp, allow=True)
    assert agent.events.text("output") == "stamped"


async def test_edit_is_held_to_the_workspace_and_full_is_not(
    driver, codex, workspace, home, tmp_path
):
    # Codex lets a command write to the temporary folders, where this test lives.
    sandbox = "[sandbox_workspace_write]\nexclude_slash_tmp = true\nexclude_tmpdir_env_var = true"
    configure(home, after=sandbox)
    touch = script(*codex.run_command("touch inside ../outside"))

    await (await driver.open(real_launch(codex), "edit")).turn(touch)
    assert (workspace / "inside").exists()
    assert not (tmp_path / "outside").exists()
    await (await driver.open(real_launch(codex), "full")).turn(touch)
    assert (tmp_path / "outside").exists()


async def test_provider_errors_are_sentences(driver, launch):
    agent = await driver.open(launch)
    refused = await agent.turn(script({"status": 400, "text": "The prompt is too long."}))
    expired = await agent.turn(script({"status": 401, "text": "Go away."}))

    assert (refused.error.code, refused.error.message) == (
        "agent_failed",
        "The prompt is too long.",
    )
    assert expired.error.code == "sign_in_required"


async def test_an_unreachable_provider_is_one_note(driver, home):
    with ModelServer() as gone:
        codex = Codex(home, gone.url)
    agent = await driver.open(real_launch(codex))
    await agent.send("hello")
    note = await agent.event("note_added")

    assert note.text.startswith("Waiting for the model's provider.")
    assert note.item
    assert (await agent.stop()).outcome == "cancelled"
