"""Real Codex, signed out, reaches the scripted model by choices made in the window."""

import pytest

from tests.support.model_server import script
from tests.support.real_agents import Codex
from treadle_engine.contracts import operations


@pytest.fixture
def agent_environment(home, model_server, monkeypatch):
    for name, value in Codex(home, model_server.url, signed_in=False).env.items():
        monkeypatch.setenv(name, value)


def test_a_route_and_an_effort_reach_the_model(
    window, call, ledger_project, keys, model_server, screenshot
):
    thread = call(operations.THREAD_NEW, project=ledger_project.id, agent="codex")
    window.open_thread(thread, "Blocked")
    window.click("Enable")
    window.see("Codex is not signed in")
    window.click("Route")
    window.click("Add a route…")
    window.field("Name").setText("gateway")
    window.field("Address").setText(model_server.url)
    window.field("Key").setText("made-up-route-key")
    window.field("Models").setText("gpt-5.5")
    window.click("Add")
    window.wait_for_preflight("Ready")
    window.until(lambda: window.front() is window.frame)

    window.click("Model")
    screenshot(window.frame, "options")
    window.click("High")
    window.until(lambda: window.fact("model") == "gpt-5.5 · High")
    window.send("hello " + script({"text": "Reached"}))
    window.until(lambda: window.activity.last and window.activity.last.status == "succeeded")
    request = model_server.requests[-1]
    assert request["key"] == "made-up-route-key"
    assert request["body"]["reasoning"]["effort"] == "high"
