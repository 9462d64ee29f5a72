import re
from collections import Counter

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QImage, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.ui.narrative.history import asked, said, steps, write_history
from treadle.ui.narrative import navigator, pages, view, visits
from treadle.ui.narrative.documents import plain_text
from treadle_engine.contracts import limits, operations

STEPS = 150


@pytest.fixture
def long_thread(desk, monkeypatch):
    """Far more items than the view holds."""
    monkeypatch.setattr(pages, "PAGE_ITEMS", 20)
    monkeypatch.setattr(pages, "TRIM_ABOVE_ITEMS", 100)
    monkeypatch.setattr(navigator, "_KEEP_WITHIN_ROWS", 35)
    thread = desk.old_thread([said("The start."), *steps(STEPS)])
    desk.sees(f"Step {STEPS - 1}.")
    return thread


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
    thread = long_thread
    more = [{"wait_for": "go"}, {"flood": 40, "text": "More.\n\n", "delay": 0.005}]
    run = desk.play({"say": "Begun."}, *more, {"say": "The end."}, {"silent": True})
    desk.sees("Begun.")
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
    desk.sees("The start.")
    seen, most = set(steps_seen(desk)), 0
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
    assert most <= pages.TRIM_ABOVE_ITEMS + 6 * pages.PAGE_ITEMS < 2 * STEPS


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


def test_a_thread_that_ran_far_ahead_while_away_has_no_gap(desk, monkeypatch):
    monkeypatch.setattr(limits, "PAGE_ITEMS", 30)
    monkeypatch.setattr(pages, "PAGE_ITEMS", 5)
    thread = desk.new_thread("fake")
    calls = [{"tool": "ls"}] * (limits.PAGE_ITEMS + 10)
    run = desk.play({"say": "Begun."}, {"wait_for": "go"}, *calls, {"say": "The end."})
    desk.sees("Begun.")
    desk.new_thread()
    (desk.folder / "go").touch()
    assert desk.ended(run).status == "succeeded"
    desk.open(thread)
    desk.sees("Since you last looked")
    desk.view.jump_to_latest()
    desk.sees("The end.")
    positions = [item.position for item in desk.view.loaded_items]
    assert positions == list(range(positions[0], positions[-1] + 1))


def test_a_huge_thread_opens_with_bounded_work(desk, monkeypatch, tmp_path):
    thread, pictures = desk.add_thread(), []
    image = QImage(8, 8, QImage.Format.Format_RGB32)
    for number in range(100):
        image.fill(number)
        image.save(path := str(tmp_path / f"{number}.png"))
        added = desk.call(operations.ATTACHMENT_ADD, thread=thread, path=path)
        pictures.append(desk.call(operations.ATTACHMENT_WAIT, attachment=added.id))
    history = [*steps(25_000), *(asked("Look", [each]) for each in pictures)]
    write_history(thread, [*history, said("x" * 3_000_000), asked("Last", pictures[:1])])
    desk.call(operations.THREAD_MARK_READ, thread=thread)
    calls, laid_out = Counter(), []
    call, lay_out = desk.link.call, view.RowLayout

    def counted_call(operation, request):
        calls[operation.name] += 1
        return call(operation, request)

    def counted_layout(row, *others):
        laid_out.append(len(plain_text(row.body)))
        return lay_out(row, *others)

    monkeypatch.setattr(desk.link, "call", counted_call)
    monkeypatch.setattr(view, "RowLayout", counted_layout)
    desk.open(thread)
    desk.until(lambda: desk.button("0.png").picture)
    assert "not shown" in desk.text()
    assert calls["thread.read"] <= 4
    assert calls["attachment.preview"] == 1
    assert len(laid_out) < 30
    assert sum(laid_out) < 20_000
    assert sum(len(item.text) for item in desk.view.loaded_items) < 100_000

    desk.view.show_item("item25001")
    desk.sees("Step 12500.")
    assert calls["thread.read"] <= 16
    assert len(desk.view.loaded_items) <= 8 * pages.PAGE_ITEMS
    assert len(laid_out) < 150

    desk.new_thread()
    run, reads = desk.send("echo quick"), calls["thread.read"]
    desk.sees("No changes")
    assert desk.ended(run).answer == "quick\n"
    assert calls["thread.read"] <= reads + 1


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
