from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.ui.narrative.history import asked, ran, said, steps
from treadle.ui.narrative.documents import plain_text
from treadle.ui.narrative.find_bar import FindBar
from treadle_engine.contracts import operations


def find(desk, text):
    desk.view.open_find()
    QTest.keyClicks(QApplication.focusWidget(), text)
    return desk.view.findChild(FindBar)


def lit(desk):
    """The text of the row that holds the current match, if the match itself is on screen."""
    key, number = desk.view.highlights.match or (None, 0)
    for _, y, layout in desk.view.scroller.visible:
        if layout.row.key == key:
            start, _ = layout.matches(desk.view.highlights.text)[number]
            if 0 <= y + layout.top_of(start) < desk.view.viewport().height():
                return plain_text(layout.row.body)
    return ""


def test_find_steps_through_what_is_unloaded_folded_and_cut(desk, screenshot):
    log = "noise\n" * 20_000 + "a needle deep in the log\n" + "noise\n" * 20_000
    last = said("😀 The last **Needle**, and a needle.")
    desk.old_thread([asked("The first needle"), *steps(300), ran("make", log), *steps(3), last])
    desk.sees("The last")
    bar = find(desk, "needle")

    def is_at(count, text):
        desk.until(lambda: bar.count.text() == count and text in lit(desk))

    is_at("3 of 4", "The last")
    screenshot(desk, "narrative-find")
    desk.view.find_next(backwards=True)
    is_at("2 of 4", "deep in the log")
    QTest.keyClick(bar.field, Qt.Key.Key_Return, Qt.KeyboardModifier.ShiftModifier)
    is_at("1 of 4", "The first")
    desk.click("↑")
    is_at("4 of 4", "The last")
    assert desk.view.highlights.match[1] == 1
    assert "noise" not in desk.text()
    QTest.keyClick(bar.field, Qt.Key.Key_Return)
    is_at("1 of 4", "The first")
    QTest.keyClicks(bar.field, "[(")
    desk.until(lambda: bar.count.text() == "No matches")
    QTest.keyClick(bar.field, Qt.Key.Key_Escape)
    assert bar.isHidden()
    assert desk.field.hasFocus()


def test_an_item_is_shown_inside_a_folded_run_and_a_merged_line(desk, screenshot):
    thread = desk.add_thread()
    desk.thread_id = thread
    calls = [{"tool": name, "output": f"output of {name}"} for name in ("ls", "pwd", "id")]
    desk.ended(desk.play(*calls, {"flood": 60, "text": "A paragraph.\n\n"}))
    items = desk.call(operations.THREAD_READ, thread=thread).items
    [call] = [item for item in items if item.kind == "tool" and item.command == "pwd"]
    desk.call(operations.THREAD_MARK_READ, thread=thread)
    desk.open(thread)
    desk.view.show_item(call.id)
    desk.sees("output of pwd")
    assert "output of ls" not in desk.text()
    assert desk.view.highlights.flashed == call.position
    screenshot(desk, "narrative-item")
    desk.until(lambda: desk.view.highlights.flashed is None)


def test_an_item_that_is_gone_is_reported_and_the_thread_still_shows(desk):
    desk.old_thread(steps(3))
    desk.view.show_item("gone")
    desk.sees("Step 2.")
    desk.until(lambda: desk.link.failures)
    assert len(desk.link.failures) == 1
    desk.link.failures.clear()


def test_an_answer_is_found_as_it_is_shown(desk):
    desk.new_thread("fake")
    desk.ended(desk.play({"say": "First.\n\nIt rounds **before** the `sum`."}))
    find(desk, "rounds before the sum")
    assert desk.until(lambda: lit(desk)) == "It rounds before the sum."
