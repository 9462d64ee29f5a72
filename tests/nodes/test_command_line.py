"""`treadle node`, on both machines."""

import shutil

from tests.cli.driver import Treadle
from tests.support.ssh import append
from tests.support.waiting import wait_until
from treadle_engine.client.blocking import find_engine


def test_two_users_link_their_engines(home, machine):
    user, data = Treadle(home), machine.here(machine.data)
    append(machine.here(machine.home / ".profile"), "echo Welcome\n")

    def node():
        return user.call("node.show", node="box")

    def stop_far_engine():
        find_engine(data).call("engine.shutdown")
        wait_until(lambda: not any("serve" in each for each in machine.command_lines()))
        wait_until(lambda: node()["state"] == "asleep", describe=node)

    try:
        missing = user.error("node", "add", "box", "--ssh", "box", "--command", "/none", code=4)
        assert missing["code"] == "treadle_missing"
        added = user.text("node", "add", "box", "--ssh", "box", "--as", "laptop")
        assert "treadle node allow laptop THREAD" in added
        far = find_engine(data)
        project = far.call("project.add", path=str(machine.workspace))["id"]
        thread = far.call("carrier.new_thread", project=project, agent="bot")["id"]

        note = user.json("inbox", "send", f"{thread}@box", "Too soon")
        assert "box refused it" in user.text("inbox", "note", note["id"][:8], "--wait", code=4)

        # Any start of the far engine brings the link back.
        stop_far_engine()
        allowed = machine.run("treadle", "node", "allow", "laptop", thread[:8])
        assert f"thread:{thread}@box" in allowed
        wait_until(lambda: node()["state"] == "online", describe=node)
        assert user.json("inbox", "describe", f"thread:{thread}@box")["project"] == project

        stop_far_engine()
        shutil.rmtree(data)
        assert "Another engine answers" in user.text("node", "connect", "box", code=3)
        assert "queued for box" in user.text("inbox", "send", f"{thread}@box", "Anyone?")
        assert "Anyone?" in user.text("node", "outbox")
        assert "Blocked" in user.text("node", "list")
        assert f"{thread[:8]}@box" in user.text("inbox", "sent")
        assert "--discard" in user.error("node", "remove", "box", code=4)["message"]
        user.run("node", "remove", "box", "--discard")
        assert user.json("node", "add", "box", "--ssh", "box")["state"] == "online"
    finally:
        user.run("shutdown")
