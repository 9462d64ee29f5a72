"""`treadle host`, and `--host` on the commands that take it."""

import pytest

from tests.cli.driver import SHELL, Treadle
from tests.support.waiting import wait_until


@pytest.fixture
def user(home, machine):
    treadle = Treadle(home)
    yield treadle
    treadle.run("shutdown")


def test_a_host_is_enrolled_used_lost_and_revoked(user, machine):
    assert "One word" in user.error("host", "add", "a b", "--ssh", "box", code=2)["message"]
    assert user.json("host", "add", "box", "--ssh", "box")["state"] == "online"
    assert "project" in user.text("host", "browse", "box", str(machine.disk))
    there = ("--host", "box", "--in", str(machine.workspace), *SHELL)
    run = user.json("do", "whoami > who.txt", *there)
    assert [change["path"] for change in run["changes"]] == ["who.txt"]
    assert machine.here(machine.workspace / "who.txt").read_text() == "remote\n"
    assert "shell on box " in user.text("thread", "list")

    machine.cut()
    wait_until(lambda: user.call("host.show", host="box")["state"] == "offline")
    assert "shell on box (offline)" in user.text("thread", "show", run["thread"])
    assert user.error("do", "true", *there, code=3)["blockers"][0]["code"] == "host_offline"
    assert "treadle daemon stop" in user.text("host", "remove", "box")
    assert (
        user.error("send", run["thread"], "true", code=3)["blockers"][0]["code"] == "host_revoked"
    )
