"""A route's key, from gnome-keyring to the model and nowhere else."""

from tests.desktop.app import App
from tests.desktop.desktop import end
from tests.support.folders import files_holding
from tests.support.real_agents import Codex
from treadle_engine.client.data_folder import default_home

FIRST_KEY, SECOND_KEY = "made-up-first-7f3a9c51", "made-up-second-b82e604d"


def files_with_a_key(folder):
    return files_holding(folder, FIRST_KEY, SECOND_KEY)


def test_a_key_goes_through_the_keyring_to_the_model_only(desktop, home, model_server, ledger):
    codex = Codex(home, model_server.url, signed_in=False)
    desktop.env["PATH"] = codex.env["PATH"]
    keyring = desktop.start_keyring()
    app = App(desktop)
    assert app.call("keyring.status")["available"]
    endpoint = {"url": model_server.url, "apis": ["openai-responses"], "models": ["gpt-5.5"]}
    app.call("route.add", name="gateway", secret=FIRST_KEY, **endpoint)
    assert desktop.stored_keys() == [FIRST_KEY]
    app.call("agent.enable", agent="codex")
    thread = app.new_thread(ledger, "By the gateway", agent="codex", route="gateway")

    def blockers():
        found = app.call("thread.preflight", thread=thread)["blockers"]
        return [(each["code"], each["message"]) for each in found]

    assert app.finish_run(thread, "Hello")["status"] == "succeeded"
    assert model_server.requests[-1]["key"] == FIRST_KEY
    app.call("route.set_key", route="gateway", secret=SECOND_KEY)
    assert desktop.stored_keys() == [SECOND_KEY]
    assert app.finish_run(thread, "Hello again")["status"] == "succeeded"
    assert model_server.requests[-1]["key"] == SECOND_KEY
    assert files_with_a_key(default_home()) == []
    app.quit()

    desktop.lock_keyring()
    app = App(desktop)
    [(code, message)] = blockers()
    assert code == "keyring_unavailable" and "locked" in message
    end(keyring)
    assert "No keyring is running" in app.call("route.check", route="gateway")["message"]
    desktop.start_keyring()
    assert app.call("route.check", route="gateway")["works"]
    assert blockers() == []

    app.call("route.remove", route="gateway")
    assert desktop.stored_keys() == []
    assert [code for code, _ in blockers()] == ["route_unsupported"]
    app.quit()
    assert files_with_a_key(home) == []
