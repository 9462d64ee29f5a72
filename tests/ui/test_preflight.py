import json
import shlex

import pytest
from PySide6.QtCore import Qt

from tests.support import fake_agent
from tests.support.fake_agent import fake_script
from treadle_engine.contracts import limits, operations


def click_fix(window, kind):
    def offered():
        fixes = [
            fix
            for blocker in window.dock.watch.preflight.blockers
            for fix in (blocker.fix, *blocker.other_fixes)
        ]
        return [fix for fix in fixes if fix and fix.kind == kind]

    fix = window.until(offered)[0]
    window.click(fix.label)
    return fix


def finish_a_run(window, text):
    before = window.activity.last
    window.send(text)
    return window.until(lambda: window.activity.last != before and window.activity.last)


@pytest.fixture
def signed_out(window, faulty_thread, call, tmp_path):
    marker = tmp_path / "signed-out"
    marker.touch()
    call(operations.AGENT_REVALIDATE, agent="faulty")
    window.open_thread(faulty_thread, "Blocked")
    return marker


def test_signing_in_elsewhere_clears_the_blocker_on_check_again(window, signed_out):
    signed_out.unlink()
    click_fix(window, "recheck")
    window.wait_for_preflight("Ready")


def test_coming_back_to_the_window_checks_the_sign_in(window, signed_out):
    signed_out.unlink()
    window.frame.activated.emit()
    window.wait_for_preflight("Ready")


def test_a_new_version_is_accepted_from_its_warning(window, signed_out, tmp_path):
    (tmp_path / "profile").write_text('{"models": ["small"], "steer": true, "version": "7.1"}')
    signed_out.unlink()
    click_fix(window, "recheck")
    window.see("to 7.1 since you enabled it")
    window.click("Accept")
    window.until(lambda: not window.dock.watch.preflight.warnings)


def test_a_moved_folder_is_found_again(window, shell_thread, ledger):
    moved = ledger.rename(ledger.with_name("Ré po 项目"))
    window.open_thread(shell_thread, "Blocked")
    click_fix(window, "choose_folder")
    window.pick_folder(moved)
    window.wait_for_preflight("Ready")
    assert window.fact("workspace") == "Ré po 项目"


def test_an_unsupported_authority_is_changed_from_the_keyboard(window, shell_thread):
    window.open_thread(shell_thread)
    window.click("Authority")
    window.see("not supported")
    window.click("Read only")
    window.wait_for_preflight("Blocked")
    click_fix(window, "choose_authority")
    window.press(Qt.Key.Key_Down)
    window.press(Qt.Key.Key_Return)
    window.wait_for_preflight("Ready")
    assert window.fact("authority") == "authority Ask"
    assert window.composer.editor.hasFocus()


def test_an_unsupported_model_is_replaced(window, faulty_thread, call):
    call(operations.THREAD_UPDATE, thread=faulty_thread.id, model="retired")
    window.open_thread(faulty_thread, "Blocked")
    click_fix(window, "choose_model")
    window.click("large")
    window.wait_for_preflight("Ready")
    assert window.fact("model").startswith("large")


def test_a_fresh_session_gets_the_recap_as_edited(window, faulty_thread, tmp_path):
    window.open_thread(faulty_thread)
    finish_a_run(window, "rename the parser " + fake_script({"say": "Done"}, {"exit": 1}))
    (tmp_path / "sessions").unlink()
    window.send("now delete that")
    click_fix(window, "fresh_session")
    recap = window.field("Recap")
    assert "rename the parser" in recap.toPlainText()
    recap.setPlainText("The parser is now called reader.")
    window.click("Start fresh")
    window.until(lambda: window.activity.last.status == "succeeded")
    last_prompt = json.dumps(fake_agent.logged_prompts(tmp_path / "prompts")[-1])
    assert "now called reader" in last_prompt
    assert "now delete that" in last_prompt


def test_instructions_show_their_order_text_and_changes(
    window, faulty_thread, ledger, call, screenshot
):
    (ledger / "AGENTS.md").write_text("<b>Be brief.</b>")
    call(operations.PROJECT_UPDATE, project=faulty_thread.project, instructions="Use tabs.")
    window.open_thread(faulty_thread)
    finish_a_run(window, "hello")
    (ledger / "AGENTS.md").write_text("<b>Be thorough.</b>")
    window.click("Preflight")
    window.until(lambda: window.fact("instructions") == "AGENTS.md +1 · changed")
    window.click("Instructions")
    window.see("changed since the last run · 19 bytes")
    window.see("assumes AGENTS.md")
    screenshot(window.frame, "instructions")
    window.click("1. AGENTS.md")
    assert window.field("Instructions").toPlainText() == "<b>Be thorough.</b>"


def test_edited_project_instructions_reach_the_agent(window, faulty_thread, tmp_path):
    window.open_thread(faulty_thread)
    window.click("Instructions")
    window.click("Edit project instructions…")
    editor = window.field("Project instructions")
    editor.setPlainText("long\n" * (limits.INSTRUCTIONS_CHARS // 4))
    window.click("Save")
    window.see("hold up to 65,536 characters")
    editor.setPlainText("Use tabs.")
    window.click("Save")
    window.until(lambda: window.fact("instructions") != "no instructions")
    finish_a_run(window, "hello")
    assert "Use tabs." in "".join(fake_agent.logged_prompts(tmp_path / "prompts")[-1])


def test_an_added_command_becomes_the_threads_agent(window, shell_thread, screenshot):
    window.open_thread(shell_thread)
    window.click("Agent")
    window.click("Add an agent…")
    window.field("Name").setText("my agent")
    window.field("Command").setText(shlex.join(fake_agent.COMMAND))
    window.click("Add")
    window.see("with no spaces")
    screenshot(window.front(), "add-agent")
    window.field("Name").setText("mine")
    window.click("Add")
    window.until(lambda: window.fact("agent") == "mine")


def test_another_agent_after_a_run_opens_a_new_thread(window, faulty_thread):
    window.open_thread(faulty_thread)
    finish_a_run(window, "hello")
    window.click("Agent")
    window.click("Shell")
    window.see("What should run in ledger-api?")
    assert window.dock.watch.thread_id != faulty_thread.id


def test_streaming_does_not_rerun_the_preflight(window, faulty_thread, link, monkeypatch):
    window.open_thread(faulty_thread)
    real_call, called = link.call, []

    def counting(operation, request):
        called.append(operation)
        return real_call(operation, request)

    monkeypatch.setattr(link, "call", counting)
    finish_a_run(window, fake_script({"flood": 30, "delay": 0.06}))
    assert called.count(operations.THREAD_PREFLIGHT) < 10
