from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest

from tests.ui.narrative.history import steps
from treadle.ui.narrative.documents import plain_text
from treadle.ui.narrative.view import NarrativeView
from treadle_engine.contracts import operations


def is_unread(desk):
    return desk.call(operations.THREAD_ACTIVITY, thread=desk.thread_id).thread.unread


def rest(desk):
    desk.until(lambda: not any(timer.isActive() for timer in desk.view.findChildren(QTimer)))


def test_a_thread_opens_at_its_first_unread_item_and_is_read_only_as_far_as_seen(desk):
    desk.old_thread(steps(400), read_to=200)
    desk.sees("Since you last looked\nStep 100.")
    assert "Step 97." not in desk.text()
    height = desk.view.viewport().height()
    whole = [each for each in desk.view.scroller.visible if each.y + each.layout.height <= height]
    desk.read_to(whole[-1].layout.row.position)
    QTest.keyClick(desk.view, Qt.Key.Key_End)
    desk.sees("Step 399.")
    desk.read_to(None)


def test_the_recap_tells_what_happened_while_away_and_reading_clears_the_badge(desk, screenshot):
    thread = desk.new_thread()
    desk.send("echo first")
    desk.sees("No changes")
    desk.new_thread()
    desk.thread_id = thread
    desk.ended(desk.send("seq 3 > made.txt"))
    assert is_unread(desk)
    desk.open(thread)
    desk.sees("No changes\nSince you last looked\n1 run finished · 1 file changed  +3\nmade.txt")
    screenshot(desk, "narrative-recap")
    desk.read_to(None)
    assert not is_unread(desk)
    assert "Since you last looked" in desk.text()
    desk.new_thread()
    desk.open(thread)
    desk.sees("made.txt")
    assert "Since you last looked" not in desk.text()


def test_a_thread_marked_unread_stays_so_until_it_is_opened_again(desk):
    thread = desk.new_thread()
    desk.send("echo first")
    desk.sees("No changes")
    desk.read_to(None)
    desk.call(operations.THREAD_MARK_UNREAD, thread=thread)
    desk.send("touch made")
    desk.sees("1 file")
    rest(desk)
    assert is_unread(desk)
    desk.new_thread()
    desk.open(thread)
    desk.sees("Since you last looked\n2 runs finished")
    desk.read_to(None)


def test_two_views_keep_their_own_places_and_only_the_active_one_reads(desk, qtbot):
    thread = desk.old_thread(steps(60))
    desk.sees("Step 59.")
    other = NarrativeView(desk.link)
    qtbot.addWidget(other)
    other.resize(600, 400)
    other.show_thread(thread)
    other.show()
    other.activateWindow()
    desk.until(lambda: other.isActiveWindow() and other.visible_rows())
    QTest.keyClick(other, Qt.Key.Key_Home)
    desk.play({"say": "Done."})
    desk.sees("No changes")
    desk.until(lambda: other.loaded_items[-1].kind == "evidence")
    assert plain_text(other.visible_rows()[0].body) == "Step 0."
    rest(desk)
    assert desk.first_unread() == 121
    desk.activateWindow()
    desk.read_to(None)
