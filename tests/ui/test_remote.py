"""Threads on another machine, in the window, over a real sshd."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from tests.hosts.test_enrolment import ANOTHER_VERSION
from tests.support.repositories import make_repository
from tests.support.ssh import append
from tests.ui.test_foreign import press_row, said
from treadle.ui.composer.mentions import mention_instead
from treadle.ui.quitting import QuitQuestion
from treadle_engine.contracts import operations
from treadle_engine.contracts.environments import ShowSource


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
def codex(machine, model_server):
    return machine.real_agent("codex", model_server)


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
    shots("remote-online")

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
    shots("remote-offline-approval")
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
    shots("remote-offline-live")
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
    shots("remote-offline-idle")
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


def disabled_in_menu(window):
    window.click("Menu")
    menu = window.until(QApplication.activePopupWidget)
    titles = [each.text() for each in menu.actions() if not each.isEnabled()]
    menu.close()
    window.settle()
    return titles


def check_instructions_and_composer(window, machine, project, call):
    call(operations.AGENT_ENABLE, agent="codex", host="box")
    machine.here(machine.workspace / "AGENTS.md").write_text("Be brief.")
    for worktree, words in (
        (False, f"box:{machine.workspace}/AGENTS.md"),
        (True, "are known once the worktree is made"),
    ):
        new = call(operations.THREAD_NEW, project=project.id, agent="codex")
        call(operations.THREAD_SET_WORKSPACE, thread=new.id, worktree=worktree, on_send=worktree)
        window.open_thread(new)
        window.click("Instructions")
        window.see(words)
        window.press(Qt.Key.Key_Escape)
    assert window.fact("instructions") == "instructions"

    go_offline(window, machine)
    assert not window.buttons("Race…")
    assert "box is offline" in window.composer.race_button.accessibleDescription()
    window.command("Start a race…")
    window.see("box is offline. You can do that when the connection is back.")
    link = window.bench.link
    task = link.spawn(link.call(operations.PROJECT_BRANCHES, ShowSource(project=project.id)), link)
    window.until(lambda: link.failures).pop()
    assert task.exception().host == "box"
    assert window.frame.banner.isVisible()
    come_back(window, machine, call)
    assert window.buttons("Race…") and not window.frame.banner.isVisible()


def check_races_and_worktrees(window, machine, project, call, screenshot):
    race = call(
        operations.RACE_START,
        project=project.id,
        host="box",
        text="echo 2 > totals.py",
        entrants=[{"agent": "shell"}] * 2,
        authority="full",
    )
    window.open_thread(race.entries[0].thread)
    window.click("Compare the race")
    window.until(lambda: len(window.buttons("Land…")) == 2)
    go_offline(window, machine)
    window.see("box is offline. This will catch up, and you can land, when")
    assert not window.buttons("Land…")
    screenshot(window.front(), "remote-race-offline")
    window.click("Close")
    window.settle()
    held = ("Fork thread…", "Continue with another agent…")
    assert disabled_in_menu(window) == [f"{title}\tbox · offline" for title in held]
    window.click("Worktrees")
    window.see("worktrees that cannot be measured now")
    assert "0 bytes" not in window.text()
    come_back(window, machine, call)
    window.see(" in all")
    window.click("Close")
    window.settle()
    assert not disabled_in_menu(window)


def check_threads_started_elsewhere(window, machine, project, call, codex, shots):
    outside = (codex.command[0], "exec", "--skip-git-repo-check", "Outside question")
    machine.run(*outside, cwd=machine.workspace)
    press_row(window, "Started elsewhere")
    window.until(lambda: "  Outside question" in window.row_titles())
    go_offline(window, machine)
    press_row(window, "Outside question")
    window.see("This conversation will show when the connection is back.")
    assert "ssh" not in window.text()
    window.bench.overview.foreign.load(project.id)
    window.until(lambda: "  box is offline" in window.row_titles())
    shots("remote-foreign-offline")
    machine.restore()
    call(operations.HOST_CONNECT, host="box")
    window.until(lambda: "Outside question" in said(window.bench.visits.page.origin))
    window.until(lambda: "  Outside question" in window.row_titles())
    assert "box is offline" not in str(window.row_titles()) + window.text()


def check_another_version(window, machine, call):
    host = call(operations.HOST_SHOW, host="box")
    program = machine.here(machine.home / f".local/lib/treadle/{host.version}/bin/treadle")
    append(program, ANOTHER_VERSION % host.identity)
    program.chmod(0o755)
    machine.cut()
    machine.restore()
    window.see("box needs this version of Treadle")
    window.click("Show the host")
    window.see("box has Treadle 0.0.1")
    assert f"· Treadle {host.version}" not in window.text()
    window.click("Close")
    window.settle()
    program.unlink()
    come_back(window, machine, call)


def test_what_needs_an_absent_host_says_why_it_waits_and_keeps_the_draft(
    codex, window, machine, project, call, shots, screenshot
):
    check_instructions_and_composer(window, machine, project, call)
    check_races_and_worktrees(window, machine, project, call, screenshot)
    check_threads_started_elsewhere(window, machine, project, call, codex, shots)
    thread = call(operations.THREAD_NEW, project=project.id, agent="shell")
    window.open_thread(thread)
    window.bench.desk.show_checks()
    check_another_version(window, machine, call)
    window.type("make deploy")
    machine.change_host_key()
    machine.cut()
    machine.restore()
    window.until(lambda: window.fact("host") == "on box · blocked")
    window.see("One thing blocks this send")
    assert "cannot be reached" not in window.text()
    window.press(Qt.Key.Key_Return)
    assert window.composer.editor.text() == "make deploy"
    assert row_of(window, project.id).whereabouts == "box · blocked"
    shots("remote-blocked")
    [blocker] = window.dock.watch.preflight.blockers
    fixes = {fix.kind: fix.label for fix in (blocker.fix, *blocker.other_fixes)}
    window.click(fixes["open_host"])
    window.until(lambda: window.front() is not window.frame)
    window.see("box")
    window.click("Close")
    window.settle()

    call(operations.HOST_REMOVE, host="box")
    window.until(lambda: window.fact("host") == "on box · revoked")
    window.see("The checks will show once you bring it back.")
    window.choose_from_menu("Delete thread…")
    window.click("Delete")
    window.until(lambda: thread.id not in window.bench.overview.threads)
