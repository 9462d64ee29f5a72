import pytest
from PySide6.QtCore import Qt

from tests.support.fake_agent import fake_script
from treadle.ui.commands.table import COMMANDS
from treadle.ui.palette.entries import Entry, matching, thread_entries
from treadle.ui.palette.view import Palette
from treadle.ui.theme import theme
from treadle_engine.contracts import operations
from treadle_engine.contracts.system import Settings
from treadle_engine.contracts.threads import STARTED_ELSEWHERE

CONTROL = Qt.KeyboardModifier.ControlModifier


def search(window, text):
    if not isinstance(window.front(), Palette):
        window.press(Qt.Key.Key_K, CONTROL)
    palette = window.front()
    palette.field.setText(text)
    window.until(lambda: palette.status.text() != "Searching…")
    return palette


def titles(palette):
    return [entry.title for entry in palette.results.entries]


def test_it_runs_commands_and_opens_threads_by_title(window, shell_thread, call, screenshot):
    other = call(operations.THREAD_NEW, project=shell_thread.project, title="Darken the header")
    window.open_thread(shell_thread)
    window.click("Search or run a command")
    assert titles(window.front())[:3] == ["Recent threads", "Darken the header", "Commands"]
    screenshot(window.frame, "palette")
    window.press(Qt.Key.Key_N, CONTROL)
    window.press(Qt.Key.Key_Escape)
    assert window.composer.editor.hasFocus()

    palette = search(window, "DARK")
    assert titles(palette) == ["Commands", "Use the dark theme", "Threads", "Darken the header"]
    window.press(Qt.Key.Key_Return)
    window.until(lambda: theme().dark)
    assert window.bench.open_thread.id == shell_thread.id

    assert titles(search(window, "dark")) == ["Threads", "Darken the header"]
    window.press(Qt.Key.Key_Return)
    assert window.bench.open_thread.id == other.id
    assert window.composer.editor.hasFocus()


def test_a_hit_is_marked_and_opens_its_item(window, shell_thread, call, screenshot, monkeypatch):
    monkeypatch.setattr("treadle.ui.palette.view._HITS_AT_ONCE", 1)
    call(operations.THREAD_UPDATE, thread=shell_thread.id, title="Invoices")
    for text in ("echo '😀 <b>total</b> is off, by rou''nding twice'", "seq 200; echo rou''nded"):
        run = call(operations.THREAD_SEND, thread=shell_thread.id, text=text)
    call(operations.RUN_WAIT, run=run.id)
    call(operations.THREAD_MARK_READ, thread=shell_thread.id)
    window.open_thread(call(operations.THREAD_NEW, project=shell_thread.project))

    for odd in ('"', "NEAR( * AND", "zz%_\\"):
        search(window, odd)
        window.see("No command, thread or message has those words.")
    palette = search(window, "round")
    assert titles(palette)[-1] == "Show older matches"
    window.press(Qt.Key.Key_Down)
    window.press(Qt.Key.Key_Return)
    window.until(lambda: "twice" in "".join(titles(palette)))
    screenshot(window.frame, "palette-hits")
    while "twice" not in palette.results.current.title:
        window.press(Qt.Key.Key_Down)
    hit = palette.results.current
    assert [hit.title[start:end] for start, end in hit.marks] == ["rounding"]
    assert hit.source == "ledger-api › Invoices"
    window.press(Qt.Key.Key_Return)
    window.until(lambda: window.front() is window.frame)
    window.see("<b>total</b> is off, by rounding twice")


def test_a_hit_deep_in_a_long_reply_opens_at_its_word(window, faulty_thread, call):
    filler = "".join(f"Paragraph {number}.\n\n" for number in range(80))
    reply = fake_script({"say": f"{filler}A quok"}, {"say": f"ka is here.\n\n{filler}"})
    call(
        operations.RUN_WAIT,
        run=call(operations.THREAD_SEND, thread=faulty_thread.id, text=reply).id,
    )
    window.open_thread(call(operations.THREAD_NEW, project=faulty_thread.project))
    search(window, "quokka")
    window.press(Qt.Key.Key_Return)
    highlights = window.bench.page.narrative.highlights
    window.until(lambda: highlights.match)
    assert "A quokka is here." in window.text()


def test_the_shortcuts_are_listed_and_follow_the_send_key(window, shell_thread, call, screenshot):
    window.open_thread(shell_thread)
    call(operations.SETTINGS_UPDATE, send_key="ctrl_enter")
    window.until(lambda: window.bench.link.settings.send_key == "ctrl_enter")
    window.frame.resize(900, 600)
    window.press(Qt.Key.Key_Slash, CONTROL)
    window.see("Steer with this message\nCtrl+Shift+Enter")
    window.see("Send or queue\nCtrl+Enter")
    screenshot(window.front(), "shortcuts")


def test_larger_text_gets_taller_rows(window, shell_thread, call, screenshot):
    window.open_thread(shell_thread)
    window.frame.resize(900, 600)
    call(operations.SETTINGS_UPDATE, text_percent=190)
    window.until(lambda: theme().text_percent == 190)
    window.press(Qt.Key.Key_Equal, CONTROL)
    window.until(lambda: theme().text_percent == 200)
    threads = window.bench.sidebar.threads
    assert threads.sizeHintForRow(1) > threads.fontMetrics().height()
    window.press(Qt.Key.Key_K, CONTROL)
    screenshot(window.frame, "large-text")


def test_every_word_must_match_and_word_starts_come_first():
    entries = [Entry("Unpin thread"), Entry("Pin thread"), Entry("Pin (all)")]
    assert [each.title for each in matching("thr pin", entries)] == ["Pin thread", "Unpin thread"]
    assert [each.marks for each in matching("(a", entries)] == [((4, 6),)]


@pytest.mark.parametrize("send_key", ["enter", "ctrl_enter"])
def test_no_two_commands_share_a_shortcut(send_key):
    settings = Settings(send_key=send_key)
    keys = [each.keys(settings) for group in COMMANDS.values() for each in group if each.shortcut]
    assert len(keys) == len(set(keys))


def test_a_stand_in_is_found_by_the_title_that_the_sidebar_shows(window, shell_thread):
    overview = window.bench.overview
    fields = {"id": "stand-in", "foreign": "codex:1", "title": f"Codex thread {STARTED_ELSEWHERE}"}
    overview.include(shell_thread.model_copy(update=fields))
    overview.foreign.note_title("codex:1", "Profile the import")
    [found] = thread_entries("profile", overview, None, window.bench.show_item)
    assert (found.thread, found.title) == ("stand-in", "Profile the import")
