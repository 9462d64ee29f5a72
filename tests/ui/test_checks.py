"""Checks and jobs in the window, with the Shell agent."""

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QApplication

from tests.support.repositories import git, make_repository
from tests.support.waiting import TIMEOUT
from treadle.ui.checks.output import OutputView
from treadle.ui.checks.tab import ChecksTab
from treadle.ui.checks.trust import TrustSheet
from treadle.ui.work.standing import StandingWatch
from treadle_engine.contracts import operations
from treadle_engine.contracts.jobs import JobOutput

MAKEFILE = "test:\n\t@grep -q exact totals.py || { echo 'Off by a cent' && exit 3; }\n"


def come_back(window):
    """As after using another program."""
    window.until(lambda: window.front() is window.frame)
    QApplication.sendEvent(window.frame, QEvent(QEvent.Type.WindowActivate))


@pytest.fixture
def quick_vigil(monkeypatch):
    monkeypatch.setattr("treadle.ui.work.standing._VIGIL_MILLISECONDS", 1000)


def outputs(window):
    views = window.front().findChildren(OutputView)
    return "\n".join(view.toPlainText() for view in views if view.isVisible())


def test_a_claim_gets_a_red_check_and_an_edit_makes_a_pass_stale(
    quick_vigil, window, ledger, shell_thread, call, screenshot, monkeypatch
):
    make_repository(ledger, {"Makefile": MAKEFILE, "totals.py": "rounded\n"})
    (ledger / "totals.py").write_text("rounded by hand\n")
    window.open_thread(shell_thread)
    window.send("echo almost > totals.py")
    window.see("None set up")
    window.click("Suggest checks")
    window.see("from Makefile")
    window.see("outside any sandbox")
    screenshot(window.frame, "checks-suggested")
    [suggested] = call(operations.CHECK_SUGGEST, project=shell_thread.project).items
    name = suggested.name
    window.click(f"Add {name}")
    window.see(f"○ {name} not run")

    window.send("echo nearly > totals.py && echo 'All tests pass.'")
    window.see(f"✗ {name} failed")
    window.see("run by Treadle on these exact files")
    window.until(lambda: "Off by a cent" in outputs(window))
    screenshot(window.frame, "checks-failed")
    window.click("Send back to the agent")
    window.until(lambda: window.activity.thread.runs == 3 and not window.activity.live)
    window.see("Off by a cent")

    window.send("echo exact > totals.py")
    window.see(f"✓ {name}   run by Treadle on these exact files")
    screenshot(window.frame, "checks-passed")
    (ledger / "totals.py").write_text("exact, and more\n")
    come_back(window)
    window.see(f"○ {name} stale   the files have changed since")
    window.see("stale, had passed")
    assert "these exact files" not in window.text()
    screenshot(window.frame, "checks-stale")
    window.click("Run checks")
    window.see(f"✓ {name}   run by Treadle on these exact files")

    # Nobody touches the window meanwhile.
    (ledger / "totals.py").write_text("exact, edited outside\n")
    window.see(f"○ {name} stale   the files have changed since")
    window.click("Run checks")
    window.see(f"✓ {name}   run by Treadle on these exact files")

    monkeypatch.setattr(StandingWatch, "_keep_vigil", lambda _: None)
    window.bench.desk.show_terminal()
    terminal = window.until(lambda: call(operations.TERMINAL_LIST, thread=shell_thread.id).items)[0]
    call(operations.TERMINAL_SEND, terminal=terminal.id, text="echo exact again > totals.py\n")
    window.see(f"○ {name} stale   the files have changed since")
    window.click("Run checks")
    window.see(f"✓ {name}   run by Treadle on these exact files")

    # The sheet takes no file that the user has not seen.
    window.click("Commit")
    window.field("Commit message").setPlainText("Keep totals exact")
    (ledger / "totals.py").write_text("exact, and\nmuch more\n")
    window.click("Commit")
    window.see("The files have changed since you looked")
    window.see("with your own edits")
    window.see("A file is committed whole, so your own edits to totals.py go in too.")
    assert git(ledger, "log", "--format=%s") == "Begin"
    screenshot(window.front(), "commit-stale")
    window.click("Commit")
    window.until(lambda: git(ledger, "log", "-1", "--format=%s") == "Keep totals exact")
    assert git(ledger, "show", "HEAD:totals.py") == "exact, and\nmuch more"
    window.see("Committed")
    window.until(lambda: not window.buttons("Commit"))
    window.frame.resize(900, 600)
    screenshot(window.frame, "checks-narrow")


def test_only_the_text_that_was_read_is_trusted(window, ledger, shell_thread, call, screenshot):
    def config():
        return call(operations.PROJECT_CONFIG, project=shell_thread.project)

    def shown():
        return window.field("The project’s commands").toPlainText()

    file = ledger / ".treadle.toml"
    file.write_text('[checks]\ntests = "echo <b>one</b>"\n')
    window.open_thread(shell_thread)
    window.send("touch totals.py")
    window.see("Nothing in .treadle.toml runs until you trust it.")
    window.click("Read it")
    assert shown() == '[checks]\ntests = "echo <b>one</b>"'
    window.see("outside any sandbox")
    window.qtbot.keyClick(window.field("The project’s commands"), Qt.Key.Key_Return)
    assert config().trust == "untrusted"
    assert isinstance(window.front(), TrustSheet)

    file.write_text('[checks]\ntests = "echo \u202etwo"\n')
    window.click("Trust")
    window.see("The file changed while this was open")
    assert "echo ⟨U+202E⟩two" in shown()
    assert config().trust == "untrusted"
    window.front().on_demand.setChecked(True)
    window.click("Trust")
    window.until(lambda: window.front() is window.frame)
    assert config().trust == "on_demand"
    window.see("○ tests not run")

    file.write_text('[checks]\ntests = "echo started; sleep 600"\n')
    come_back(window)
    window.see(".treadle.toml has changed since you trusted it")
    window.click("Read it")
    assert shown().split("\n")[1:] == [
        '− tests = "echo ⟨U+202E⟩two"',
        '+ tests = "echo started; sleep 600"',
    ]
    screenshot(window.front(), "trust-changed")
    window.click("Trust")
    window.click("Details")
    window.click("Run all")
    window.see("● tests running")
    window.until(lambda: "started" in outputs(window))
    screenshot(window.frame, "checks-running")
    window.click("Stop tests")
    window.see("tests skipped")

    file.write_text("[checks]\ntests = 3\n")
    come_back(window)
    tab = window.frame.findChild(ChecksTab)
    window.see("line 2")
    window.until(lambda: tab.isVisible() and not window.buttons("Run all"))
    screenshot(window.frame, "checks-mistake")


def test_setup_shows_its_output_and_can_be_retried(window, ledger, call, tmp_path, screenshot):
    setup = f"echo Fetching packages; test -e {tmp_path}/online || exit 7; sleep 600"
    make_repository(ledger, {".treadle.toml": f'[worktree]\nsetup = "{setup}"\n'})
    project = call(operations.PROJECT_ADD, path=str(ledger)).id
    call(operations.PROJECT_TRUST, project=project)
    thread = call(
        operations.THREAD_NEW, project=project, agent="shell", authority="full", worktree=True
    )
    window.click_row(thread.id)
    narrative = window.bench.page.narrative
    window.until(narrative.isVisible)
    window.see("\nFetching packages")
    window.until(lambda: window.buttons("Retry"))
    screenshot(window.frame, "setup-failed")
    window.click("Output")
    window.until(lambda: "Fetching packages" in outputs(window))
    screenshot(window.front(), "job-sheet")
    (tmp_path / "online").touch()
    with window.qtbot.waitSignal(window.front().replaced, timeout=TIMEOUT * 1000):
        window.click("Retry")
    window.click("Close")
    window.until(lambda: window.front() is window.frame and window.buttons("Cancel"))
    screenshot(window.frame, "setup-running")
    window.click("Cancel")
    window.until(lambda: not window.buttons("Cancel"))
    assert call(operations.JOB_LIST, thread=thread.id).items[0].status == "cancelled"


@pytest.mark.parametrize(
    ("pieces", "shown"),
    [
        (["\x1b[3", "1mred\x1b[0m\r", "\nnext"], "red\nnext"),
        (["10%\r", "50%\r", "done\n"], "done\n"),
        (["<b>", "x" * 100_000 + "end"], f"<b>{'x' * 997} […] {'x' * 997}end"),
        (["line\n" * 9000 + "last"], "[Earlier output is left out.]\n" + "line\n" * 4998 + "last"),
    ],
    ids=["split escape", "progress", "one huge line", "many lines"],
)
def test_output_reads_as_a_terminal_would_leave_it(qtbot, pieces, shown):
    view = OutputView(link=None)
    qtbot.addWidget(view)
    for text in pieces:
        view.add(JobOutput(text=text, offset=0, ended=False))
    assert view.toPlainText() == shown
