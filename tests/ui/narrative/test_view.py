import os
import signal

import pytest
from PySide6.QtCore import QObject, QPoint, Qt, QTimer, QUrl, Slot
from PySide6.QtGui import QContextMenuEvent, QDesktopServices
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu

from tests.support import fake_agent
from tests.support.model_server import script
from treadle.ui.narrative.story import StoryTeller
from treadle_engine.contracts import limits, operations

LEFT = Qt.MouseButton.LeftButton
CONTROL = Qt.KeyboardModifier.ControlModifier

ANSWER = """\
## What changed
Totals now round **once**, in `total()`. See [the rule](https://example.com/rounding).

| Case | Before | After |
|---|--:|--:|
| Discount | 9.99 | 10.00 |

```python
def total(lines):
    return round(sum(lines), 2)
```
"""


def clipboard():
    return QApplication.clipboard().text()


def test_a_command_streams_verbatim_and_ends_with_its_changes(desk, qtbot, screenshot):
    desk.new_thread()
    wait = "until [ -e ../go ]; do sleep 0.02; done"
    run = desk.send(rf"printf '\033[31m# red\033[0m *a*\n'; {wait}; seq 3 > made.txt")
    desk.sees("# red *a*")
    desk.sees("Shell · working")
    screenshot(desk, "narrative-streaming")
    (desk.folder.parent / "go").touch()
    desk.sees("1 file  +3")
    desk.sees("Shell · worked")
    screenshot(desk, "narrative-command")
    with qtbot.waitSignal(desk.view.review_requested) as review:
        desk.click("Review")
    assert review.args == [run.id]
    desk.until(lambda: not any(timer.isActive() for timer in desk.view.findChildren(QTimer)))


def test_a_run_that_dies_says_why_and_can_be_continued(desk, screenshot):
    desk.new_thread("fake")
    desk.play({"say": "Starting"}, {"exit": 3, "stderr": "quota exhausted"})
    desk.sees("quota exhausted")
    desk.button("Continue")
    screenshot(desk, "narrative-failed")
    desk.click("Continue")
    desk.sees("Run 2")
    desk.until(lambda: not desk.buttons("Continue"))


def test_a_quiet_run_can_be_restarted(desk, monkeypatch, screenshot):
    monkeypatch.setattr(limits, "QUIET_SECONDS", 1)
    desk.new_thread("fake")
    desk.play({"say": "Starting"}, {"silent": True})
    desk.sees("fake · quiet for")
    screenshot(desk, "narrative-quiet")
    desk.click("Restart")
    desk.sees("Run 2")


def test_a_run_stays_open_while_watched_and_is_folded_on_return(desk):
    thread = desk.new_thread("fake")
    steps = [{"wait_for": "go"}, {"say": "Looking"}, {"tool": "ls", "output": "a.py"}]
    desk.play(*steps, {"think": "Hmm"}, {"say": "Done"}, {"end_turn": True})
    desk.sees("working")
    (desk.folder / "go").touch()
    desk.sees("worked")
    assert "Looking" in desk.text()
    desk.new_thread()
    assert desk.text() == ""
    desk.open(thread)
    desk.sees("Done")
    assert "Looking" not in desk.text()
    desk.click("Ran 1 command")
    desk.click("Ran  ls")
    assert "Looking" in desk.text()
    assert "a.py" in desk.text()


def test_markdown_can_be_selected_across_messages_and_its_code_copied(desk, screenshot):
    desk.new_thread("fake")
    desk.play({"say": "First words here."}, {"tool": "ls"}, {"say": ANSWER})
    desk.sees("No changes")
    viewport = desk.view.viewport()
    QTest.mousePress(viewport, LEFT, pos=desk.point_at("words"))
    QTest.mouseMove(viewport, desk.point_at("once", after=True))
    QTest.mouseRelease(viewport, LEFT, pos=desk.point_at("once", after=True))
    assert desk.view.hasFocus()
    QTest.keyClick(desk.view, Qt.Key.Key_C, CONTROL)
    assert clipboard() == "words here.\n\nRan  ls\n\nWhat changed\n\nTotals now round once"
    screenshot(desk, "narrative-markdown")
    QTest.keyClick(desk.view, Qt.Key.Key_A, CONTROL)
    QTest.keyClick(desk.view, Qt.Key.Key_C, CONTROL)
    assert "Discount\t9.99\t10.00" in clipboard()
    desk.click("Copy")
    desk.button("Copied")
    assert clipboard() == "def total(lines):\n    return round(sum(lines), 2)"


def test_a_long_table_is_copied_with_one_header(desk):
    desk.new_thread("fake")
    desk.play({"say": "| n | m |\n|-|-|\n" + "".join(f"| cell{n} | x |\n" for n in range(60))})
    desk.sees("No changes")
    table = "n\tm\n" + "\n".join(f"cell{n}\tx" for n in range(60))
    desk.view.select_all()
    assert table in desk.view.selection.text()
    layout = next(
        each.layout for each in desk.view.scroller.visible if each.layout.matches("cell57")
    )
    (start, _), (_, end) = layout.matches("cell57")[0], layout.matches("x")[-1]
    assert layout.text(start, end) == "cell57\tx\ncell58\tx\ncell59\tx"


def test_a_word_is_selected_by_double_click_and_a_message_copied_from_the_menu(desk):
    desk.new_thread("fake")
    desk.play({"say": "One **bold** word"})
    desk.sees("No changes")
    point = desk.point_at("bold") + QPoint(6, 0)
    QTest.mouseDClick(desk.view.viewport(), LEFT, pos=point)
    assert desk.view.selection.text() == "bold"
    event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, point)
    QApplication.sendEvent(desk.view.viewport(), event)
    menu = desk.view.findChild(QMenu)
    next(action for action in menu.actions() if action.text() == "Copy message").trigger()
    menu.close()
    desk.until(lambda: clipboard() == "One **bold** word")


def test_a_steer_that_was_not_taken_in_can_be_sent_again(desk, qtbot, tmp_path, screenshot):
    profile = tmp_path / "profile.json"
    profile.write_text('{"steer": true}')
    fake = {"command": fake_agent.COMMAND, "env": {"FAKE_PROFILE": str(profile)}}
    desk.call(operations.AGENT_ADD, name="fake", protocol="acp", **fake)
    desk.new_thread("fake")
    desk.play({"pid": "pid"}, {"say": "Working"}, {"silent": True})
    desk.sees("Working")
    agent = int((desk.folder / "pid").read_text())
    os.kill(agent, signal.SIGSTOP)
    desk.send("use tabs", steer=True)
    desk.sees("use tabs\nSteer")
    os.kill(agent, signal.SIGKILL)
    desk.sees("it in")
    desk.sees("fake · interrupted")
    screenshot(desk, "narrative-steer")
    with qtbot.waitSignal(desk.view.send_again_requested) as again:
        desk.click("Send again")
    assert again.args == ["use tabs"]


class Browser(QObject):
    opened = ()

    @Slot(QUrl)
    def open(self, url):
        self.opened += (url.toString(),)


def test_only_allowed_links_open(desk, request):
    browser = Browser()
    for scheme in ("https", "file", "app"):
        QDesktopServices.setUrlHandler(scheme, browser, "open")
        request.addfinalizer(lambda scheme=scheme: QDesktopServices.unsetUrlHandler(scheme))
    (desk.folder / "notes.md").write_text("text")
    desk.new_thread("fake")
    desk.play({"say": "[Approve](app:allow) [the web](https://example.com/a) [my notes](notes.md)"})
    desk.sees("No changes")
    for label in ("Approve", "the web", "my notes"):
        QTest.mouseClick(desk.view.viewport(), LEFT, pos=desk.point_at(label) + QPoint(8, 0))
    assert browser.opened == ("https://example.com/a", (desk.folder / "notes.md").as_uri())


def test_a_huge_line_is_cut_and_can_be_copied_or_shown_whole(desk, screenshot):
    desk.new_thread()
    desk.send("head -c 3000000 /dev/zero | tr '\\0' x; echo; echo the last line")
    desk.sees("No changes")
    assert "not shown\nthe last line" in desk.text()
    assert sum(len(item.text) for item in desk.view.loaded_items) < 100_000
    screenshot(desk, "narrative-long")
    desk.click("Copy all")
    desk.button("Copied")
    assert clipboard() == "x" * 3_000_000 + "\nthe last line\n"
    desk.click("Show all")
    desk.until(lambda: not desk.buttons("Show all"))
    desk.view.select_all()
    assert "x" * 3_000_000 + "\nthe last line" in desk.view.selection.text()


def test_a_long_code_block_is_copied_whole_although_it_is_cut(desk):
    desk.new_thread("fake")
    line = "total = total + 1\n"
    desk.play({"say": "```python\n"}, {"flood": 50, "text": line * 100}, {"say": "```"})
    desk.sees("No changes")
    assert "characters not shown" in desk.text()
    QTest.keyClick(desk.view, Qt.Key.Key_Home)
    desk.view.scroll_by(300)
    desk.click("Copy")
    desk.button("Copied")
    assert clipboard() == (line * 5000).rstrip()


class TestWithCodex:
    @pytest.fixture
    def agent_environment(self, real_agent, monkeypatch):
        for name, value in real_agent.env.items():
            monkeypatch.setenv(name, value)

    @pytest.mark.parametrize("real_agent", ["codex"], indirect=True)
    def test_an_edit_is_approved_from_its_diff_and_a_steer_is_marked(
        self, desk, real_agent, model_server, screenshot
    ):
        (desk.folder / "totals.py").write_text("total = round(price)\n")
        desk.new_thread("codex", "ask")
        edit = real_agent.edit_file(
            desk.folder / "totals.py", "total = round(price)", "total = price"
        )
        desk.send(script(*edit, {"text": "Fixed now.", "think": "Round once", "gate": "answer"}))
        desk.sees("+total = price")
        screenshot(desk, "narrative-edit-approval")
        desk.click("Allow")
        desk.sees("Edited  totals.py  +1  −1")
        desk.sees("Fixed")
        desk.send("and add a test", steer=True)
        desk.sees("and add a test\nSteer")
        model_server.open_gate("answer")
        desk.sees("1 file  +1  −1")
        screenshot(desk, "narrative-run")
        assert desk.call(operations.RUN_LIST, thread=desk.thread_id).items[0].status == "succeeded"


def test_a_growing_reply_is_told_by_itself_and_paints_only_its_row(desk, tmp_path, monkeypatch):
    desk.new_thread("fake")
    more, end = tmp_path / "more", tmp_path / "end"
    steps = ({"say": "First.\n\nSecond"}, {"wait_for": more}, {"say": " grows"}, {"wait_for": end})
    run = desk.play(*steps)
    desk.sees("Second")
    alone, areas, tell_more = [], [], StoryTeller.tell_more
    monkeypatch.setattr(
        StoryTeller, "tell_more", lambda *a: alone.append(tell_more(*a)) or alone[-1]
    )
    monkeypatch.setattr(desk.view.viewport(), "update", lambda *area: areas.append(area))
    desk.field.setFocus()
    more.touch()
    desk.sees("Second grows")
    _, y, layout = desk.view.scroller.visible[-1]
    assert alone == [True]
    assert (0, y, desk.view.viewport().width(), layout.height) in areas
    assert () not in areas
    end.touch()
    desk.ended(run)
