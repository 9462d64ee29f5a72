from PySide6.QtCore import Qt

from tests.support.fake_agent import fake_script
from treadle.ui.evidence.changes import FILES_AT_ONCE
from treadle.ui.evidence.diff_view import DiffView
from treadle.ui.evidence.patch import LONGEST_LINE, Line, read_patch
from treadle_engine.contracts import limits


def test_lines_are_numbered_across_hunks():
    patch = "@@ -3,2 +3,3 @@\n a\n-b\n+c\n+d\n@@ -9 +10 @@ def f():\n--- e\n+++ f\n\\ No newline\n"
    assert list(read_patch(patch)) == [
        Line("note", "2 unchanged lines"),
        Line("context", "a", 3),
        Line("removed", "b", 4),
        Line("added", "c", 4),
        Line("added", "d", 5),
        Line("note", "4 unchanged lines"),
        Line("removed", "-- e", 9),
        Line("added", "++ f", 10),
        Line("note", "No newline"),
    ]


def test_line_endings_show_only_where_they_differ():
    assert [line.text for line in read_patch("@@ -1 +1 @@\n-a\r\n+b\r\n")] == ["a", "b"]
    assert [line.text for line in read_patch("@@ -1 +1 @@\n-a\r\n+a\n")] == ["a^M", "a"]


def test_odd_lines_stay_one_row_each(qtbot):
    view = DiffView("odd", f"@@ -0,0 +1,2 @@\n+a\rb\u2029c\u2028d\n+{'x' * 500_000}\n")
    qtbot.addWidget(view)
    assert view.blockCount() == len(view.lines) == 2
    assert view.lines[1].text == "x" * LONGEST_LINE + " … and 499,000 more characters"


def test_many_files_are_listed_in_batches_with_what_was_skipped(window, shell_thread, screenshot):
    window.open_thread(shell_thread)
    window.send(
        f"printf '\\0\\1' > a.bin; truncate -s {limits.SNAPSHOT_FILE_BYTES + 1} huge.iso; "
        f"for n in $(seq {FILES_AT_ONCE}); do echo $n > file$n; done"
    )
    window.until(lambda: window.bench.desk.last_run)
    window.press(Qt.Key.Key_D, Qt.KeyboardModifier.ControlModifier)
    window.see(f"{FILES_AT_ONCE + 1} files")
    window.see("A binary file")
    window.see("huge.iso")
    screenshot(window.frame, "many-files")
    window.click("Show more (1 left)")
    assert len(window.bench.desk.evidence.changes.cards) == FILES_AT_ONCE + 1


def test_what_the_agent_did_not_report_is_set_apart(window, faulty_thread):
    window.open_thread(faulty_thread)
    window.send(fake_script({"write": "note.txt", "text": "mine\n"}, {"say": "Done"}))
    window.click("Review")
    window.see("Also changed meanwhile")
    diff = window.until(lambda: window.bench.desk.evidence.findChild(DiffView))
    assert diff.lines == [Line("added", "mine", 1)]
