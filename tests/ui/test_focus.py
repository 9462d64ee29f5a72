"""Where keys go while the engine has yet to answer. No test waits between two keys."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from tests.support.fake_agent import fake_script
from treadle_engine.contracts import operations

CONTROL = Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def used(window, faulty_thread, call):
    run = call(operations.THREAD_SEND, thread=faulty_thread.id, text=fake_script({"say": "Hi"}))
    call(operations.RUN_WAIT, run=run.id)
    window.open_thread(faulty_thread)
    window.until(lambda: window.bench.open_thread.runs)
    window.composer.setFocus()
    window.press_keys("old")
    return faulty_thread


def test_keys_wait_for_a_new_thread(window, used):
    desk = window.bench.desk
    window.press(Qt.Key.Key_N, CONTROL)
    window.press_keys("nex")
    window.press(Qt.Key.Key_Backspace)
    window.until(lambda: desk.thread_id != used.id)
    window.press_keys("w")
    assert window.composer.editor.text() == "new"
    assert window.bench.drafts.of(used.id).text == "old"


def test_keys_for_a_thread_that_cannot_be_made_are_kept_and_not_sent(window, used, link):
    window.bench.opener.new_thread("no-such-project")
    window.press_keys("one\ntwo\n")
    window.until(lambda: link.failures)
    link.failures.clear()
    assert window.composer.editor.text() == "old\none\ntwo"
    assert window.composer.editor.hasFocus()


def test_the_palette_leads_to_the_composer_and_a_sheet_keeps_the_focus(window, shell_thread, call):
    other = call(operations.THREAD_NEW, project=shell_thread.project, title="Quokka")
    window.open_thread(shell_thread)
    window.until(lambda: window.bench.overview.find(other.id))
    window.press(Qt.Key.Key_E, CONTROL | Qt.KeyboardModifier.ShiftModifier)
    assert window.bench.sidebar.threads.hasFocus()
    window.command("Quokka")
    assert window.bench.desk.thread_id == other.id
    assert window.composer.editor.hasFocus()

    window.press(Qt.Key.Key_F2)
    name = window.field("Name")
    window.until(name.hasFocus)
    window.bench.show_item(shell_thread.id)
    QApplication.processEvents()
    assert name.hasFocus()
