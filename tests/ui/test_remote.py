"""Threads on another machine, in the window, over a real sshd."""

import pytest
from PySide6.QtCore import Qt

from tests.support.repositories import make_repository
from treadle.ui.composer.mentions import mention_instead
from treadle.ui.quitting import QuitQuestion
from treadle_engine.contracts import operations


@pytest.fixture
def engine(machine, engine):
    """It ends before the machine does."""
    return engine


@pytest.fixture
def project(machine, call):
    make_repository(machine.here(machine.workspace), {"totals.py": "RATE = 1\n"})
    call(operations.HOST_ADD, name="box", ssh="box")
    project = call(operations.PROJECT_ADD, path=str(machine.workspace), host="box")
    return call(operations.PROJECT_UPDATE, project=project.id, name="website")


@pytest.fixture
def shots(window, screenshot):
    def shots(name):
        screenshot(window.frame, f"remote-{name}")
        window.frame.resize(900, 600)
        screenshot(window.frame, f"remote-{name}-narrow")
        window.frame.resize(1440, 900)

    return shots


def row_of(window, row_id):
    rows = window.bench.sidebar.threads.rows
    window.until(lambda: rows.index_of(row_id).isValid())
    return rows.rows[rows.index_of(row_id).row()]


def wait_for_runs(window, count):
    window.until(lambda: window.activity.thread.runs == count and not window.activity.live)


def go_offline(window, machine):
    machine.cut()
    window.until(lambda: window.fact("host") == "on box · offline")
    window.wait_for_preflight("Blocked")


def come_back(window, machine, call):
    machine.restore()
    call(operations.HOST_CONNECT, host="box")
    window.until(lambda: window.fact("host") == "on box")


def test_a_thread_is_moved_to_a_host_and_all_that_it_reaches_is_there(
    window, machine, call, ledger, tmp_path, screenshot, shots
):
    make_repository(ledger, {"totals.py": "RATE = 1\n"})
    project = call(operations.PROJECT_ADD, path=str(ledger))
    thread = call(operations.THREAD_NEW, project=project.id, agent="shell", authority="full")
    window.open_thread(thread)
    assert not window.buttons("Host")

    checks = '[checks]\nthere = "test -f only-there"\n'
    make_repository(machine.here(machine.workspace), {".treadle.toml": checks, "only-there": ""})
    call(operations.HOST_ADD, name="box", ssh="box")
    call(operations.SOURCE_ADD, project=project.id, host="box", path=str(machine.workspace))
    window.until(lambda: len(window.bench.overview.projects[project.id].sources) == 2)
    window.until(lambda: window.fact("host") == "on this machine")
    window.click("Host")
    screenshot(window.frame, "remote-choice")
    window.click("box")
    window.until(lambda: window.fact("host") == "on box")
    window.until(lambda: row_of(window, thread.id).caption == "on box")
    window.wait_for_preflight()
    window.click("Agent")
    window.see("Agents on box")
    window.press(Qt.Key.Key_Escape)
    window.click("Workspace")
    window.click("A new worktree")
    window.until(lambda: window.activity.thread.worktree)
    assert window.activity.thread.host == "box"
    window.wait_for_preflight()

    window.send("id -un | tee 'who am #1.txt'")
    wait_for_runs(window, 1)
    window.see("remote")
    window.click("Read it")
    window.see("Trust these commands on box?")
    window.see(f"box:{machine.workspace}/.treadle.toml")
    window.click("Trust")
    window.settle()
    window.click("Run checks")
    window.see("✓ there")
    shots("online")

    workspace, opened = window.activity.thread.workspace, tmp_path / "opened"
    window.click("Workspace")
    window.see(f"box:{workspace}")
    assert not window.buttons("Open in file manager")
    call(operations.SETTINGS_UPDATE, editor="true")
    window.until(lambda: window.bench.link.settings.editor)
    window.click("Open in editor")
    assert "an editor that speaks SSH" in window.until(lambda: window.bench.link.failures).pop()
    window.click("Dismiss")
    editor = tmp_path / "zed"
    editor.write_text(f"#!/bin/sh\nprintf '%s\\n' \"$@\" >> {opened}\n")
    editor.chmod(0o755)
    call(operations.SETTINGS_UPDATE, editor=f"{editor} --new")
    window.until(lambda: "zed" in window.bench.link.settings.editor)
    window.choose_from_menu("Open in editor")
    window.until(lambda: opened.exists() and opened.read_text() == f"--new\nssh://box{workspace}\n")
    window.bench.page.narrative.link_activated.emit(f"file://{workspace}/who%20am%20%231.txt")
    window.until(lambda: opened.read_text().endswith(f"box{workspace}/who%20am%20%231.txt\n"))

    window.click("Worktrees")
    window.see("ledger-api · on box")
    assert not window.buttons("Files")
    window.click("Close")
    window.settle()
    for title, host in (("this machine", "local"), ("box", "box")):
        before = window.activity.thread.id
        window.choose_from_menu(f"New thread on {title}")
        window.until(lambda before=before: window.activity and window.activity.thread.id != before)
        assert window.activity.thread.host == host

    # The same path on this machine is another file, so it is never passed by name.
    window.wait_for_preflight()
    assert mention_instead(machine.workspace / "only-there", window.dock.watch.preflight) is None


def test_an_outage_is_calm_and_mends_itself(window, machine, project, call, shots):
    thread = call(operations.THREAD_NEW, project=project.id, agent="shell", title="Raise the rate")
    evidence, gate = window.bench.desk.evidence, machine.disk / "gate"
    window.open_thread(thread)
    assert row_of(window, project.id).whereabouts == "on box"
    assert not row_of(window, thread.id).caption
    window.bench.desk.show_checks()
    window.send("echo begun; until test -e ../gate; do sleep 0.1; done; echo 2 > totals.py")
    window.until(lambda: window.buttons("Allow"))

    go_offline(window, machine)
    window.see("The checks will show when the connection is back.")
    window.see("You can decide now.")
    shots("offline-approval")
    window.click("Allow")
    window.see("box is offline. Your decision will be delivered when the connection is back.")
    come_back(window, machine, call)
    window.until(lambda: "\nbegun" in window.text())
    window.see("This project has no checks yet.")

    window.bench.desk.show_changes()
    window.type("echo next")
    go_offline(window, machine)
    window.see("This run goes on there, and will catch up here when the connection is back.")
    window.see("The changes will show")
    assert row_of(window, project.id).whereabouts == "box · offline"
    assert row_of(window, thread.id).mark == "out_of_reach"
    assert not window.composer.send_button.isEnabled()
    assert "box" in window.composer.send_button.accessibleDescription()
    shots("offline-live")
    quit_question = QuitQuestion(
        window.bench.link, window.bench.overview, window.bench.drafts, window.frame
    )
    quit_question.ask(lambda: None, ends_runs=True)
    window.see("1 run will go on, on box.")
    assert "interrupts" not in window.text()
    window.click("Keep working")
    window.settle()
    machine.here(gate).touch()
    come_back(window, machine, call)
    wait_for_runs(window, 1)
    window.until(lambda: evidence.changes.listed and evidence.changes.listed.items)
    window.until(lambda: window.buttons("Commit"))
    assert window.composer.editor.text() == "echo next"

    window.bench.desk.show_terminal()
    window.until(lambda: evidence.terminal.view and "$" in evidence.terminal.view.text())
    window.qtbot.keyClicks(evidence.terminal.view.console, "kept=yes; echo set-$kept\r")
    window.until(lambda: "set-yes" in evidence.terminal.view.text())
    go_offline(window, machine)
    window.see("The terminal will show")
    window.see("Checks, reverting and landing will be here again")
    assert not window.buttons("Commit")
    shots("offline-idle")
    attempts = machine.wire.attempts
    window.click("Retry")
    window.until(lambda: not window.dock.watch.chore)
    assert machine.wire.attempts > attempts
    come_back(window, machine, call)
    window.until(evidence.terminal.isVisible)
    window.qtbot.keyClicks(evidence.terminal.view.console, "echo was-$kept\r")
    window.until(lambda: "was-yes" in evidence.terminal.view.text())
    window.until(lambda: window.buttons("Commit"))

    window.bench.desk.hide_evidence()
    window.wait_for_preflight()
    window.send("; sleep 600")
    window.click("Allow")
    window.until(lambda: "\nnext" in window.text())
    go_offline(window, machine)
    window.click("Stop")
    window.see("This run will be stopped when the connection is back.")
    assert window.composer.stop_button.text() == "Stopping…"
    come_back(window, machine, call)
    wait_for_runs(window, 2)
    assert window.activity.last.status == "cancelled"


def test_a_changed_host_key_blocks_the_send_and_keeps_the_draft(
    window, machine, project, call, shots
):
    thread = call(operations.THREAD_NEW, project=project.id, agent="shell")
    window.open_thread(thread)
    window.type("make deploy")
    machine.change_host_key()
    machine.cut()
    machine.restore()
    window.until(lambda: window.fact("host") == "on box · blocked")
    window.see("One thing blocks this send")
    window.press(Qt.Key.Key_Return)
    assert window.composer.editor.text() == "make deploy"
    assert row_of(window, project.id).whereabouts == "box · blocked"
    shots("blocked")
    [blocker] = window.dock.watch.preflight.blockers
    fixes = {fix.kind: fix.label for fix in (blocker.fix, *blocker.other_fixes)}
    window.click(fixes["open_host"])
    window.until(lambda: window.front() is not window.frame)
    window.see("box")
    window.click("Close")
    window.settle()

    call(operations.HOST_REMOVE, host="box")
    window.until(lambda: window.fact("host") == "on box · revoked")
    window.choose_from_menu("Delete thread…")
    window.click("Delete")
    window.until(lambda: thread.id not in window.bench.overview.threads)
