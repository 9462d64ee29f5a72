"""The commands that call the engine and return."""

import shlex
import shutil

from tests.cli.driver import SHELL
from tests.support import fake_agent
from treadle_engine.contracts import limits

HOSTILE = "[red]a\x1b[2J\x1b]0;b\x07\x9b\u202ec"


def test_projects(treadle, tmp_path):
    (tmp_path / "shop").mkdir()
    project = treadle.json("project", "add", "shop", cwd=tmp_path)
    assert (project["name"], project["path"]) == ("shop", str(tmp_path / "shop"))
    assert treadle.json("project", "add", ".", cwd=tmp_path / "shop") == project

    treadle.run("project", "rename", "shop", "store")
    treadle.run("project", "instructions", "store", "-", input="\ufeffBe brief.\r\nBe kind.\r\n")
    assert treadle.json("project", "show", "store")["instructions"] == "Be brief.\nBe kind.\n"
    assert treadle.text("project", "instructions", "store") == "Be brief.\nBe kind.\n"
    assert f"{project['id'][:8]}  store" in treadle.text("project", "list")


def test_a_missing_folder_blocks_until_the_project_is_relocated(treadle, tmp_path):
    (tmp_path / "here").mkdir()
    thread = treadle.new_thread(tmp_path / "here")
    assert "Ready to send." in treadle.text("preflight", thread)
    shutil.move(tmp_path / "here", tmp_path / "there")

    (blocker,) = treadle.json("preflight", thread, code=3)["blockers"]
    assert blocker["code"] == "workspace_missing"
    assert treadle.error("send", thread, "true", code=3)["blockers"] == [blocker]
    told = treadle.run("send", thread, "true", code=3).stderr
    assert blocker["message"] in told
    assert blocker["fix"]["command"] in told
    assert treadle.runs(thread) == []

    treadle.run("project", "relocate", "here", "there", cwd=tmp_path)
    assert treadle.json("preflight", thread)["ready"]


def test_agents(treadle, tmp_path):
    program = tmp_path / "my-agent"
    program.write_text(f"#!/bin/sh\nexec {shlex.join(fake_agent.COMMAND)}\n")
    program.chmod(0o755)
    options = ("--protocol", "acp", "--env", "KEY=made=up")
    added = treadle.json(
        "agent", "add", "mine", *options, "--", "./my-agent", "--json", cwd=tmp_path
    )
    assert added["command"] == [str(program), "--json"]
    assert added["capability_revision"]
    shown = treadle.text("agent", "show", "mine")
    assert "KEY" in shown
    assert "made=up" not in shown

    assert treadle.json("agent", "disable", "mine")["state"] == "disabled"
    assert treadle.json("agent", "enable", "mine")["state"] == "ready"
    assert treadle.json("agent", "revalidate", "mine")["state"] == "ready"
    assert "mine" in treadle.text("agent", "list")
    treadle.run("agent", "remove", "mine")
    assert treadle.error("agent", "show", "mine", code=4)["code"] == "not_found"


def test_threads_are_changed_and_paged(treadle, tmp_path):
    older, newer = treadle.new_thread(tmp_path), treadle.new_thread(tmp_path)
    thread = treadle.json(
        "thread", "set", older[:8], "--title", "Tidy", "--authority", "ask", "--pin"
    )
    assert (thread["title"], thread["authority"], thread["pinned"]) == ("Tidy", "ask", True)
    assert treadle.json("thread", "set", older, "--unpin")["pinned"] is False

    listing = ("thread", "list", "--project", thread["project"], "--limit", "1")
    first = treadle.json(*listing)
    second = treadle.json(*listing, "--cursor", first["next_cursor"])
    assert [page["items"][0]["id"] for page in (first, second)] == [newer, older]
    assert f"--cursor {first['next_cursor']}" in treadle.text(*listing)


def test_a_send_is_read_back_whole_and_a_key_sends_once(treadle, tmp_path):
    thread = treadle.new_thread(tmp_path)
    text = "echo café >> log; cat log"
    run = treadle.json("send", thread, "-", "--key", "once", input=text)
    assert treadle.json("send", thread, text, "--key", "once", "--wait")["id"] == run["id"]
    assert treadle.error("send", thread, "other", "--key", "once", code=4)["code"] == "conflict"

    first = treadle.json("thread", "read", thread)["items"][0]
    assert (first["kind"], first["role"], first["text"]) == ("message", "user", text)
    assert "café" in treadle.text("thread", "read", thread).splitlines()
    assert "+café" in treadle.text("run", "diff", run["id"]).splitlines()
    assert (tmp_path / "log").read_text() == "café\n"


def test_a_message_of_exactly_the_limit_is_taken(treadle, tmp_path):
    thread = treadle.new_thread(tmp_path, "--agent", "shell")
    text = "#" * limits.MESSAGE_BYTES
    assert treadle.error("send", thread, "-", input=text + "#", code=4)["code"] == "limit"
    assert treadle.json("send", thread, "-", input=text)["text"] == text
    treadle.run("thread", "stop", thread)


def test_the_queue_is_held_edited_dropped_and_resumed(treadle, tmp_path, gate):
    thread = treadle.new_thread(tmp_path)
    live, second, third = (
        treadle.json("send", thread, text)["id"] for text in (gate.command, "touch b", "touch c")
    )
    gate.wait_until_reached()
    assert treadle.error("run", "wait", live, "--timeout", "0.1", code=1)["code"] == "timeout"
    assert "held" in treadle.text("thread", "stop", thread)
    assert treadle.json("run", "wait", live, code=1)["status"] == "cancelled"

    told = treadle.run("run", "wait", second, "--timeout", "0", code=1).stderr
    assert f"treadle thread resume {thread[:8]}" in told
    assert "Held" in treadle.text("run", "list", "--thread", thread)
    edited = treadle.json("run", "edit", second, "touch edited")["id"]
    treadle.run("run", "drop", third)
    assert treadle.text("thread", "resume", thread) == "Released 1 run.\n"
    treadle.run("run", "wait", edited)
    assert [path.name for path in tmp_path.iterdir()] == ["edited"]


def test_a_failed_run_can_be_taken_up(treadle, tmp_path):
    failed = treadle.json("do", "test -e fixed", "--in", tmp_path, *SHELL, code=1)["id"]
    assert f"treadle run continue {failed[:8]}" in treadle.text("run", "show", failed)
    (tmp_path / "fixed").touch()
    again = treadle.json("run", "continue", failed)["id"]
    assert treadle.json("run", "wait", again)["follows"] == failed


def test_an_approval_becomes_a_rule_that_can_be_revoked(treadle, tmp_path):
    thread = treadle.new_thread(tmp_path, "--agent", "shell")
    run = treadle.json("send", thread, "touch ran")["id"]
    action = treadle.open_action(thread)
    assert (action["kind"], action["thread"]) == ("approval", thread)
    assert "$ touch ran" in treadle.text("action", "list", "--thread", thread)
    assert "Needs you" in treadle.text("thread", "show", thread)

    treadle.run("action", "resolve", action["id"], "allow_thread")
    assert treadle.error("action", "resolve", action["id"], "deny", code=4)["code"] == "conflict"
    treadle.run("run", "wait", run)
    assert "touch ran" in treadle.text("rule", "list")
    (rule,) = treadle.json("rule", "list")["items"]
    treadle.run("rule", "revoke", rule["id"])
    assert treadle.json("rule", "list")["items"] == []


def test_a_fresh_session_needs_consent(treadle, tmp_path):
    thread = treadle.json("do", "touch made", "--in", tmp_path, *SHELL)["thread"]
    assert "made" in treadle.text("thread", "recap", thread)
    assert "--yes" in treadle.error("thread", "fresh-session", thread, code=2)["message"]
    with treadle.on_terminal("thread", "fresh-session", thread) as command:
        command.expect("made")
        command.expect("[y/N]")
        command.type("\n")
        assert command.finish() == 1
    assert treadle.json("thread", "fresh-session", thread, "--yes")["id"] == thread


def test_settings_capabilities_and_call(treadle):
    treadle.run("settings", "set", "--theme=dark", "--send-key=ctrl_enter", "--no-notify-failed")
    assert treadle.json("call", "settings.update", '{"working_runs": 9}')["theme"] == "dark"
    assert treadle.text("settings", "show").splitlines() == [
        "Working runs   9",
        "Theme          dark",
        "Text size      100%",
        "Send key       ctrl_enter",
        "Notifications  finished, needs you",
        "Close to tray  yes",
    ]
    assert treadle.json("settings", "set", "--editor", "ed -s")["editor"] == "ed -s"
    assert "thread.send" in treadle.text("capabilities")
    assert treadle.error("call", "settings.update", "{", code=2)["code"] == "invalid"
    assert treadle.error("call", "no such/thing?", code=4)["code"] == "not_found"


def test_no_text_from_a_user_or_agent_steers_the_terminal(treadle, tmp_path):
    folder = tmp_path / HOSTILE
    folder.mkdir()
    thread = treadle.new_thread(folder, "--agent", "shell", "--title", HOSTILE)
    run = treadle.json("send", thread, f"echo '{HOSTILE}' | tee '{HOSTILE}'; exit 1")["id"]
    action = treadle.open_action(thread)["id"]
    outputs = [treadle.text("action", "list", "--thread", thread)]
    assert r"[red]a\x1b[2J\x1b]0;b\x07\x9b\u202ec" in outputs[0]

    treadle.run("action", "resolve", action, "allow")
    outputs.append(treadle.text("run", "wait", run, code=1))
    for command in (
        ["project", "list"],
        ["preflight", thread],
        ["thread", "list"],
        ["thread", "read", thread],
        ["thread", "read", thread, "--json"],
        ["thread", "recap", thread],
        ["run", "list", "--thread", thread],
        ["run", "diff", run],
    ):
        outputs.append(treadle.text(*command))
    for output in outputs:
        assert "[red]a" in output
        assert output.replace("\n", "").isprintable()
