from PySide6.QtCore import QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QTextDocumentFragment
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QMenu

from treadle.ui.commands import COMMANDS
from treadle.ui.theme import theme
from treadle_engine.contracts import limits, operations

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
        QApplication.sendEvent(widget, event(QPoint(9, 9), *how))


def choose_from_menu(window, title):
    window.click("Menu")
    menu = window.until(QApplication.activePopupWidget)
    assert isinstance(menu, QMenu)
    [action] = [each for each in menu.actions() if each.isVisible() and each.text() == title]
    centre = menu.actionGeometry(action).center()
    window.qtbot.mouseClick(menu, Qt.MouseButton.LeftButton, pos=centre)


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
    choose_from_menu(window, "Pin thread")
    window.until(lambda: window.row_titles()[1:] == ["Release", "  Notes", "Rounding"])

    choose_from_menu(window, "Rename thread…")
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


def test_needs_you_counts_and_opens_what_waits(window, shell_thread, call, screenshot):
    window.open_thread(shell_thread)
    assert window.bench.sidebar.count.isHidden()
    for text in ("make lint", "make test"):
        waiting = call(operations.THREAD_NEW, project=shell_thread.project, agent="shell")
        call(operations.THREAD_SEND, thread=waiting.id, text=text)
    window.until(lambda: window.bench.sidebar.count.text() == "2")
    window.click("Needs you")
    screenshot(window.frame, "needs-you")
    window.click("ledger-api › make test")
    assert window.bench.open_thread.id == waiting.id


def test_the_mark_spins_only_while_a_thread_works(window, shell_thread):
    window.open_thread(shell_thread)
    spinner = window.bench.sidebar.threads.spinner
    assert not spinner.isActive()
    window.send("sleep 600")
    window.until(spinner.isActive)
    window.until(lambda: window.composer.can_stop)
    window.press(Qt.Key.Key_Period, CONTROL)
    window.until(lambda: not spinner.isActive())


def test_settings_choose_the_theme_and_revoke_approvals(window, shell_thread, call, screenshot):
    call(operations.THREAD_UPDATE, thread=shell_thread.id, authority="ask")
    window.open_thread(shell_thread)
    window.send("echo standing")
    [action] = window.until(lambda: window.activity.actions)
    window.click(action.labels["allow_project"])
    window.click("Settings")
    window.see("In every thread of ledger-api")
    screenshot(window.front(), "settings")
    window.click("Revoke")
    window.see("None yet.")
    assert call(operations.RULE_LIST).items == []

    window.click("Dark")
    window.until(lambda: theme().dark)
    assert call(operations.SETTINGS_SHOW).theme == "dark"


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
        assert button.isHidden() or any(map(str.isalpha, name))


def test_no_two_commands_share_a_shortcut():
    shortcuts = [command.shortcut for command in COMMANDS if command.shortcut]
    assert len(shortcuts) == len(set(shortcuts))
