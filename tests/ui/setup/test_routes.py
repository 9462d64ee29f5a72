import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit

from treadle_engine.contracts import operations


def only_route(call):
    [route] = call(operations.ROUTE_LIST).items
    return route


@pytest.fixture
def gemini_thread(found_gemini, call, ledger_project, tmp_path):
    (tmp_path / "signed-out").touch()
    call(operations.AGENT_ENABLE, agent="gemini")
    return call(operations.THREAD_NEW, project=ledger_project.id, agent="gemini")


def test_a_route_is_added_tested_edited_and_removed(settings, keys, call, model_server, screenshot):
    sheet = settings("routes")
    sheet.click("Add a route…")
    sheet.field("Name").setText("gateway")
    sheet.field("Address").setText("localhost")
    sheet.click("Add")
    sheet.see("Paste the key")
    assert sheet.field("Key").echoMode() == QLineEdit.EchoMode.Password
    sheet.field("Key").setText("  made-up-key\n")
    sheet.click("Add")
    sheet.see("starts with http://")
    screenshot(sheet.front(), "route-form")
    sheet.field("Address").setText(f"{model_server.url}/v1/")
    sheet.click("OpenAI Responses")
    sheet.click("Add")
    sheet.see("Works with Codex")
    assert list(keys.values()) == ["made-up-key"]

    sheet.click("Test: gateway")
    sheet.see("It offers")
    screenshot(sheet.frame, "settings-routes")
    sheet.click("Use these models")
    sheet.see("Its default model is")
    offered = only_route(call).models
    assert offered == call(operations.ROUTE_CHECK, route="gateway").models != []

    sheet.click("Edit: gateway")
    assert sheet.field("Key").text() == ""
    sheet.field("Models").setText(" small ,large, ")
    sheet.click("Save")
    sheet.until(lambda: sheet.front() is sheet.frame)
    assert only_route(call).models == ["small", "large"]
    assert list(keys.values()) == ["made-up-key"]

    sheet.click("Remove: gateway")
    sheet.click("Remove")
    sheet.see("None yet")
    sheet.until(lambda: not keys)


def test_with_no_keyring_a_variable_holds_the_key(settings, call, screenshot):
    sheet = settings("routes")
    sheet.see("No keyring is running")
    sheet.click("Add a route…")
    sheet.field("Name").setText("gateway")
    sheet.field("Address").setText("http://localhost:8080")
    sheet.click("Add")
    sheet.see("Name the variable that holds the key")
    assert sheet.front().focusWidget() is sheet.field("Variable")
    sheet.field("Variable").setText("sk-pasted-by-mistake")
    sheet.click("Add")
    sheet.see("not the key itself")
    assert "sk-pasted" not in sheet.text()
    sheet.field("Variable").setText("$GATEWAY_KEY")
    sheet.click("Add")
    sheet.see("key from GATEWAY_KEY")
    screenshot(sheet.frame, "settings-no-keyring")
    assert only_route(call).key_variable == "GATEWAY_KEY"
    sheet.click("Edit: gateway")
    sheet.click("No key")
    sheet.click("Save")
    sheet.see(" · no key · ")


def test_route_blockers_are_fixed_from_the_thread(gemini_thread, window, keys, call, screenshot):
    url, models = "http://localhost:8080", [f"model-{number}" for number in range(30)]
    call(operations.ROUTE_ADD, name="local", url=url, apis=["anthropic"])
    call(
        operations.ROUTE_ADD,
        name="gateway",
        url=url,
        apis=["gemini"],
        models=models,
        key_variable="NOT_SET",
    )
    call(operations.THREAD_UPDATE, thread=gemini_thread.id, route="local")
    window.frame.resize(900, 600)
    window.open_thread(gemini_thread, "Blocked")
    window.click("Choose a route")
    window.see("“local” speaks Anthropic Messages")
    assert not window.buttons("local")
    screenshot(window.frame, "route-popover")
    window.click("gateway")
    window.click("Enter the key")
    window.field("Key").setText("made-up-key")
    window.click("Save")
    window.wait_for_preflight("Ready")
    assert window.fact("route") == "via gateway"
    assert list(keys.values()) == ["made-up-key"]

    window.until(lambda: window.front() is window.frame)
    window.click("Model")
    window.field("Filter the models").setText("L-17")
    assert not window.buttons("model-1")
    screenshot(window.frame, "model-popover")
    window.qtbot.keyClick(window.field("Filter the models"), Qt.Key.Key_Return)
    window.until(lambda: window.fact("model") == "model-17")

    window.click("Route")
    window.click("Its own sign-in")
    window.see("is not signed in")


def test_a_route_added_from_the_thread_is_used_at_once(gemini_thread, window):
    window.open_thread(gemini_thread, "Blocked")
    window.click("Route")
    window.click("Add a route…")
    window.field("Name").setText("local")
    window.field("Address").setText("http://localhost:8080")
    window.click("No key")
    window.click("Add")
    window.until(lambda: window.fact("route") == "via local" and window.front() is window.frame)
    window.click("Model")
    window.click("Another model…")
    window.field("Name").setText("my-own")
    window.click("Save")
    window.until(lambda: window.fact("model") == "my-own")
    window.wait_for_preflight("Ready")
