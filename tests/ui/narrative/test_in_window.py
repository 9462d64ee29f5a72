from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from treadle.ui.narrative.find_bar import FindBar
from treadle_engine.contracts import operations


def test_a_notice_opens_its_item_the_badge_clears_and_ctrl_f_finds(
    window, call, until, shell_thread, screenshot
):
    window.frame.resize(900, 600)
    other = call(operations.THREAD_NEW, project=shell_thread.project, agent="shell")
    window.bench.show_item(other.id, None)
    run = call(operations.THREAD_SEND, thread=shell_thread.id, text="seq 100 | tee made.txt")
    call(operations.RUN_WAIT, run=run.id)
    [notice] = call(operations.NOTICE_LIST).items

    def is_unread():
        return call(operations.THREAD_ACTIVITY, thread=shell_thread.id).thread.unread

    assert is_unread()
    view = window.bench.page.narrative
    window.bench.show_item(notice.thread, notice.item)
    until(lambda: any(row.key.startswith(notice.item) for row in view.visible_rows()))
    assert is_unread()
    view.jump_to_latest()
    until(lambda: not is_unread())

    window.press(Qt.Key.Key_F, Qt.KeyboardModifier.ControlModifier)
    QTest.keyClicks(QApplication.focusWidget(), "seq")
    assert view.findChild(FindBar).field.text() == "seq"
    until(lambda: view.highlights.match)
    screenshot(window.frame, "narrative-window")
