import random
from datetime import timedelta

import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import (
    QContextMenuEvent,
    QDragEnterEvent,
    QDropEvent,
    QFontMetrics,
    QTextDocumentFragment,
)
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel

from treadle.ui.kit.elide import elided
from treadle.ui.sidebar.row import RECENT_THREADS, Row
from treadle.ui.sidebar.rows import Rows
from treadle.ui.theme import theme
from treadle_engine.contracts import limits, operations
from treadle_engine.contracts.threads import Thread

CONTROL = Qt.KeyboardModifier.ControlModifier


def drop(widget, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path))])
    how = (
        Qt.DropAction.CopyAction,
        data,
        Qt.MouseButton.LeftButton,
        Qt.KeyboardModifier.NoModifier,
    )
    for event in (QDragEnterEvent, QDropEvent):
        QApplication.sendEvent(widget, event(QPointF(9, 9), *how))


def changed(thread, **fields):
    return thread.model_copy(update=fields | {"revision": thread.revision + 1})


def row_of(window, row_id):
    rows = window.bench.sidebar.threads.rows
    return rows.rows[rows.index_of(row_id).row()]


def test_a_dropped_folder_opens_a_thread(window, ledger):
    drop(window.bench.welcome, ledger)
    window.wait_for_preflight()
    assert window.row_titles() == ["ledger-api", "New thread"]
    assert window.frame.windowTitle() == "New thread · Treadle"


def test_a_missing_folder_is_refused_in_words(window, link, tmp_path):
    drop(window.bench.welcome, tmp_path / "gone")
    window.see(str(tmp_path / "gone"))
    assert window.row_titles() == []
    link.failures.clear()


def test_plus_reuses_the_thread_that_has_no_run(window, ledger_project):
    window.click_row(ledger_project.id)
    window.click_row(ledger_project.id)
    window.wait_for_preflight()
    first = window.dock.watch.thread_id
    window.send("true")
    window.until(lambda: window.activity.live)
    assert len(window.row_titles()) == 2
    window.press(Qt.Key.Key_N, CONTROL)
    window.until(lambda: window.dock.watch.thread_id != first)
    window.until(lambda: window.row_titles() == ["ledger-api", "New thread", "true"])


def test_threads_nest_pin_and_rename(window, ledger_project, call):
    def new(title, **fields):
        return call(operations.THREAD_NEW, project=ledger_project.id, title=title, **fields)

    release = new("Release")
    new("Notes", parent=release.id)
    new("Rounding")
    window.until(lambda: window.row_titles()[1:] == ["Rounding", "Release", "  Notes"])
    window.open_thread(release)
    window.choose_from_menu("Pin thread")
    window.until(lambda: window.row_titles()[1:] == ["Release", "  Notes", "Rounding"])

    window.choose_from_menu("Rename thread…")
    window.field("Name").setText("  ")
    window.click("Save")
    window.see("That title cannot be used.")
    window.field("Name").setText("Release 2.4")
    window.click("Save")
    window.until(lambda: window.bench.page.header.title.text() == "Release 2.4")


def test_more_threads_than_a_page_are_all_listed(window, ledger_project, call, monkeypatch):
    monkeypatch.setattr(limits, "PAGE_ITEMS", 3)
    for number in range(8):
        call(operations.THREAD_NEW, project=ledger_project.id, title=f"Thread {number}")
    call(operations.PROJECT_UPDATE, project=ledger_project.id, name="renamed")
    window.until(lambda: window.row_titles()[:1] == ["renamed"])
    assert window.row_titles()[1:] == [f"Thread {number}" for number in reversed(range(8))]


def test_the_arrow_keys_walk_the_threads(window, shell_thread, call):
    newer = call(operations.THREAD_NEW, project=shell_thread.project)
    window.open_thread(newer)
    window.bench.sidebar.threads.setFocus()
    window.press(Qt.Key.Key_Down)
    assert window.bench.open_thread.id == shell_thread.id
    assert window.bench.sidebar.threads.hasFocus()
    window.press(Qt.Key.Key_Return)
    assert window.composer.editor.hasFocus()
    window.press(Qt.Key.Key_PageUp, CONTROL)
    assert window.bench.open_thread.id == newer.id


def test_needs_you_lists_what_each_asks_and_opens_it(window, shell_thread, call, screenshot):
    window.open_thread(shell_thread)
    assert window.bench.sidebar.count.isHidden()
    window.click("Needs you")
    window.see("Nothing waits for you.")
    window.press(Qt.Key.Key_Escape)
    waiting = []
    for title, text in (("Lint", "make lint"), ("Test", "make test")):
        thread = call(
            operations.THREAD_NEW, project=shell_thread.project, agent="shell", title=title
        )
        call(operations.THREAD_SEND, thread=thread.id, text=text)
        waiting.append(thread)
        window.until(lambda: window.bench.sidebar.count.text() == str(len(waiting)))
    first, second = window.bench.overview.needs
    window.click("Needs you")
    window.see("ledger-api › Test")
    window.see("make test")
    screenshot(window.frame, "needs-you")
    window.click(second.title, nth=1)
    assert window.bench.open_thread.id == waiting[1].id
    window.see("make test")

    call(operations.THREAD_STOP, thread=second.thread)
    window.until(lambda: window.bench.overview.needs == [first])
    window.press(Qt.Key.Key_J, CONTROL)
    assert window.bench.open_thread.id == waiting[0].id
    window.until(window.bench.page.narrative.hasFocus)
    window.wait_for_preflight("Waiting for you")


def test_a_rows_menu_marks_it_read_and_unread_without_opening_it(window, shell_thread, call):
    other = call(operations.THREAD_NEW, project=shell_thread.project)
    window.open_thread(other)
    call(operations.THREAD_SEND, thread=shell_thread.id, text="true")
    window.until(lambda: row_of(window, shell_thread.id).mark == "unread")
    for title, mark in (("Mark as read", None), ("Mark as unread", "unread")):
        threads = window.bench.sidebar.threads
        point = threads.visualRect(threads.rows.index_of(shell_thread.id)).center()
        menu_event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, point)
        QApplication.sendEvent(threads.viewport(), menu_event)
        window.choose_from_menu(title)
        window.until(lambda mark=mark: row_of(window, shell_thread.id).mark == mark)
    assert window.bench.open_thread.id == other.id


def test_a_collapsed_project_keeps_the_open_thread_and_shows_its_most_urgent_mark(
    window, shell_thread, call
):
    waiting = call(operations.THREAD_NEW, project=shell_thread.project, agent="shell")
    call(operations.THREAD_SEND, thread=waiting.id, text="make test")
    window.open_thread(shell_thread)
    window.press(Qt.Key.Key_E, CONTROL | Qt.KeyboardModifier.ShiftModifier)
    window.press(Qt.Key.Key_Left)
    window.press(Qt.Key.Key_Left)
    assert window.row_titles() == ["ledger-api", "New thread"]
    window.until(lambda: row_of(window, shell_thread.project).mark == "needs_you")

    next_launch = Rows(window.bench.overview, window.bench)
    window.bench.overview.reloaded.emit()
    assert [row.collapsed for row in next_launch.rows] == [True]
    window.press(Qt.Key.Key_Right)
    assert window.row_titles() == ["ledger-api", "make test", "New thread"]


def test_of_a_thousand_threads_the_recent_and_the_urgent_show_first(window, shell_thread):
    overview, threads = window.bench.overview, window.bench.sidebar.threads
    window.open_thread(shell_thread)
    for age in range(1, 1000):
        moment = shell_thread.created_at - timedelta(hours=age)
        fields = {"id": f"old-{age}", "title": f"Old {age}", "unread": age == 700}
        fields |= {"created_at": moment, "updated_at": moment}
        overview.threads.put(shell_thread.model_copy(update=fields))
    overview.reloaded.emit()
    assert window.row_titles()[RECENT_THREADS:] == ["Old 9", "Old 700", "Show 989 older"]

    window.click_row(f"{shell_thread.project}/more")
    assert len(window.row_titles()) == 1002
    threads.scrollTo(threads.rows.index_of("old-500"))
    in_view = threads.indexAt(QPoint(9, 9)).data()
    assert in_view.startswith("Old 4")
    overview.include(changed(overview.threads["old-999"], archived=True))
    assert len(window.row_titles()) == 1001
    assert threads.indexAt(QPoint(9, 9)).data() == in_view


def add_threads(overview, model, count, **fields):
    for age in range(1, count + 1):
        moment = model.created_at - timedelta(hours=age)
        own = {"id": f"old-{age}", "created_at": moment, "updated_at": moment}
        overview.threads.put(model.model_copy(update=own | fields))
    overview.reloaded.emit()


@pytest.mark.parametrize("shown", ["recent", "unread", "all"])
def test_a_change_looks_at_few_of_many_threads(window, shell_thread, call, monkeypatch, shown):
    window.open_thread(shell_thread)
    add_threads(window.bench.overview, shell_thread, 300, unread=shown == "unread")
    if shown == "all":
        window.click_row(f"{shell_thread.project}/more")
    looked_at = set()

    def note_look(thread, name):
        looked_at.add(id(thread))
        return object.__getattribute__(thread, name)

    monkeypatch.setattr(Thread, "__getattribute__", note_look)
    call(operations.THREAD_UPDATE, thread=shell_thread.id, title="Renamed")
    window.until(lambda: row_of(window, shell_thread.id).title == "Renamed")
    assert 0 < len(looked_at) < 100 < len(window.bench.overview.threads)


def test_rows_that_follow_changes_are_those_of_a_fresh_start(window, shell_thread):
    overview, rows = window.bench.overview, window.bench.sidebar.threads.rows
    window.until(lambda: rows.index_of(shell_thread.id).isValid())
    add_threads(overview, shell_thread, 30)
    fresh = Rows(overview, window.bench)
    overview.threads_changed.disconnect(fresh._follow_threads)
    chance = random.Random(8)
    for step in range(400):
        age = chance.randint(1, 30)
        name, values = chance.choice(
            [
                ("title", ["One", "Two"]),
                ("status", ["idle", "idle", "working", "failed"]),
                ("unread", [True, False, False]),
                ("pinned", [True, False, False]),
                ("archived", [True, False, False]),
                ("foreign", [f"codex:{age}", None, None, None]),
                ("parent", [f"old-{chance.randint(age + 1, 31)}", None]),
                ("updated_at", [shell_thread.updated_at + timedelta(seconds=step)]),
            ]
        )
        overview.include(changed(overview.find(f"old-{age}"), **{name: chance.choice(values)}))
        if step == 250:
            for each in (rows, fresh):
                each.show_more_or_fewer(Row("more", each.rows[0].project, ""))
        fresh._arrange_all()
        assert rows.rows == fresh.rows
        assert [rows.index_of(row.id).row() for row in rows.rows] == list(range(len(rows.rows)))


def test_a_shortened_title_never_ends_in_four_dots():
    metrics = QFontMetrics(theme().ui_font())
    title = "Fix it. Then wait... and test. Please"
    shown = {elided(title, metrics, width) for width in range(20, 400)}
    assert {"Fix it…", title} < shown
    assert not any(each.endswith(".…") for each in shown)


def test_the_mark_spins_only_while_a_thread_works(window, shell_thread):
    window.open_thread(shell_thread)
    spinner = window.bench.sidebar.threads.spinner
    assert not spinner.isActive()
    window.send("sleep 600")
    window.until(spinner.isActive)
    window.bench.sidebar.hide()
    assert not spinner.isActive()
    window.bench.sidebar.show()
    assert spinner.isActive()
    window.until(lambda: window.composer.can_stop)
    window.press(Qt.Key.Key_Period, CONTROL)
    window.until(lambda: not spinner.isActive())


def test_a_title_with_markup_stays_text_and_every_button_has_a_name(window, shell_thread, call):
    title = "<img src=x> R&D <b>now</b>"
    call(operations.THREAD_UPDATE, thread=shell_thread.id, title=title)
    window.open_thread(shell_thread)
    window.see(title)
    index = window.bench.sidebar.threads.rows.index_of(shell_thread.id)
    for tooltip in (
        window.bench.page.header.title.toolTip(),
        index.data(Qt.ItemDataRole.ToolTipRole),
    ):
        assert QTextDocumentFragment.fromHtml(tooltip).toPlainText() == title
    formats = {label.textFormat() for label in window.frame.findChildren(QLabel)}
    assert formats == {Qt.TextFormat.PlainText}
    for button in window.frame.findChildren(QAbstractButton):
        name = button.accessibleName() or button.text()
        is_put_away = button.isHidden() or button.parentWidget().isHidden()
        assert is_put_away or any(map(str.isalpha, name))
