"""Search, export, unread marks, terminals, and long output."""

import json

from tests.cli.driver import SHELL
from tests.support.waiting import wait_until
from treadle.cli import views
from treadle_engine.contracts.evidence import Usage


def test_a_thread_is_searched_exported_and_marked(treadle, tmp_path):
    thread = treadle.json("do", "echo walrus -hl | tee seen", *SHELL, cwd=tmp_path)["thread"]
    assert treadle.call("thread.show", thread=thread)["unread"] is False
    assert treadle.call("notice.list")["items"] == []
    assert treadle.json("thread", "mark-read", thread, "--unread")["unread"] is True
    assert treadle.text("thread", "news", thread) == "1 run finished · 1 file changed\n  seen\n"

    run = treadle.call("thread.send", thread=thread, text="exit 1")["id"]
    treadle.call("run.wait", run=run)
    assert f"{thread[:8]}  Failed" in treadle.text("notice", "list")
    treadle.run("thread", "mark-read", thread)
    assert treadle.call("notice.list")["items"] == []

    hits = treadle.json("search", "-hl", 'walrus"', "--project", tmp_path.name)["items"]
    assert {hit["thread"] for hit in hits} == {thread}
    assert "  echo walrus -hl | tee seen" in treadle.text("search", "walr").splitlines()
    assert "user message" in treadle.text("thread", "find", thread, "RUS -h")

    assert "echo walrus" in treadle.text("thread", "export", thread)
    treadle.run("thread", "export", thread, "--output", "all.json", cwd=tmp_path)
    assert json.loads((tmp_path / "all.json").read_text())["thread"]["id"] == thread


def test_people_get_the_marked_ends_of_a_flood(treadle, tmp_path):
    thread = treadle.new_thread(tmp_path)
    followed = treadle.text("send", thread, "seq 3e5", "--wait")
    run = treadle.call("run.list", thread=thread)["items"][0]["id"]
    for output in (
        followed,
        treadle.text("run", "wait", run),
        treadle.text("thread", "read", thread),
    ):
        assert len(output) < 100_000
        assert output.count("characters left out") == 1
        assert output.index("left out") < output.index("300000") < output.index("Succeeded")


def test_a_terminal_takes_input(treadle, tmp_path):
    thread = treadle.new_thread(tmp_path)
    terminal = treadle.json("terminal", "open", thread)["id"][:8]
    assert f"{terminal}  Live" in treadle.text("terminal", "list")
    other = treadle.call("terminal.open", thread=thread)["id"]
    first = treadle.json("terminal", "list", "--limit", "1")
    rest = treadle.json("terminal", "list", "--cursor", first["next_cursor"])
    assert [each["id"][:8] for each in first["items"] + rest["items"]] == [terminal, other[:8]]
    assert rest["next_cursor"] is None
    assert treadle.error("terminal", "list", "--cursor", "-1", code=2)["code"] == "invalid"
    treadle.call("terminal.close", terminal=other)
    treadle.run("terminal", "send", terminal, "echo $((6 * 7)); exit 3")
    wait_until(lambda: not treadle.call("terminal.list")["items"][0]["live"])
    shown = treadle.text("terminal", "read", terminal).splitlines()
    assert "42" in shown
    assert shown[-1] == "It ended with exit code 3."
    treadle.run("terminal", "close", terminal)
    assert treadle.call("terminal.list")["items"] == []


def test_usage_shows_only_what_was_reported():
    usage = Usage(output_tokens=1200, cost=0.004, currency="USD", quota_used_percent=0)
    assert views.usage_fields(usage.model_dump(mode="json")) == [
        ("Tokens", "1,200 out"),
        ("Cost", "0.0040 USD"),
        ("Quota", "0% spent"),
    ]
