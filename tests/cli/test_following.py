"""`do` and `send --wait`."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.cli.driver import SHELL, Treadle
from tests.support import fake_agent
from tests.support.model_server import script
from tests.support.repositories import make_repository
from tests.support.waiting import wait_until

CTRL_C, CTRL_D = "\x03", "\x04"
PROMPT = "Your decision"


def test_do_shows_output_changes_and_status(treadle, tmp_path):
    output = treadle.text("do", "echo $((6 * 7)) | tee answer.txt", *SHELL, cwd=tmp_path)
    lines = output.splitlines()
    assert lines.count("42") == 1
    assert "  added  answer.txt  +1 -0" in lines
    assert any(line.startswith("Succeeded · ") for line in lines)


def test_do_with_json_prints_just_the_final_run(treadle, tmp_path):
    run = treadle.json("do", "touch made; exit 3", "--in", tmp_path, *SHELL, code=1)
    assert run["status"] == "failed"
    assert [change["path"] for change in run["changes"]] == ["made"]


def test_do_in_a_missing_folder_names_it(treadle, tmp_path):
    error = treadle.error("do", "true", "--in", "gone", *SHELL, cwd=tmp_path, code=4)
    assert str(tmp_path / "gone") in error["message"]


def test_a_do_that_holds_a_key_names_the_option_that_sends_it(treadle, tmp_path):
    text = "Use sk-ant-api03-" + "a1B2c3D4" * 8
    treadle.run("agent", "add", "reader", "--protocol", "acp", "--", *fake_agent.COMMAND)
    [blocker] = treadle.error("do", text, "--in", tmp_path, "--agent", "reader", code=3)["blockers"]
    assert blocker["fix"]["command"] == "treadle do TEXT --allow-secret"


def test_a_blocked_do_leaves_no_thread_and_its_ways_out_work(treadle, tmp_path):
    make_repository(tmp_path, {".treadle.toml": '[worktree]\nsetup = "echo was set up"\n'})
    do = ("do", "touch made", "--in", tmp_path, *SHELL, "--worktree")
    [blocker] = treadle.error(*do, code=3)["blockers"]
    assert blocker["other_fixes"][0]["command"] == "treadle do TEXT --worktree --skip-setup"
    project = blocker["fix"]["subject"]
    assert treadle.call("thread.list", project=project)["items"] == []

    thread = treadle.json(*do, "--skip-setup")["thread"]
    [worktree] = treadle.json("worktree", "list", "--project", project)["items"]
    assert (worktree["threads"], worktree["branch"]) == ([thread], "treadle/touch-made")
    assert not (tmp_path / "made").exists()
    treadle.call("thread.archive", thread=thread)
    treadle.run("worktree", "remove", worktree["id"][:8])
    assert "Saved, folder removed" in treadle.text("worktree", "list")


def test_commands_that_start_together_get_a_thread_each(treadle, tmp_path):
    with ThreadPoolExecutor() as pool:
        runs = pool.map(lambda _: treadle.json("do", "true", "--in", tmp_path, *SHELL), range(3))
    assert len({run["thread"] for run in runs}) == 3


def test_output_streams_and_ctrl_c_stops_the_run(treadle, tmp_path, gate):
    with treadle.on_terminal("do", gate.command, "--in", tmp_path, *SHELL) as do:
        do.expect("at the gate")
        do.type(CTRL_C)
        assert do.finish() == 1
    assert "Stopped" in do.output
    assert treadle.json("status")["started_runs"] == 0


def test_ctrl_c_on_a_queued_run_leaves_the_one_ahead_alone(treadle, tmp_path, gate):
    thread = treadle.new_thread(tmp_path)
    ahead = treadle.json("send", thread, gate.command)["id"]
    gate.wait_until_reached()
    with treadle.piped("send", thread, "touch never", "--wait") as send:
        send.expect("Queued: ")
        send.process.send_signal(signal.SIGINT)
        assert send.finish() == 1
    gate.open()
    treadle.run("run", "wait", ahead)
    assert [run["status"] for run in treadle.runs(thread)] == ["succeeded", "cancelled"]


@pytest.mark.parametrize(("typed", "ran"), [("y", True), ("No", False)])
def test_only_a_clear_answer_after_the_question_decides(treadle, tmp_path, typed, ran):
    command = f"true {'long ' * 60}\ntouch ran"
    arguments = ("do", command, "--in", tmp_path, "--agent", "shell")
    with treadle.on_terminal(*arguments, typed_ahead="y\n") as do:
        do.expect("Needs you")
        for line in command.splitlines():
            do.expect(line)
        for unclear in ("", "maybe"):
            do.expect(PROMPT)
            do.type(f"{unclear}\n")
        do.expect(PROMPT)
        assert not (tmp_path / "ran").exists()
        do.type(f"{typed}\n")
        do.finish()
    assert (tmp_path / "ran").exists() is ran


def test_a_prompt_gives_way_to_a_decision_made_elsewhere(treadle, tmp_path):
    thread = treadle.new_thread(tmp_path, "--agent", "shell")
    with treadle.on_terminal("send", thread, "touch ran", "--wait") as send:
        send.expect(PROMPT)
        treadle.run("action", "resolve", treadle.open_action(thread)["id"], "allow")
        assert send.finish() == 0


def test_end_of_input_decides_nothing_and_ctrl_c_still_stops(treadle, tmp_path):
    thread = treadle.new_thread(tmp_path, "--agent", "shell")
    with treadle.on_terminal("send", thread, "touch ran", "--wait") as send:
        send.expect(PROMPT)
        send.type(CTRL_D)
        send.expect("treadle action resolve")
        assert treadle.runs(thread)[0]["status"] == "waiting"
        send.type(CTRL_C)
        assert send.finish() == 1
    assert not (tmp_path / "ran").exists()


def test_with_no_terminal_it_says_how_to_decide_and_waits(treadle, tmp_path):
    thread = treadle.new_thread(tmp_path, "--agent", "shell")
    with treadle.piped("send", thread, "touch ran", "--wait", "--json") as send:
        action = treadle.open_action(thread)["id"][:8]
        send.expect(f"treadle action resolve {action} allow")
        assert not (tmp_path / "ran").exists()
        treadle.run("action", "resolve", action, "allow")
        assert send.finish() == 0
    assert json.loads(send.output.splitlines()[-1])["changes"][0]["path"] == "ran"


def test_closing_the_output_leaves_the_run_going(treadle, tmp_path, gate):
    thread = treadle.new_thread(tmp_path)
    with treadle.piped("send", thread, f"{gate.command}; echo more", "--wait") as send:
        send.expect("at the gate")
        send.process.stdout.close()
        gate.open()
        assert send.process.wait() == 1
    treadle.run("run", "wait", treadle.runs(thread)[0]["id"])


def test_a_question_is_answered_on_the_terminal_or_by_a_command(treadle, tmp_path):
    treadle.run("agent", "add", "asker", "--protocol", "acp", "--", *fake_agent.COMMAND)
    thread = treadle.new_thread(tmp_path, "--agent", "asker")
    prompt = fake_agent.fake_script({"question": "Which drink?", "choices": ["tea", "coffee"]})
    with treadle.on_terminal("send", thread, prompt, "--wait") as send:
        for shown in ("Which drink?", "coffee", "Your answer"):
            send.expect(shown)
        send.type("2\n")
        assert send.finish() == 0

    run = treadle.json("send", thread, prompt)["id"]
    action = treadle.open_action(thread)
    answer = f"{action['questions'][0]['id']}=tea"
    treadle.run("action", "resolve", action["id"], "answer", "--answer", answer)
    treadle.run("run", "wait", run)
    assert [run["answer"] for run in treadle.runs(thread)] == ["coffee", "tea"]


def test_a_waiting_run_says_what_blocks_it_and_goes_on_when_that_clears(treadle, tmp_path):
    treadle.run("agent", "add", "paused", "--protocol", "acp", "--", *fake_agent.COMMAND)
    thread = treadle.new_thread(tmp_path, "--agent", "paused")
    treadle.run(
        "send", thread, fake_agent.fake_script({"write": "begun", "text": ""}, {"wait_for": "go"})
    )
    wait_until((tmp_path / "begun").exists)
    with treadle.piped("send", thread, "next", "--wait") as send:
        send.expect("Queued: ")
        treadle.run("agent", "disable", "paused")
        (tmp_path / "go").touch()
        send.expect("Blocked: ")
        send.expect("treadle agent enable paused")
        treadle.run("agent", "enable", "paused")
        assert send.finish() == 0


@pytest.mark.parametrize("real_agent", ["codex"], indirect=True)
def test_a_real_agents_edit_is_shown_whole_before_it_is_allowed(real_agent, home, tmp_path):
    treadle = Treadle(home)
    treadle.env = real_agent.env | {"TREADLE_HOME": str(treadle.data), "NO_COLOR": "1"}
    notes = tmp_path / "notes.txt"
    notes.write_text("old\n")
    prompt = "tidy " + script(*real_agent.edit_file(notes, "old", "new"), {"text": "All tidy."})
    try:
        assert treadle.json("agent", "enable", "codex")["capability_revision"]
        with treadle.on_terminal("do", prompt, "--in", tmp_path, "--agent", "codex") as do:
            for shown in ("notes.txt", "-old", "+new", PROMPT):
                do.expect(shown)
            do.type("y\n")
            do.expect("All tidy.")
            assert do.finish() == 0
    finally:
        treadle.run("shutdown")
    assert notes.read_text() == "new\n"
    assert "\x1b" not in do.output
