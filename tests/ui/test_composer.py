import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QInputMethodEvent
from PySide6.QtWidgets import QApplication

from tests.support.fake_agent import fake_script
from treadle_engine.contracts import limits, operations
from treadle_engine.contracts.errors import Code, TreadleError


@pytest.fixture
def sent(call):
    return lambda thread: [run.text for run in call(operations.RUN_LIST, thread=thread.id).items]


@pytest.fixture
def stored(call):
    return lambda thread: call(operations.DRAFT_SHOW, thread=thread.id).text


def test_enter_sends_and_shift_enter_breaks_the_line(window, shell_thread, sent, qtbot):
    window.open_thread(shell_thread)
    editor = window.composer.editor
    assert editor.hasFocus()
    assert editor.placeholderText() == "Run a command"
    short = editor.height()
    for word in ("one", "two", "three"):
        qtbot.keyClicks(editor, f"echo {word}")
        window.press(Qt.Key.Key_Return, Qt.KeyboardModifier.ShiftModifier)
    assert editor.height() > short
    assert sent(shell_thread) == []

    window.press(Qt.Key.Key_Return)
    assert window.until(lambda: sent(shell_thread)) == ["echo one\necho two\necho three\n"]
    assert (editor.text(), editor.height()) == ("", short)


def test_enter_inside_an_input_method_sends_nothing(window, shell_thread, sent):
    window.open_thread(shell_thread)
    editor = window.composer.editor
    window.type("echo ")
    QApplication.sendEvent(editor, QInputMethodEvent("にほん", []))
    window.press(Qt.Key.Key_Return)
    confirmed = QInputMethodEvent()
    confirmed.setCommitString("日本")
    QApplication.sendEvent(editor, confirmed)
    assert editor.text() == "echo 日本"

    window.press(Qt.Key.Key_Return)
    assert window.until(lambda: sent(shell_thread)) == ["echo 日本"]


def test_text_typed_during_a_send_is_the_next_draft(window, shell_thread, sent, stored):
    window.open_thread(shell_thread)
    window.type("echo first")
    window.press(Qt.Key.Key_Return)
    window.press(Qt.Key.Key_Return)
    window.type("echo second")
    assert window.composer.draft.sending
    window.until(lambda: stored(shell_thread) == "echo second")
    assert sent(shell_thread) == ["echo first"]

    window.send("")
    window.send("echo second")
    assert sent(shell_thread) == ["echo first", "echo second", "echo second"]
    assert stored(shell_thread) == ""


def test_a_send_whose_reply_is_lost_goes_once(window, shell_thread, sent, link, monkeypatch):
    window.open_thread(shell_thread)
    real_call, lost = link.call, []

    async def lose_the_first_reply(operation, request):
        reply = await real_call(operation, request)
        if operation is operations.THREAD_SEND and not lost:
            lost.append(reply)
            raise TreadleError(Code.ENGINE_UNAVAILABLE, "The engine has gone.")
        return reply

    monkeypatch.setattr(link, "call", lose_the_first_reply)
    window.type("echo once")
    window.press(Qt.Key.Key_Return)
    window.until(lambda: lost)
    link.resumed.emit()
    window.until(lambda: not window.composer.draft.sending)
    assert sent(shell_thread) == ["echo once"]
    assert window.composer.editor.text() == ""


def test_a_refused_send_keeps_the_draft_and_says_why(window, shell_thread, ledger, sent, stored):
    window.open_thread(shell_thread)
    window.type("echo first")
    ledger.rmdir()
    window.press(Qt.Key.Key_Return)
    window.type("echo second")
    window.see("Not sent.")
    window.wait_for_preflight("Blocked")
    assert window.composer.editor.text() == "echo first\necho second"
    window.until(lambda: stored(shell_thread) == "echo first\necho second")
    assert sent(shell_thread) == []


def test_a_message_past_the_limit_is_refused_and_kept(window, shell_thread, sent):
    window.open_thread(shell_thread)
    text = ("#" * 1023 + "\n") * (limits.MESSAGE_BYTES // 1024 + 1)
    window.send(text)
    window.see("Not sent.")
    assert "1 MiB" in window.composer.problem.text()
    assert window.composer.editor.text() == text
    assert sent(shell_thread) == []


@pytest.mark.parametrize(
    "also", [Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier]
)
def test_a_line_too_long_to_edit_is_not_pasted(window, shell_thread, also):
    window.open_thread(shell_thread)
    longest = "#" * limits.PASTED_LINE_CHARS
    QApplication.clipboard().setText(f"ls\n{longest}#")
    window.press(Qt.Key.Key_V, Qt.KeyboardModifier.ControlModifier | also)
    window.see("one of these has 50,001. Save the text as a file")
    assert window.composer.editor.text() == ""

    QApplication.clipboard().setText(f"{longest}\r\n{longest}")
    window.press(Qt.Key.Key_V, Qt.KeyboardModifier.ControlModifier | also)
    assert window.composer.editor.text() == f"{longest}\n{longest}"
    assert window.composer.problem.isHidden()


def test_each_thread_keeps_its_own_draft(window, shell_thread, call, stored):
    other = call(operations.THREAD_NEW, project=shell_thread.project, agent="shell")
    call(operations.DRAFT_SAVE, thread=other.id, text="from last time", send_key="earlier")
    window.open_thread(shell_thread)
    window.type("half a\N{NO-BREAK SPACE}thought")
    window.open_thread(other)
    window.until(lambda: window.composer.editor.text() == "from last time")
    window.until(lambda: stored(shell_thread) == "half a\N{NO-BREAK SPACE}thought")
    window.open_thread(shell_thread)
    assert window.composer.editor.text() == "half a\N{NO-BREAK SPACE}thought"


def test_enter_in_the_composer_never_approves(window, shell_thread, call, ledger):
    call(operations.THREAD_UPDATE, thread=shell_thread.id, authority="ask")
    window.open_thread(shell_thread)
    window.send("touch made")
    [action] = window.until(lambda: window.activity.actions)
    window.until(lambda: window.buttons(action.labels["allow"]))
    assert window.composer.editor.hasFocus()
    window.press(Qt.Key.Key_Return)
    window.send("true")
    assert call(operations.ACTION_LIST).items == [action]
    assert not (ledger / "made").exists()


def test_the_queue_is_edited_held_and_resumed(window, shell_thread, ledger, screenshot):
    window.open_thread(shell_thread)
    window.send("echo Building; sleep 600")
    window.until(lambda: window.activity.live and window.activity.live.status == "running")
    assert window.composer.send_button.text() == "Queue"
    assert not window.composer.steer_button.isVisible()
    for name in ("a", "b", "c"):
        window.send(f"echo {name} >> order")
    window.see("3 queued")
    window.see(window.activity.queue[0].hold.message)
    screenshot(window.frame, "queue")

    window.click("Drop", nth=1)
    window.see("2 queued")
    window.click("Edit")
    queued = window.field("Queued message")
    assert queued.textCursor().atEnd()
    queued.setPlainText("echo edited >> order")
    window.until(queued.hasFocus)
    window.press(Qt.Key.Key_Return, Qt.KeyboardModifier.ControlModifier)
    window.see("echo edited >> order")
    window.click("Stop")
    window.until(lambda: window.buttons("Resume") and not window.activity.live)
    window.frame.resize(900, 600)
    screenshot(window.frame, "held")
    assert not (ledger / "order").exists()

    window.click("Resume")
    window.until(lambda: not window.activity.queue and not window.activity.live)
    assert (ledger / "order").read_text() == "edited\nc\n"
    assert window.dock.queue.isHidden()


def test_steer_enters_the_running_turn(window, faulty_thread, sent):
    window.open_thread(faulty_thread)
    first = fake_script({"say": "Working"}, {"silent": True})
    window.send(first)
    window.until(window.composer.steer_button.isVisible)
    window.type("use tabs")
    window.click("Steer")
    window.see("use tabs")
    assert sent(faulty_thread) == [first]
    assert window.composer.editor.text() == ""


def test_a_failed_run_is_told_in_its_thread(window, faulty_thread, screenshot):
    window.open_thread(faulty_thread)
    steps = [{"say": "I will start with the schema."}, {"exit": 3, "stderr": "out of memory"}]
    window.send("Upgrade SQLAlchemy\n" + fake_script(*steps))
    window.see("out of memory")
    window.until(lambda: window.bench.open_thread.status == "failed")
    screenshot(window.frame, "failed")
