"""Where threads work, how they are put away, and races."""

import sys
from pathlib import Path

import pytest
from PySide6.QtCore import Qt

from tests.support.repositories import commit, git, make_repository
from treadle.ui.checks.output import OutputView
from treadle.ui.kit.undo_toast import UndoToast
from treadle_engine.contracts import operations

CONTROL = Qt.KeyboardModifier.ControlModifier
SHIFT = Qt.KeyboardModifier.ShiftModifier


@pytest.fixture
def repository(ledger):
    return make_repository(ledger, {"totals.py": "RATE = 1\n", ".gitignore": "*.cache\n"})


@pytest.fixture
def new_thread(call, ledger_project):
    def new_thread(title, **place):
        fields = {"agent": "shell", "authority": "full", "title": title, **place}
        return call(operations.THREAD_NEW, project=ledger_project.id, **fields)

    return new_thread


def wait_for_runs(window, count):
    window.until(lambda: window.activity.thread.runs == count and not window.activity.live)


def test_a_worktree_is_chosen_set_up_shared_opened_and_listed(
    window, repository, new_thread, call, tmp_path, screenshot
):
    git(repository, "branch", "release")
    commit(repository, {".treadle.toml": '[worktree]\nsetup = "echo Preparing; sleep 600"\n'})
    thread = new_thread("Raise the rate")
    window.open_thread(thread)
    window.click("Workspace")
    window.see("Where this thread works")
    screenshot(window.frame, "workspace-choice")
    window.click("A new worktree from another branch…")
    window.click("release")
    window.until(lambda: window.fact("workspace") == "new worktree from release")
    window.click("Review and trust")
    window.click("Trust")
    window.wait_for_preflight()

    window.send("echo 'RATE = 2' > totals.py")
    window.see("Waits for the worktree's setup.")
    window.see("Preparing")
    [skip] = window.until(
        lambda: [b for b in window.buttons("Skip") if window.dock.isAncestorOf(b)]
    )
    screenshot(window.frame, "setup")
    skip.click()
    wait_for_runs(window, 1)
    workspace = Path(window.activity.thread.workspace)
    assert (workspace / "totals.py").read_text() == "RATE = 2\n"
    assert (repository / "totals.py").read_text() == "RATE = 1\n"

    call(operations.SETTINGS_UPDATE, editor="no-such-editor --wait")
    window.until(lambda: window.bench.link.settings.editor)
    window.click("Workspace")
    window.see("Its work lands on release.")
    window.click("Open in editor")
    assert "no-such-editor" in window.until(lambda: window.bench.link.failures).pop()
    window.click("Dismiss")
    opened = tmp_path / "opened"
    editor = tmp_path / "my editor.py"
    editor.write_text(f"import sys\nopen({str(opened)!r}, 'w').write(sys.argv[1])\n")
    window.command("Settings: editor")
    window.field("Editor command").clear()
    window.qtbot.keyClicks(window.field("Editor command"), f"{sys.executable} '{editor}'")
    window.until(lambda: window.bench.link.settings.editor.endswith("py'"))
    window.click("Close")
    window.choose_from_menu("Open in editor")
    window.until(lambda: opened.exists() and opened.read_text() == str(workspace))

    window.click("Evidence")
    other = new_thread("Review it")
    window.open_thread(other)
    evidence = window.bench.desk.evidence
    assert evidence.isVisible()
    assert evidence.thread_id == other.id
    window.click("Workspace")
    window.click("Share a worktree with a thread…")
    window.click("Raise the rate")
    window.until(lambda: window.activity.thread.workspace == str(workspace))

    window.click("Worktrees")
    window.see("“Raise the rate”, “Review it”")
    window.see("In use · ")
    assert not window.buttons("Remove…")
    screenshot(window.front(), "worktrees")


def test_a_thread_beside_one_at_work_gets_a_worktree(window, repository, new_thread, call):
    busy = new_thread("Busy")
    window.open_thread(busy)
    window.send("sleep 600")
    window.until(lambda: window.bench.open_thread.status == "working")
    window.press(Qt.Key.Key_N, CONTROL)
    window.until(lambda: window.bench.open_thread.id != busy.id)
    window.until(lambda: window.fact("workspace") == "new worktree from main")
    assert len(git(repository, "worktree", "list").splitlines()) == 1
    window.click("Workspace")
    window.click("The project’s own folder")
    window.until(lambda: window.fact("workspace") == "ledger-api on main")


def test_archive_undo_and_delete_leave_every_window_clean(
    window, repository, new_thread, call, screenshot
):
    bench = window.bench
    stays, thread = new_thread("Stays"), new_thread("Goes", worktree=True)
    window.open_thread(thread)
    commit(repository, {"totals.py": "RATE = 5\n"})
    window.send("echo 'RATE = 2' > totals.py")
    window.until(lambda: "collides" in [row.mark for row in bench.sidebar.threads.rows.rows])
    wait_for_runs(window, 1)
    window.see("Conflicts with main in totals.py")
    screenshot(window.frame, "collides")
    window.type("half a thought")
    window.press(Qt.Key.Key_W, CONTROL | SHIFT)
    window.see("Archived “Goes”")
    window.until(lambda: bench.open_thread.id == stays.id)
    window.until(lambda: window.row_titles() == ["ledger-api", "Stays"])
    screenshot(window.frame, "archived-toast")
    window.click("Undo")
    window.until(lambda: bench.open_thread.id == thread.id and not bench.open_thread.archived)
    assert window.composer.editor.text() == "half a thought"

    Path(thread.workspace, "model.cache").write_text("costly")
    window.choose_from_menu("Archive thread")
    window.see("Ignored files are not saved, and go with the folder: model.cache.")
    window.click("Archive")
    window.until(lambda: bench.open_thread.id == stays.id)
    window.click("Archived")
    window.see("ledger-api · archived just now · 1 run · worktree")
    screenshot(window.front(), "archived-list")
    window.click("Open")
    window.wait_for_preflight("Blocked")
    assert bench.open_thread.archived
    screenshot(window.frame, "archived-thread")
    window.choose_from_menu("Delete thread…")
    window.see("Uncommitted work is lost: totals.py.")
    screenshot(window.front(), "delete")
    window.press(Qt.Key.Key_Return)
    window.until(lambda: window.front() is window.frame)
    assert call(operations.THREAD_SHOW, thread=thread.id).archived
    window.choose_from_menu("Delete thread…")
    window.click("Delete")
    window.until(lambda: bench.open_thread.id == stays.id and window.front() is window.frame)
    assert not Path(thread.workspace).exists()
    assert not [each for each in window.frame.findChildren(UndoToast) if each.isVisible()]

    bench.desk.show_changes()
    window.type("never sent")
    bench.windows.open(stays.id)
    call(operations.THREAD_DELETE, thread=stays.id)
    window.until(lambda: not bench.windows.by_thread)
    window.see("No thread is open")
    window.until(lambda: not bench.drafts.unsaved())
    window.click("New thread")
    window.until(lambda: window.dock)
    window.choose_from_menu("Delete project…")
    window.see("with 1 thread.")
    window.click("Delete the project")
    window.until(bench.welcome.isVisible)
    assert (repository / "totals.py").read_text() == "RATE = 5\n"


def test_a_race_is_started_compared_and_landed(window, repository, new_thread, call, screenshot):
    commit(repository, {".treadle.toml": '[checks]\ntests = "grep RATE totals.py"\n'})
    home = new_thread("Start here")
    call(operations.PROJECT_TRUST, project=home.project)
    window.open_thread(home)
    window.bench.racing.start(window.bench.desk)
    window.click("Start the race")
    window.see("Describe the outcome first.")
    window.field("Outcome").insertPlainText("echo RATE = $$ > totals.py; echo Set the rate")
    window.click("+ Add another")
    window.click("+ Add another")
    assert not window.buttons("+ Add another")
    window.click("Leave this one out")
    window.frame.resize(900, 600)
    screenshot(window.front(), "race-start")
    window.click("Start the race")
    window.until(lambda: window.bench.open_thread.race)
    assert call(operations.DRAFT_SHOW, thread=home.id).text == ""
    assert window.bench.drafts.of(home.id).text == ""

    window.click("Compare the race")
    window.until(lambda: window.text().count("✓ tests passed") == 3)
    assert all(f"Shell {number}" in window.text() for number in (1, 2, 3))
    screenshot(window.front(), "race")
    entries = call(operations.RACE_SHOW, race=window.bench.open_thread.race).entries
    winner = entries[1].thread
    window.click("Land…", 1)
    window.click("Land")
    window.until(lambda: window.front() is window.frame and len(window.row_titles()) == 3)
    window.see("Archived 2 other threads of the race")
    assert window.bench.open_thread.id == winner.id
    landed = (repository / "totals.py").read_text()
    assert landed == Path(winner.workspace, "totals.py").read_text() != "RATE = 1\n"
    window.frame.come_forward()
    window.until(window.frame.isActiveWindow)
    window.press(Qt.Key.Key_T, CONTROL | SHIFT)
    window.until(lambda: len(window.row_titles()) == 5)


def test_a_conflict_with_the_base_leads_on_and_a_retired_worktree_is_removed(
    window, repository, new_thread, call, screenshot
):
    commit(repository, {".treadle.toml": '[worktree]\nsetup = "echo No compiler; exit 2"\n'})
    home = new_thread("Home")
    call(operations.PROJECT_TRUST, project=home.project)
    thread = new_thread("Apart", worktree=True)
    window.open_thread(thread, "Blocked")
    window.click("Show the output")
    output = window.until(lambda: window.front().findChild(OutputView))
    window.until(lambda: "No compiler" in output.toPlainText())
    window.click("Close")
    window.click("Skip")
    window.wait_for_preflight()

    commit(repository, {"totals.py": "RATE = 5\n"})
    window.send("echo 'RATE = 2' > totals.py")
    window.click("Land to resolve…")
    window.click("Land")
    window.until(lambda: window.buttons("Send back to the agent"))
    window.see("Nothing was landed.")
    screenshot(window.frame, "landing-refused")
    assert "1 file changed" not in window.text()

    call(operations.THREAD_ARCHIVE, thread=thread.id)
    window.click("Worktrees")
    window.click("Remove…")
    window.click("Remove")
    window.until(lambda: not Path(thread.workspace).exists())
    window.click("Close")
    window.click("Archived")
    window.click("Unarchive")
    window.see("No archived thread to show.")
    file = Path(thread.workspace, "totals.py")
    window.until(lambda: file.exists() and file.read_text() == "RATE = 2\n")


def test_checks_are_skipped_and_a_neighbour_works_apart(window, repository, new_thread, call):
    commit(repository, {".treadle.toml": '[checks]\nslow = "sleep 600"\n'})
    thread, neighbour = new_thread("First"), new_thread("Second")
    call(operations.PROJECT_TRUST, project=thread.project)
    window.open_thread(thread)
    window.send("echo 'RATE = 2' > totals.py")
    window.see("slow running")
    window.send("sleep 600")
    window.until(lambda: window.activity.queue)
    window.click("Skip")
    window.until(lambda: window.activity.live and window.activity.thread.runs == 2)

    window.open_thread(neighbour)
    window.click("Work apart")
    window.click("A new worktree")
    window.until(lambda: window.fact("workspace") == "new worktree from main")


def test_the_composer_races_and_the_palette_changes_each_fact(
    window, repository, faulty_thread, call
):
    window.open_thread(faulty_thread)
    window.command("Change model…")
    window.click("large")
    window.until(lambda: window.fact("model") == "large")
    window.command("Change authority…")
    window.click("Full")
    window.until(lambda: window.fact("authority") == "authority Full")
    window.command("Change route…")
    window.click("Its own sign-in")

    window.type("true")
    window.click("Race…")
    window.pick("Agent", "Shell", 1)
    window.click("Start the race")
    window.until(lambda: window.bench.open_thread.race)
    entries = call(operations.RACE_SHOW, race=window.bench.open_thread.race).entries
    assert [(e.thread.agent, e.thread.model) for e in entries] == [
        ("faulty", "large"),
        ("shell", None),
    ]
    window.click("Compare the race")
    window.click("Keep", 1)
    window.see("Archived 1 other thread of the race")
    assert window.bench.open_thread.id == entries[1].thread.id

    window.open_thread(faulty_thread)
    window.command("Change agent…")
    window.click("Shell")
    window.until(lambda: window.fact("agent") == "Shell")
