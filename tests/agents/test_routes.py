"""Routes, through the whole engine, for each real agent."""

import json
import logging
import shutil

import pytest

from tests.support.folders import files_holding
from tests.support.model_server import ModelServer, script
from tests.support.real_agents import MADE_UP_KEY

KEY = "route-5f1c-9b7e-secret"
OWN_FILES = (".codex/config.toml", ".gemini/settings.json", ".config/opencode/opencode.json")


@pytest.fixture
def gateway():
    with ModelServer() as server:
        yield server


async def start(world, agent, gateway, **key):
    await world.start()
    await world.call("agent.enable", agent=agent.name)
    route = {"url": gateway.url, "apis": [agent.route_api], "models": [agent.route_model]}
    await world.call("route.add", name="gateway", **route, **key)


def files_with_key(folder):
    return files_holding(folder, KEY)


async def test_a_signed_out_agent_works_on_a_route_and_its_key_is_kept_nowhere(
    agent, idle_world, home, gateway, monkeypatch, caplog
):
    world = idle_world
    caplog.set_level(logging.DEBUG)
    for settings in (".codex", ".gemini", ".config"):
        shutil.rmtree(home / settings, ignore_errors=True)
    for name in ("SCRIPTED_KEY", "GOOGLE_GEMINI_BASE_URL", "GEMINI_CLI_TRUST_WORKSPACE"):
        monkeypatch.delenv(name, raising=False)
    # As installed, OpenCode knows models that it could prefer to the route's.
    monkeypatch.delenv("OPENCODE_MODELS_PATH", raising=False)
    monkeypatch.setenv("GATEWAY_PASS", KEY)
    await start(world, agent, gateway, key_variable="GATEWAY_PASS")
    thread = await world.thread(agent.name, route="gateway", authority="full")

    first = await world.do(thread, script({"text": "Through"}))
    assert (first.status, first.answer) == ("succeeded", "Through"), first.error
    assert {request["key"] for request in gateway.requests} == {KEY}
    last = gateway.requests[-1]
    assert agent.route_model in (last["body"].get("model") or last["path"])
    assert files_with_key(home) == []

    # The script is encoded, so the key itself is in no message of the user's.
    (world.folder / "key").write_text(KEY)
    steps = agent.run_command(f"env | sort | tail -n 60; cat {world.folder}/key")
    echoed = await world.do(thread, script(*steps, {"text": f"It is {KEY} here"}))
    assert echoed.answer == "It is [key hidden] here"
    [tool] = await world.items(thread, "tool")
    assert "[key hidden]" in tool.model_dump_json()
    failed = await world.do(thread, script({"status": 400, "text": f"Bad key {KEY}"}))
    assert "Bad key [key hidden]" in failed.error.message

    assert files_with_key(world.home) == []
    assert KEY not in caplog.text


async def test_a_session_goes_on_and_off_a_route_which_never_sees_the_users_own_key(
    agent, idle_world, home, gateway, model_server, monkeypatch
):
    world = idle_world
    for name in ("OPENAI_API_KEY", "GOOGLE_API_KEY"):
        monkeypatch.setenv(name, MADE_UP_KEY)
    monkeypatch.setenv("GEMINI_CLI_CUSTOM_HEADERS", f"X-Own: {MADE_UP_KEY}")
    await start(world, agent, gateway)
    thread = await world.thread(agent.name)
    await world.do(thread, "the word is heron")
    own_files = {path: path.read_bytes() for name in OWN_FILES if (path := home / name).exists()}
    own_model = model_server.requests[-1]["body"].get("model")

    await world.call("thread.update", thread=thread, route="gateway")
    routed = await world.do(thread, "the bird is a wren")
    assert routed.status == "succeeded", routed.error
    assert gateway.times_sent("the word is heron") == 1
    assert model_server.times_sent("the bird is a wren") == 0
    assert MADE_UP_KEY not in json.dumps([request["headers"] for request in gateway.requests])

    await world.call("thread.update", thread=thread, route="")
    back = await world.do(thread, "home again")
    assert back.status == "succeeded", back.error
    assert model_server.times_sent("the bird is a wren") == 1
    assert gateway.times_sent("home again") == 0
    assert model_server.requests[-1]["body"].get("model") == own_model
    assert {path: path.read_bytes() for path in own_files} == own_files


@pytest.mark.parametrize("real_agent", ["gemini"], indirect=True)
async def test_a_route_beats_a_google_sign_in(agent, idle_world, home, gateway, monkeypatch):
    world = idle_world
    # Gemini's launcher would drop the route's choice of sign-in, so Treadle must turn it off.
    monkeypatch.delenv("GEMINI_CLI_NO_RELAUNCH")
    await start(world, agent, gateway)
    settings = json.dumps({"security": {"auth": {"selectedType": "oauth-personal"}}})
    (home / ".gemini/settings.json").write_text(settings)

    run = await world.do(await world.thread(agent.name, route="gateway"), "hello")
    assert run.status == "succeeded", run.error
    assert gateway.times_sent("hello") == 1
    assert (home / ".gemini/settings.json").read_text() == settings
