import json
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "docs/examples/answer_requests.py"


@pytest.fixture
def treadle(fresh):
    return fresh


def test_the_example_answers_and_the_commands_carry_a_conversation(treadle, tmp_path):
    thread = treadle.new_thread(tmp_path)
    secret = treadle.call("client.add", name="counter")["secret"]
    treadle.call("member.add", thread=thread, member="client:counter", role="participant")
    as_client = treadle.env | {"TREADLE_TOKEN": secret}
    ask = ("message", "send", thread, "--to", "counter", "--wait", "--timeout", "40")

    # -S leaves it the standard library alone.
    with subprocess.Popen([sys.executable, "-S", EXAMPLE, treadle.data], env=as_client) as script:
        try:
            answered = treadle.json(*ask, "one two three")
        finally:
            script.kill()
    assert [reply["text"] for reply in answered["replies"]] == ["Words: 3"]
    # The wait of the script that died takes nothing.
    assert "client:counter (expired)" in treadle.text(*ask, "Anybody?", "--ttl", "0.2s", code=1)
    assert "5m" in treadle.error(*ask, "When?", "--ttl", "soon", code=2)["message"]

    treadle.run("message", "send", thread, "Ship \x1b[2Jit?", "--to", "user", env=as_client)
    [asked] = treadle.json("message", "wait")["items"]
    assert asked["recipients"][0]["state"] == "delivered"
    assert treadle.error("message", "wait", "--timeout", "0", code=1)["code"] == "timeout"
    assert "user (delivered)" in treadle.text("message", "list", "--thread", thread)

    follow = ("thread", "follow", thread, "--no-wait")
    story = treadle.text(*follow, "--name", "log")
    assert "Words: 3" in story
    assert r"Ship \x1b[2Jit?" in story
    treadle.run("message", "reply", asked["id"][:8], "Not yet")
    records = [
        json.loads(line) for line in treadle.text(*follow, "--name=log", "--json").splitlines()
    ]
    assert [record["type"] for record in records] == ["delivery_moved", "posted"]

    treadle.call(
        "run.wait", run=treadle.call("thread.send", thread=thread, text="expr 6 \\* 7")["id"]
    )
    assert treadle.text(*follow).count("\n42\n") == 1
    assert [each["name"] for each in treadle.call("subscription.list")["items"]] == ["log"]


def test_the_example_ends_with_a_sentence_when_the_engine_is_gone(treadle):
    as_client = treadle.env | {"TREADLE_TOKEN": treadle.call("client.add", name="late")["secret"]}
    endpoint = Path(treadle.data, "endpoint.json")
    left_by_a_crash = endpoint.read_text()
    treadle.run("shutdown")

    def last_words():
        command = [sys.executable, "-S", EXAMPLE, treadle.data]
        ended = subprocess.run(command, env=as_client, capture_output=True, text=True, timeout=20)
        assert ended.returncode == 1
        return ended.stderr

    assert last_words().startswith("Treadle's engine is not running.")
    endpoint.write_text(left_by_a_crash)
    assert last_words().startswith("Treadle's engine is not running.")
