import re

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from treadle.ui.narrative import pages, visits
from treadle_engine.contracts import limits, operations

STEPS = 550


@pytest.fixture
def long_thread(desk):
    """Far more items than the view holds, in a run that goes on when the file `go` appears."""
    thread = desk.new_thread("fake")
    steps = [step for n in range(STEPS) for step in ({"say": f"Step {n}."}, {"tool": "ls"})]
    more = [{"wait_for": "go"}, {"flood": 40, "text": "More.\n\n", "delay": 0.005}]
    run = desk.play(*steps, *more, {"say": "The end."}, {"silent": True})
    desk.sees(f"Step {STEPS - 1}.")
    return thread, run


def steps_seen(desk):
    return [int(number) for number in re.findall(r"Step (\d+)\.", desk.text())]


def turn_wheel(view, *, angle=0, pixels=0):
    event = QWheelEvent(
        QPointF(100, 100),
        QPointF(100, 100),
        QPoint(0, pixels),
        QPoint(0, angle),
        Qt.MouseButton.NoButton,
        Qt.KeyboardModifier.NoModifier,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(view.viewport(), event)


def stream_the_rest(desk, run):
    (desk.folder / "go").touch()
    desk.until(lambda: "The end." in desk.call(operations.RUN_SHOW, run=run.id).answer)


def test_the_text_under_the_eye_does_not_move(desk, long_thread, monkeypatch):
    thread, run = long_thread
    first_loaded = desk.view.loaded_items[0].position
    while desk.view.scroller.visible[0].number > 10:
        QTest.keyClick(desk.view, Qt.Key.Key_PageUp)
    reading = desk.on_screen()
    desk.until(lambda: desk.view.loaded_items[0].position < first_loaded)
    assert desk.on_screen() == reading
    stream_the_rest(desk, run)
    assert desk.on_screen() == reading

    for kept_loaded in (6, 1):
        monkeypatch.setattr(visits, "_THREADS_KEPT_LOADED", kept_loaded)
        desk.new_thread()
        desk.open(thread)
        assert desk.until(desk.on_screen) == reading

    desk.click("Jump to latest")
    desk.sees("The end.")
    assert not desk.buttons("Jump to latest")


def test_paging_through_a_thread_skips_nothing_and_holds_a_bounded_window(desk, long_thread):
    QTest.keyClick(desk.view, Qt.Key.Key_Home)
    desk.sees("FAKE:")
    seen, most = set(), 0
    while not desk.view.scroller.place.following:
        before = desk.on_screen()

        def page_down(before=before):
            if desk.on_screen() == before:
                QTest.keyClick(desk.view, Qt.Key.Key_PageDown)
            return desk.on_screen() != before

        desk.until(page_down)
        seen.update(steps_seen(desk))
        most = max(most, len(desk.view.loaded_items))
    assert seen == set(range(STEPS))
    assert most <= pages.TRIM_ABOVE_ITEMS + 4 * pages.PAGE_ITEMS < 2 * STEPS


def test_the_scroll_bar_spans_what_is_not_loaded(desk, long_thread):
    bar = desk.view.verticalScrollBar()
    assert bar.value() == bar.maximum()
    bar.setSliderDown(True)
    for share in (0.25, 0.5):
        bar.setSliderPosition(int(bar.maximum() * share))
        desk.until(lambda share=share: abs(min(steps_seen(desk)) / STEPS - share) < 0.05)
    bar.setSliderPosition(bar.maximum())
    bar.setSliderDown(False)
    desk.sees(f"Step {STEPS - 1}.")
    assert bar.value() == bar.maximum()


def test_a_thread_that_ran_far_ahead_while_away_opens_at_its_latest(desk):
    thread = desk.new_thread("fake")
    calls = [{"tool": "ls"}] * (limits.PAGE_ITEMS + 10)
    run = desk.play({"say": "Begun."}, {"wait_for": "go"}, *calls, {"say": "The end."})
    desk.sees("Begun.")
    desk.new_thread()
    (desk.folder / "go").touch()
    assert desk.ended(run).status == "succeeded"
    desk.open(thread)
    desk.sees("The end.")
    positions = [item.position for item in desk.view.loaded_items]
    assert positions == list(range(positions[0], positions[-1] + 1))


def test_it_follows_the_stream_only_from_the_bottom(desk):
    desk.new_thread()
    wait = "until [ -e ../{} ]; do sleep 0.02; done".format
    desk.send(f"seq 1001 1200; {wait('a')}; seq 2001 2200; {wait('b')}; seq 3001 3200")
    desk.sees("1199\n1200")
    top, y = desk.on_screen()[0]
    turn_wheel(desk.view, angle=8, pixels=3)
    reading = desk.on_screen()
    assert (top, y + 3) in reading
    (desk.folder.parent / "a").touch()
    desk.until(lambda: "2200" in desk.view.loaded_items[-1].text)
    assert desk.on_screen()[0] == reading[0]
    turn_wheel(desk.view, angle=-120 * 100)
    (desk.folder.parent / "b").touch()
    desk.sees("3199\n3200")
