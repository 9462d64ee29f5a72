"""Completion, recall, the send key and the check for secrets."""

import pytest
from PySide6.QtCore import Qt

from treadle.ui.composer.box import Composer
from treadle.ui.theme import theme
from treadle.ui.thread.watch import ThreadWatch
from treadle_engine.contracts import operations

SECRET = "Deploy with AKIA" + "Q" * 16


@pytest.fixture
def sent(call):
    return lambda thread: [run.text for run in call(operations.RUN_LIST, thread=thread.id).items]


def suggested(window):
    completion = window.composer.completion
    return [each.text for each in completion.list.suggestions] if completion.is_open else []


def test_at_completes_files_and_its_enter_never_sends(
    window, faulty_thread, ledger, qtbot, sent, screenshot
):
    (ledger / "src").mkdir()
    for name in ("src/invoice.py", "src/invoice notes.md", "README.md"):
        (ledger / name).touch()
    window.open_thread(faulty_thread)
    editor = window.composer.editor
    window.type("🙂 me@example.org ")
    qtbot.keyClicks(editor, "@invo")
    # The files have not been found yet.
    window.press(Qt.Key.Key_Return)
    found = window.until(lambda: suggested(window))
    assert sorted(found) == ['@"src/invoice notes.md"', "@src/invoice.py"]
    screenshot(window.frame, "complete-files")
    window.press(Qt.Key.Key_Down)
    window.press(Qt.Key.Key_Return)
    assert editor.text() == f"🙂 me@example.org {found[1]} "

    qtbot.keyClicks(editor, "@READ")
    window.until(lambda: suggested(window) == ["@README.md"])
    window.press(Qt.Key.Key_Escape)
    assert suggested(window) == []
    assert sent(faulty_thread) == []
    window.press(Qt.Key.Key_Return)
    assert window.until(lambda: sent(faulty_thread)) == [f"🙂 me@example.org {found[1]} @READ"]


def test_slash_completes_the_agents_commands(window, faulty_thread, tmp_path, qtbot, screenshot):
    commands = '{"preview": "Show the site", "review": "Review my changes", "init": ""}'
    (tmp_path / "profile").write_text(f'{{"commands": {commands}}}')
    window.open_thread(faulty_thread)
    editor = window.composer.editor
    qtbot.keyClicks(editor, "/")
    window.see("has listed no commands yet.")
    editor.clear()
    window.send("Hello")
    window.until(lambda: window.activity.commands)
    qtbot.keyClicks(editor, "/rev")
    assert suggested(window) == ["/review", "/preview"]
    screenshot(window.frame, "complete-commands")
    window.press(Qt.Key.Key_Tab)
    qtbot.keyClicks(editor, "/rev")
    assert (editor.text(), suggested(window)) == ("/review /rev", [])


def test_at_completes_threads_too(window, faulty_thread, shell_thread, call, qtbot):
    call(operations.THREAD_UPDATE, thread=shell_thread.id, title="Round the totals")
    call(operations.THREAD_SEND, thread=shell_thread.id, text="true")
    window.open_thread(faulty_thread)
    window.until(lambda: window.bench.overview.threads[shell_thread.id].runs)
    qtbot.keyClicks(window.composer.editor, "Do as in @tot")
    window.until(lambda: suggested(window) == ["the thread “Round the totals”"])
    window.press(Qt.Key.Key_Return)
    assert window.composer.editor.text() == "Do as in the thread “Round the totals” "


def test_a_secret_blocks_until_it_is_allowed_or_gone(
    window, faulty_thread, sent, link, qtbot, monkeypatch, screenshot
):
    window.open_thread(faulty_thread)
    real_call, checked = link.call, set()

    async def note_preflights(operation, request):
        if operation is operations.THREAD_PREFLIGHT and request.text:
            checked.add(request.text)
        return await real_call(operation, request)

    monkeypatch.setattr(link, "call", note_preflights)
    qtbot.keyClicks(window.composer.editor, SECRET)
    window.see("seems to hold an AWS access key")
    assert checked == {SECRET}
    assert not window.composer.send_button.isEnabled()
    screenshot(window.frame, "secret")
    window.click("Send it anyway")
    window.until(lambda: sent(faulty_thread) == [SECRET])
    window.wait_for_preflight()

    window.send(SECRET + " again")
    window.see("Not sent. Line 1")
    window.wait_for_preflight("Blocked")
    window.composer.editor.selectAll()
    window.type("Deploy with the usual key")
    window.press(Qt.Key.Key_Return)
    window.until(lambda: sent(faulty_thread) == [SECRET, "Deploy with the usual key"])


def test_the_send_key_follows_the_settings(window, shell_thread, call, sent):
    window.open_thread(shell_thread)
    call(operations.SETTINGS_UPDATE, send_key="ctrl_enter")
    window.until(lambda: "Ctrl+Enter" in window.composer.send_button.toolTip())
    window.type("true")
    window.press(Qt.Key.Key_Return)
    window.press(Qt.Key.Key_Return, Qt.KeyboardModifier.ControlModifier)
    assert window.until(lambda: sent(shell_thread)) == ["true\n"]


def test_up_recalls_earlier_messages_and_never_replaces_typing(window, shell_thread):
    window.open_thread(shell_thread)
    editor = window.composer.editor
    window.send("echo one")
    window.send("echo two")
    window.press(Qt.Key.Key_Up)
    window.until(lambda: editor.text() == "echo two")
    for key, text in [("Up", "echo one"), ("Up", "echo one"), ("Down", "echo two")]:
        window.press(Qt.Key[f"Key_{key}"])
        assert editor.text() == text
    window.type(" more")
    window.press(Qt.Key.Key_Up)
    assert editor.text() == "echo two more"


def test_the_composer_and_its_list_follow_the_text_size(
    window, faulty_thread, ledger, qtbot, request, screenshot
):
    for number in range(12):
        (ledger / f"report-{number}.txt").touch()
    window.open_thread(faulty_thread)
    window.frame.resize(900, 600)
    editor = window.composer.editor
    points, height = editor.font().pointSizeF(), editor.height()
    request.addfinalizer(lambda: theme().set_text_percent(100))
    theme().set_text_percent(200)
    assert editor.font().pointSizeF() == pytest.approx(2 * points)
    assert editor.height() > height
    window.composer.draft.attachments.add_paths([ledger / "report-0.txt"])
    window.until(lambda: window.composer.draft.attachments.known)
    qtbot.keyClicks(editor, "@rep")
    window.until(lambda: suggested(window))
    assert window.frame.rect().contains(window.composer.completion.list.geometry())
    screenshot(window.frame, "large-text")


def test_two_composers_show_one_draft(window, shell_thread, link, sent):
    window.open_thread(shell_thread)
    watch = ThreadWatch(link, shell_thread.id, window.frame)
    second = Composer(watch, window.bench.overview, window.composer.draft)
    second.setParent(window.frame)
    window.type("echo ")
    second.editor.insertPlainText("both")
    assert window.composer.editor.text() == "echo both"
    second.send()
    window.composer.send()
    window.until(lambda: not second.draft.sending)
    assert sent(shell_thread) == ["echo both"]
    assert window.composer.editor.text() == second.editor.text() == ""
