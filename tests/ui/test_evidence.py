"""The evidence pane on a real engine, with the Shell agent making the changes."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QApplication

from tests.support.fake_agent import fake_script
from treadle.ui.evidence.revert import ask_to_revert
from treadle_engine.contracts import limits, operations

Key = Qt.Key
SHIFT = Qt.KeyboardModifier.ShiftModifier
CONTROL = Qt.KeyboardModifier.ControlModifier
LEFT = Qt.MouseButton.LeftButton
TOTALS = "".join(
    f'def amount_{n}(line):\n    return round(line.price * {n}, 2)  # "é😀"\n\n'
    for n in range(1, 16)
)
EDIT = "sed -i 's/ \\* 3, 2)/ * 3, places)/; s/ \\* 12, 2)/ * 12, 0)/' totals.py"


class Pane:
    def __init__(self, window):
        self.window = window
        self.pane = window.bench.desk.evidence
        self.tab = self.pane.changes
        self.view = self.tab.view

    def run(self, text):
        """Send, and review what came of it."""
        before = self.window.bench.desk.last_run
        self.window.send(text)
        desk = self.window.bench.desk
        self.window.until(lambda: desk.last_run and desk.last_run.id != (before and before.id))
        desk.show_changes(desk.last_run.id)
        self.window.until(lambda: self.tab.listed and self.tab.listed.run == desk.last_run.id)
        return desk.last_run

    def row(self, text, view=None):
        def texts(row):
            return [row.text, *(cell.text for cell in row.cells if cell)]

        def found():
            return [row for row in (view or self.view).rows if any(text in t for t in texts(row))]

        return self.window.until(found)[0]

    def point(self, row, x):
        self.view.reveal(row)
        rect = self.view.rect_of(row)
        return QPoint(rect.left() + x, rect.center().y())

    def click(self, row, x=20):
        self.window.qtbot.mouseClick(self.view.viewport(), LEFT, pos=self.point(row, x))

    def click_word(self, row, title):
        self.view.reveal(row)
        [spot] = [s for s in self.view.looks.spots(row, self.view.rect_of(row)) if s.title == title]
        self.window.qtbot.mouseClick(self.view.viewport(), LEFT, pos=spot.rect.center())

    def write(self, text):
        self.window.field("Comment").insertPlainText(text)

    def choose_scope(self, title):
        self.window.click("Scope")
        self.window.click(title)
        self.window.until(lambda: self.tab.listed)

    def come_back(self):
        """With no window manager, nothing gives the focus back after a dialog."""
        self.window.until(lambda: self.window.front() is self.window.frame)
        self.window.frame.come_forward()
        self.window.until(self.window.frame.isActiveWindow)


@pytest.fixture
def pane(window, shell_thread, ledger):
    (ledger / "totals.py").write_text(TOTALS)
    window.open_thread(shell_thread)
    return Pane(window)


def test_a_diff_is_read_unfolded_copied_and_split(pane, window, ledger, screenshot, call, link):
    (ledger / "dos.txt").write_bytes(b"one\r\ntwo\r\n")
    (ledger / "doc.py").write_text('"""\n' + "words\n" * 4 + '"""\npass\n')
    pane.run(
        "sed -i s/pass/return/ doc.py; "
        f"{EDIT}; printf 'one\\ntwo\\n' > dos.txt; printf '\\0\\1' > logo.bin; "
        "head -c 500000 /dev/zero | tr '\\0' x > one-line.json; echo hi > '<b>.txt'; "
        f"truncate -s {limits.SNAPSHOT_FILE_BYTES + 1} huge.iso"
    )
    window.see("6 files")
    # Its hunk begins inside a string.
    code = next(row for row in pane.row("words").file.rows if row.cells and row.cells[0].new == 7)
    assert window.until(lambda: code.colouring.syntax(code.cells[0])) == [(0, 6, "syntax_keyword")]
    assert pane.view.files["dos.txt"].flags == ["line endings"]
    for text in ("A binary file", "Too large to show", "huge.iso", "<b>.txt"):
        pane.row(text)
    screenshot(window.frame, "placeholders")

    pane.view.go_to_file("totals.py")
    pane.click(pane.row("4 unchanged lines"))
    assert pane.row("def amount_1(").cells[0].new == 1
    pane.click(pane.row("7 unchanged lines"))
    assert pane.row("price * 15").cells[0].new == 44

    looks, viewport = pane.view.looks, pane.view.viewport()
    start = pane.point(pane.row("def amount_3("), looks.gutter + 4 * looks.digit)
    window.qtbot.mousePress(viewport, LEFT, pos=start)
    window.qtbot.mouseMove(viewport, start + QPoint(6 * looks.digit, looks.line_height))
    window.qtbot.mouseRelease(viewport, LEFT)
    window.press(Key.Key_C, CONTROL)
    assert QApplication.clipboard().text() == "amount_3(line):\n    return"
    screenshot(window.frame, "unified")

    window.click("Split")
    changed = pane.row("3, places")
    assert [cell.kind for cell in changed.cells] == ["removed", "added"]
    assert pane.view.cursor_row is changed
    window.press(Key.Key_Up, SHIFT)
    window.press(Key.Key_C, CONTROL)
    assert QApplication.clipboard().text() == (
        'def amount_3(line):\n    return round(line.price * 3, places)  # "é😀"'
    )
    assert pane.view.accessibleDescription() == "Line 7: def amount_3(line):"
    window.bench.desk.setSizes([400, 800])
    screenshot(window.frame, "split")

    opened = ledger.parent / "opened"
    call(operations.SETTINGS_UPDATE, editor=f"""sh -c 'echo "$0" > {opened}'""")
    window.until(lambda: link.settings.editor)
    for key in (Key.Key_P, Key.Key_P, Key.Key_O):
        window.press(key)
    assert window.until(lambda: opened.exists() and opened.read_text()) == (
        f"{ledger}/one-line.json\n"
    )


def test_comments_are_kept_and_sent_as_one_review(pane, window, call, shell_thread, screenshot):
    pane.run(EDIT)
    pane.click(pane.row("3, places"))
    pane.write("Yen has no cents.")
    # Turning to another line saves the first.
    pane.click(pane.row("12, 2)"))
    first = pane.row("Yen has no cents.")
    assert "3, places" in pane.view.rows[first.index - 1].cells[0].text
    window.see("Comment on totals.py, removed line 35")
    pane.write("Why drop this?")
    window.press(Key.Key_Escape)
    assert pane.view.hasFocus()
    screenshot(window.frame, "commenting")

    other = call(operations.THREAD_NEW, project=shell_thread.project, agent="shell")
    pane.pane.show_thread(other.id)
    window.see("Changes appear here when a run ends.")
    assert pane.tab.editor.isHidden()
    pane.pane.show_thread(shell_thread.id)
    assert window.field("Comment").toPlainText() == "Why drop this?"
    window.click("Save comment")
    window.see("2 comments")

    pane.click_word(pane.row("Yen has no cents."), "Edit")
    pane.write(" Ask the currency.")
    window.press(Key.Key_Return)
    pane.row("Yen has no cents. Ask the currency.")
    call(operations.COMMENT_ADD, thread=shell_thread.id, path="totals.py", line=2, text="Hidden")
    pane.click_word(pane.row("Line 2: "), "×")
    window.until(lambda: len(pane.tab.comments) == 2)
    window.frame.resize(900, 600)
    screenshot(window.frame, "comments-narrow")

    window.click("Send review")
    screenshot(window.front(), "send-review")
    window.click("Send")
    pane.come_back()
    window.see("Nothing is left to review.")
    runs = call(operations.RUN_LIST, thread=shell_thread.id).items
    [review] = [run.text for run in runs if run.text != EDIT]
    assert "Ask the currency." in review and "Why drop this?" in review and "Hidden" not in review


def test_scopes_and_reverts_of_a_hunk_and_a_run(pane, window, ledger, link, screenshot):
    totals = ledger / "totals.py"
    first = pane.run(f"{EDIT}; echo one > notes.txt")
    window.click("Mark reviewed")
    window.see("Nothing is left to review.")
    pane.run("echo two > notes.txt")
    pane.choose_scope("Unreviewed")
    assert list(pane.view.files) == ["notes.txt"]
    pane.choose_scope("All changes")
    assert list(pane.view.files) == ["notes.txt", "totals.py"]

    pane.pane.show_changes(first.id, "totals.py")
    pane.click_word(pane.row("20 unchanged lines"), "Revert hunk")
    window.see("The revert would change 1 file")
    assert pane.row("12, 2)", window.front().view).cells[0].kind == "added"
    screenshot(window.front(), "revert-hunk")
    totals.write_text(totals.read_text() + "# mine\n")
    window.click("Revert")
    window.see("The files changed while this was open")
    window.click("Revert")
    pane.come_back()
    assert totals.read_text() == TOTALS.replace("* 3, 2)", "* 3, places)") + "# mine\n"

    ask_to_revert(link, pane.pane, first.thread, first.id)
    window.see("Later work is in the way in notes.txt")
    assert not window.buttons("Revert")
    screenshot(window.front(), "revert-conflict")
    window.click("Leave that file out")
    window.click("Revert")
    pane.come_back()
    assert totals.read_text() == TOTALS + "# mine\n"
    assert (ledger / "notes.txt").read_text() == "two\n"


def test_what_changed_meanwhile_is_reverted_only_when_ticked(
    window, faulty_thread, ledger, link, screenshot
):
    window.open_thread(faulty_thread)
    pane = Pane(window)
    writes = [{"write": name, "text": "mine\n"} for name in ("note.txt", "plan.txt")]
    run = pane.run(fake_script(*writes, {"say": "Done"}))
    assert pane.row("Also changed meanwhile").index < pane.row("note.txt").index
    screenshot(window.frame, "meanwhile")

    ask_to_revert(link, pane.pane, run.thread, run.id)
    window.see("There is nothing to revert.")
    others = window.front().others
    others.setCurrentRow(0)
    window.qtbot.keyClick(others, Key.Key_Space)
    window.see("The revert would change 1 file")
    screenshot(window.front(), "revert-meanwhile")
    window.click("Revert")
    pane.come_back()
    assert [path.name for path in ledger.iterdir()] == ["plan.txt"]


def test_only_files_in_view_are_read(pane, window):
    pane.run("seq 5000 > big.txt; for n in $(seq 100 199); do echo $n > file$n; done")
    window.see("101 files")
    pane.row("5000")
    pane.view.setFocus()
    menu_key = QContextMenuEvent(QContextMenuEvent.Reason.Keyboard, QPoint(), QPoint())
    QApplication.sendEvent(pane.view, menu_key)
    window.choose_from_menu("Expand all files")
    window.press(Key.Key_End)
    window.until(lambda: pane.view.files["file199"].patch)
    assert pane.view.files["file199"].rows[-1] in pane.view.visible_rows()
    assert sum(file.patch is not None for file in pane.view.files.values()) < 30


def test_a_shell_outlasts_a_visit_to_another_thread(
    pane, window, call, shell_thread, ledger, screenshot
):
    terminal = pane.pane.terminal

    def enter(command):
        window.until(lambda: terminal.view and terminal.view.text().strip())
        window.qtbot.keyClicks(terminal.view.console, command)
        window.qtbot.keyClick(terminal.view.console, Key.Key_Return)

    pane.run("true")
    window.see("This run changed no files.")
    pane.pane.show_terminal()
    enter("KEPT=$((6*7)); ls")
    window.until(lambda: "totals.py" in terminal.view.text())
    screenshot(window.frame, "terminal")

    other = call(operations.THREAD_NEW, project=shell_thread.project, agent="shell")
    pane.pane.show_thread(other.id)
    window.see("This thread has no shell yet.")
    pane.pane.show_thread(shell_thread.id)
    enter("echo $KEPT > kept; exit")
    window.click("Start a new shell")
    assert (ledger / "kept").read_text() == "42\n"
    enter("echo new-$KEPT-shell")
    window.until(lambda: "new--shell" in terminal.view.text())
