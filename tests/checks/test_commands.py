"""From a suggestion to a fixed check, on the command line."""

import signal

import pytest

from tests.cli.driver import SHELL, Gate


@pytest.fixture
def treadle(fresh):
    return fresh


def test_checks_from_trust_to_a_fix(treadle, tmp_path):
    (project := tmp_path / "shop").mkdir()
    (project / "Makefile").write_text("lint:\n")
    (project / ".treadle.toml").write_text("[checks]\ntests = 'cat answer; grep -q 42 answer'\n")
    treadle.call("project.add", path=str(project))
    assert "make lint" in treadle.text("check", "suggest", "shop")
    asked = treadle.run("project", "trust", "shop", code=2).stderr
    assert "grep -q 42 answer" in asked
    assert "outside any sandbox" in asked
    assert treadle.json("project", "trust", "shop", "--yes")["trust"] == "automatic"

    # The exit code is the run's own.
    done = treadle.text("do", "echo forty-one > answer", "--in", str(project), *SHELL)
    assert "    forty-one\n" in done
    assert "Succeeded · 1 check failed" in done
    [thread] = [each["id"] for each in treadle.call("thread.list")["items"]]
    [failed] = treadle.json("check", "run", thread, code=1)["items"]
    assert (failed["name"], failed["status"], failed["stale"]) == ("tests", "failed", False)
    assert treadle.text("job", "output", failed["job"][:8]) == "forty-one\n"

    (project / "answer").write_text("42\n")
    assert "stale" in treadle.text("check", "list", "--thread", thread)
    gate = Gate(tmp_path)
    treadle.run("check", "add", "shop", f"slow={gate.command}")
    with treadle.piped("send", thread, "touch more", "--wait") as sending:
        sending.expect("Running the checks")
        gate.wait_until_reached()
        sending.process.send_signal(signal.SIGINT)
        assert sending.finish() == 0
    checks = treadle.runs(thread)[-1]["checks"]
    assert [check["status"] for check in checks] == ["passed", "skipped"]
