import pytest
from PySide6.QtCore import Qt

from tests.ui.driver import Driver
from treadle.ui.terminal.view import TerminalView
from treadle.ui.welcome import Welcome
from treadle_engine.contracts import operations


@pytest.fixture
def gemini_thread(call, ledger_project):
    return call(operations.THREAD_NEW, project=ledger_project.id, agent="gemini")


def see_log(driver, text):
    driver.until(lambda: text in driver.field("Installer's output").toPlainText())


def answer_sign_in(driver, call, code):
    def prompted():
        terminals = call(operations.TERMINAL_LIST).items
        live = [each.id for each in terminals if each.live]
        return live and "code:" in call(operations.TERMINAL_READ, terminal=live[0]).text

    driver.until(prompted)
    [view] = [each for each in driver.front().findChildren(TerminalView) if each.isVisible()]
    focused = driver.front().focusWidget()
    assert view.isAncestorOf(focused)
    driver.qtbot.keyClicks(focused, code)
    driver.qtbot.keyClick(focused, Qt.Key.Key_Return)


def test_from_missing_to_ready_through_failures(window, gemini_thread, call, tmp_path, screenshot):
    (tmp_path / "signed-out").touch()
    window.open_thread(gemini_thread, "Blocked")
    window.type("Add a CSV export")
    assert not window.composer.send_button.isEnabled()
    window.click("Install")
    see_log(window, "fetch GET")
    screenshot(window.front(), "install")
    (tmp_path / "outcome").write_text("ENOTFOUND")
    window.see("could not be reached")
    see_log(window, "code ENOTFOUND")
    screenshot(window.front(), "install-failed")
    (tmp_path / "outcome").write_text("ok")
    window.click("Try again")

    window.click("Sign in")
    answer_sign_in(window, call, "wrong")
    window.see("not signed in yet")
    screenshot(window.front(), "sign-in")
    window.click("Start again")
    answer_sign_in(window, call, "right")
    window.wait_for_preflight("Ready")
    window.until(lambda: window.front() is window.frame)
    window.until(window.composer.send_button.isEnabled)


def test_a_hidden_install_goes_on_and_can_be_cancelled(settings, call, link, tmp_path):
    sheet = settings("agents")
    sheet.click("Install: Gemini CLI")
    see_log(sheet, "fetch GET")
    sheet.click("Close")
    sheet.click("Show progress: Gemini CLI")
    sheet.click("Cancel the install")
    sheet.until(lambda: sheet.buttons("Install: Gemini CLI"))
    assert not call(operations.AGENT_INSTALLATION, agent="gemini").running

    sheet.click("Install: Gemini CLI")
    see_log(sheet, "fetch GET")
    sheet.click("Close")
    (tmp_path / "outcome").write_text("ENOSPC")
    sheet.until(lambda: link.failures)
    assert "The disk is full" in link.failures.pop()


def test_first_launch_enables_and_signs_in(found_gemini, window, call, tmp_path, screenshot):
    (tmp_path / "signed-out").touch()
    window.frame.resize(900, 600)
    window.see("Found, not enabled")
    screenshot(window.frame, "welcome")
    welcome = Driver(window.qtbot, window.until, window.frame.findChild(Welcome), None)
    assert "Shell" not in welcome.text()
    window.click("Enable: Gemini CLI")
    window.click("Sign in: Gemini CLI")
    answer_sign_in(window, call, "right")
    welcome.see("Ready")


def test_cancelling_a_sign_in_ends_its_program(found_gemini, settings, call, tmp_path):
    (tmp_path / "signed-out").touch()
    call(operations.AGENT_ENABLE, agent="gemini")
    sheet = settings("agents")
    sheet.click("Sign in: Gemini CLI")
    sheet.until(lambda: call(operations.TERMINAL_LIST).items)
    sheet.click("Cancel")
    sheet.until(lambda: not call(operations.TERMINAL_LIST).items)
    sheet.see("Not signed in")


def test_an_added_agent_is_revalidated_disabled_and_removed(
    settings, faulty_thread, call, tmp_path, screenshot
):
    sheet = settings("agents")
    (tmp_path / "profile").write_text('{"version": "7.1"}')
    sheet.click("More for faulty")
    sheet.click("Revalidate")
    sheet.see("7.1 · ")
    screenshot(sheet.frame, "settings-agents")
    sheet.click("More for faulty")
    sheet.click("Disable")
    sheet.until(lambda: sheet.buttons("Enable: faulty"))
    sheet.click("More for faulty")
    sheet.click("Remove…")
    sheet.click("Remove")
    sheet.until(lambda: "faulty" not in sheet.text())
    assert "faulty" not in [agent.name for agent in call(operations.AGENT_LIST).items]
