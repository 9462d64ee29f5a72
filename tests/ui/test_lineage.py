"""Forks, side chats, continuations and owners in the window."""

import pytest
from PySide6.QtCore import Qt

from tests.support.fake_agent import COMMAND, fake_script, logged_prompts
from tests.support.model_server import script
from tests.support.repositories import make_repository
from treadle.ui.kit.layouts import Scroller
from treadle_engine.contracts import operations

CONTROL = Qt.KeyboardModifier.ControlModifier

pytestmark = pytest.mark.usefixtures("codex")


def test_a_side_chat_a_fork_and_another_agent(
    window, ledger_project, ledger, call, model_server, tmp_path, screenshot
):
    bench, desk = window.bench, window.bench.desk
    make_repository(ledger, {"totals.py": "RATE = 1\n"})
    call(operations.AGENT_ENABLE, agent="codex")
    fields = {"agent": "codex", "title": "Fix rounding"}
    thread = call(operations.THREAD_NEW, project=ledger_project.id, **fields)
    source = thread.id
    window.open_thread(thread)
    window.send("Round half to even")
    window.until(lambda: window.activity.last and bench.open_thread.runs)

    window.press(Qt.Key.Key_Semicolon, CONTROL)
    window.press_keys("So")
    window.press(Qt.Key.Key_K, CONTROL)
    chat = window.until(lambda: desk.side_chat_id)
    side = desk.side
    assert window.front().field.hasFocus()
    window.press(Qt.Key.Key_Escape)
    assert (side.composer.editor.text(), window.composer.editor.text()) == ("So", "")
    assert desk.thread_id == source
    assert window.row_titles()[1:3] == ["Fix rounding", "  Side chat: Fix rounding"]
    assert side.composer.editor.hasFocus()
    side.composer.editor.insertPlainText(f"Why? {script({'text': 'Let me see', 'gate': 'held'})}")
    window.until(side.composer.send_button.isEnabled)
    window.press(Qt.Key.Key_Return)
    window.until(lambda: model_server.reached_gate("held") and side.composer.can_stop)
    screenshot(window.frame, "side-chat")
    window.press(Qt.Key.Key_Period, CONTROL)
    window.until(lambda: side.dock.watch.activity.last)
    assert side.dock.watch.activity.last.status == "cancelled"
    assert side.dock.watch.activity.thread.authority == "read-only"
    window.frame.resize(900, 600)
    window.until(bench.sidebar.isHidden)
    screenshot(window.frame, "side-chat-narrow")
    assert window.frame.width() == 900
    side.composer.editor.insertPlainText("half a question")
    window.click("Close the side chat")
    assert window.composer.editor.hasFocus()
    window.click_row(chat)
    assert (desk.thread_id, desk.side_chat_id) == (source, chat)
    assert side.composer.editor.text() == "half a question"
    window.click("Side chat")
    window.frame.resize(1440, 900)

    window.choose_from_menu("Fork thread…")
    window.field("Title").setText("Try decimals")
    window.click("A new worktree")
    screenshot(window.front(), "fork")
    window.click("Fork")
    window.until(lambda: bench.open_thread.source == source)
    assert (bench.open_thread.title, bench.open_thread.worktree) == ("Try decimals", True)
    window.until(lambda: window.buttons("Started from “Fix rounding”"))
    window.see("Codex has its own copy of the session")
    assert "Since you last looked" not in window.text()
    screenshot(window.frame, "forked")
    window.click("Started from “Fix rounding”")
    assert desk.thread_id == source

    log = tmp_path / "other-prompts"
    env = {"FAKE_LOG": str(log)}
    call(operations.AGENT_ADD, name="other", protocol="acp", command=COMMAND, env=env)
    window.command("Continue with another agent…")
    assert "Round half to even" in window.field("Recap").toPlainText()
    window.pick("Agent", "other")
    screenshot(window.front(), "continue")
    window.field("Recap").setPlainText("Only the cents are left.")
    window.click("Continue")
    window.until(lambda: bench.open_thread.agent == "other")
    window.wait_for_preflight()
    window.send("Go on")
    told = "\n".join(window.until(lambda: logged_prompts(log))[0])
    assert "Only the cents are left." in told
    assert "Round half to even" not in told


def test_dependents_are_named_and_come_back_after_their_owner(
    window, ledger_project, call, tmp_path, screenshot
):
    def new_thread(title, project, **fields):
        return call(operations.THREAD_NEW, project=project.id, agent="shell", title=title, **fields)

    (tmp_path / "site").mkdir()
    site = call(operations.PROJECT_ADD, path=str(tmp_path / "site"))
    owner = new_thread("Release", ledger_project)
    worker = new_thread("Write the notes", site, owner=owner.id)
    window.open_thread(worker)
    window.click("Owned by “Release”")
    window.choose_from_menu("Delete project…")
    window.see("This also deletes 1 thread that it owns in other projects: “Write the notes”.")
    listing = window.front().findChild(Scroller)
    window.until(lambda: listing.widget().height() <= listing.height())
    screenshot(window.front(), "delete-project")
    window.click("Cancel")
    window.choose_from_menu("Delete thread…")
    window.see("This also deletes 1 thread that it owns: “Write the notes”.")
    window.click("Cancel")
    window.choose_from_menu("Archive thread")
    window.see("This also archives 1 thread that it owns: “Write the notes”.")
    window.see("No thread is open")
    screenshot(window.frame, "archived-owner")

    window.click("Archived")
    window.field("Filter").setText("notes")
    window.see("has an owner")
    window.click("Unarchive")
    window.see("“Write the notes” cannot come back before its owner, “Release”.")
    window.click("Unarchive 2 threads")
    window.until(lambda: set(window.bench.overview.threads) == {owner.id, worker.id})


def test_a_revert_warns_of_unreported_files_and_marks_its_run(
    window, faulty_thread, ledger, screenshot
):
    window.open_thread(faulty_thread)
    window.send(fake_script({"tool": "make"}, {"write": "notes.md", "text": "mine\n"}))
    window.click("Revert run")
    window.see("The agent did not report changing notes.md.")
    assert window.buttons("Leave it out")
    screenshot(window.front(), "revert-unreported")
    window.click("Revert")
    window.see("1 file  +1  reverted")
    assert not window.buttons("Revert run")
    assert not (ledger / "notes.md").exists()
    window.click("Undo")
    window.until(lambda: window.buttons("Revert run"))
