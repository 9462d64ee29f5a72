"""From parallel runs to merged, checked code, through the widgets."""

from pathlib import Path

import pytest

from tests.support import model_server as scripted
from tests.support.model_server import script
from tests.support.real_agents import Codex, Gemini
from tests.support.repositories import commit, git, make_repository
from treadle_engine.contracts import operations

START = "RATE = 1"
CONFIG = """\
[checks]
tests = "! grep -v '^RATE = ' totals.py && cat totals.py"
lint = "test ! -e one || test ! -e two || { echo 'One or two, not both'; exit 1; }"
"""


@pytest.fixture
def agents(home, model_server):
    return Gemini(home, model_server.url), Codex(home, model_server.url)


@pytest.fixture
def agent_environment(agents, monkeypatch):
    for agent in agents:
        for name, value in agent.env.items():
            monkeypatch.setenv(name, value)


@pytest.fixture
def new_worktree(ledger, call, until):
    make_repository(ledger, {"totals.py": f"{START}\n", ".treadle.toml": CONFIG})
    project = call(operations.PROJECT_ADD, path=str(ledger)).id
    call(operations.PROJECT_TRUST, project=project)

    def new_worktree(title, agent, authority):
        if agent != "shell":
            call(operations.AGENT_ENABLE, agent=agent)
        fields = {"title": title, "agent": agent, "authority": authority, "worktree": True}
        return call(operations.THREAD_NEW, project=project, **fields)

    return new_worktree


def reply_to_messages_with(monkeypatch, words, steps):
    """Treadle's own messages carry no script, so the model is given one for them."""
    history = scripted.history

    def with_script(body):
        for text in history(body):
            is_meant = text and all(word in text for word in words)
            yield f"{text} {script(*steps)}" if is_meant else text

    monkeypatch.setattr(scripted, "history", with_script)


def land(window):
    window.click("Land on main")
    window.see("These checks must pass on the merged files: tests, lint.")
    window.click("Land")
    window.until(lambda: window.front() is window.frame)


def test_two_agents_edit_one_line_and_both_land(
    window, agents, new_worktree, ledger, call, monkeypatch, screenshot
):
    gemini, codex = agents
    first = new_worktree("Double the rate", "gemini", "edit")
    second = new_worktree("Triple the rate", "codex", "edit")
    for thread, agent, line in ((first, gemini, "RATE = 2"), (second, codex, "RATE = 3")):
        window.open_thread(thread)
        file = Path(window.activity.thread.workspace, "totals.py")
        steps = [*agent.edit_file(file, START, line), {"text": "The rate is changed."}]
        window.send(f"{thread.title}. {script(*steps)}")
    window.see("Conflicts with “Double the rate” in totals.py")
    window.see("✓ tests   ✓ lint   run by Treadle on these exact files")
    screenshot(window.frame, "collision")

    window.click("Open it")
    window.see("Conflicts with “Triple the rate” in totals.py")
    commit(ledger, {"NOTES.md": "The base has moved on.\n"})
    land(window)
    window.see("Landed")
    window.see("✓ tests   ✓ lint   on the merged files")
    window.until(lambda: not window.buttons("Land on main"))
    assert (ledger / "totals.py").read_text() == "RATE = 2\n"
    screenshot(window.frame, "landed")
    landed = git(ledger, "rev-parse", "main")

    window.open_thread(second)
    window.see("Conflicts with main in totals.py")
    land(window)
    window.until(lambda: window.buttons("Send back to the agent"))
    assert git(ledger, "rev-parse", "main") == landed
    screenshot(window.frame, "landing-conflict")
    fix = codex.run_command("grep -q '^<<<<<<<' totals.py && echo 'RATE = 2 * 3' > totals.py")
    reply_to_messages_with(
        monkeypatch, ("conflict", "totals.py"), [*fix, {"text": "Both rates now apply."}]
    )
    window.click("Send back to the agent")
    window.see("Both rates now apply.")
    window.see("✓ tests   ✓ lint   run by Treadle on these exact files")
    land(window)
    window.see("Landed")
    assert (ledger / "totals.py").read_text() == "RATE = 2 * 3\n"
    assert git(ledger, "status", "--porcelain") == ""
    window.until(lambda: "Conflicts with" not in window.text())
    [job, *_] = [
        job for job in call(operations.JOB_LIST, thread=second.id).items if job.name == "tests"
    ]
    assert job.parent
    assert "RATE = 2 * 3" in call(operations.JOB_OUTPUT, job=job.id).text
    screenshot(window.frame, "landed-after-fix")


def test_landing_over_a_failed_check_is_confirmed_and_work_can_be_pushed_and_reverted(
    window, new_worktree, ledger, call, tmp_path, screenshot
):
    remote = tmp_path / "remote.git"
    git(tmp_path, "init", "-q", "--bare", str(remote))
    git(ledger, "remote", "add", "origin", str(remote))
    thread = new_worktree("Add one", "shell", "full")
    window.open_thread(thread)
    workspace = Path(window.activity.thread.workspace)
    window.send("echo 1 > one")
    window.see("✓ lint")

    window.click("Revert run")
    window.until(lambda: window.front() is not window.frame)
    window.click("Revert")
    window.until(lambda: not (workspace / "one").exists())
    window.until(lambda: window.front() is window.frame)
    window.click("Undo")
    window.until((workspace / "one").exists)

    window.click("Push")
    window.field("Commit message")
    screenshot(window.front(), "push")
    window.click("Push")
    window.see("Pushed")
    assert git(remote, "show", f"{git(workspace, 'branch', '--show-current')}:one") == "1"

    before = commit(ledger, {"two": "2\n"})
    window.click("Land on main")
    window.click("Squash")
    window.field("Commit message").setPlainText("Add one, squashed")
    screenshot(window.front(), "land")
    window.click("Land")
    window.see("✗ lint failed")
    window.see("One or two, not both")
    screenshot(window.frame, "landing-failed")
    window.click("Land anyway…")
    window.see("Your choice goes on record.")
    screenshot(window.front(), "land-anyway")
    window.click("Cancel")
    jobs = call(operations.JOB_LIST, thread=thread.id).items
    assert [job.status for job in jobs if job.kind == "land"] == ["failed"]
    assert git(ledger, "rev-parse", "main") == before
    window.click("Land anyway…")
    window.click("Land anyway")
    window.see("Landed")
    assert git(ledger, "log", "--format=%s", f"{before}..main") == "Add one, squashed"
    screenshot(window.frame, "landed-anyway")


@pytest.fixture
def gh_arguments(home, tmp_path, agent_environment):
    """A stand-in for gh, which writes its arguments to this file."""
    program, arguments = tmp_path / "bin/gh", tmp_path / "gh-arguments"
    program.parent.mkdir()
    program.write_text(
        f'#!/bin/sh\n[ "$2" = create ] || exit 1\necho "$@" > {arguments}\n'
        "echo https://example.invalid/pull/7\n"
    )
    program.chmod(0o755)
    with (home / ".profile").open("a") as profile:
        profile.write(f"PATH={program.parent}:$PATH\n")
    return arguments


def test_a_pull_request_gets_its_title_and_shows_its_link(
    gh_arguments, window, new_worktree, ledger, tmp_path, screenshot
):
    git(tmp_path, "init", "-q", "--bare", "remote.git")
    git(ledger, "remote", "add", "origin", str(tmp_path / "remote.git"))
    window.open_thread(new_worktree("Add one", "shell", "full"))
    window.send("echo 1 > one")
    window.see("✓ lint")
    window.click("Pull request")
    window.field("Title").setText("Count from one")
    window.click("As a draft")
    screenshot(window.front(), "pull-request")
    window.click("Open pull request")
    window.until(lambda: window.buttons("Open in the browser"))
    assert "Count from one" in gh_arguments.read_text()
    assert "--draft" in gh_arguments.read_text()


def test_a_collision_is_told_to_the_other_thread(window, new_worktree, call, screenshot):
    first, second = (new_worktree(title, "shell", "full") for title in ("Double", "Triple"))
    call(operations.THREAD_SEND, thread=first.id, text="echo 'RATE = 2' > totals.py")
    window.open_thread(second)
    window.send("echo 'RATE = 3' > totals.py")
    window.click("Tell it")
    window.see("To\nDouble")
    assert "- totals.py" in window.field("Message").toPlainText()
    window.see("Shell runs this as a command")
    screenshot(window.front(), "relay-collision")
    assert not window.buttons("Leave a note")
    window.field("Message").setPlainText("git status")
    window.click("Send")
    window.settle()
    [told] = call(operations.RELAY_DELIVERIES, thread=first.id).items
    assert (told.text, told.receipt.source) == ("git status", second.id)
