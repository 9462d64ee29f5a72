"""`treadle inbox`, as the user and as a client."""

from tests.cli.driver import Treadle


def test_a_client_leaves_a_note_and_the_user_watches_a_run(home, tmp_path):
    user, script = Treadle(home), Treadle(home)
    try:
        thread = user.new_thread(tmp_path, "--agent", "shell", "--authority", "full")
        address = f"thread:{thread}"
        added = user.call("client.add", name="ci", grants=[{"grant": "send", "address": address}])
        script.env |= {"TREADLE_TOKEN": added["secret"]}

        assert "user, client:ci" in user.text("inbox", "allow", thread[:8], "client:ci")
        assert "describe grant" in script.error("inbox", "send", address, "hi", code=4)["message"]
        card = user.json("inbox", "describe", thread[:8])
        terms = [f"--{name}={card[name]}" for name in ("project", "node", "epoch")]
        note = script.json("inbox", "send", thread, "-", *terms, input="Red\x1b[2J build\r\n")
        shown = user.text("inbox", "show", thread)
        assert "from client:ci" in shown
        assert "Shell only runs commands" in shown
        assert "\x1b" not in shown
        fate = script.json("inbox", "note", note["id"][:8], "--wait", code=1)
        assert fate["waits"] == "undeliverable"

        user.run("inbox", "allow", thread, "client:ci", "--remove")
        assert script.error("inbox", "send", address, "hi", *terms, code=4)["code"] == "denied"
        script.run("inbox", "withdraw", note["id"])
        assert "cancelled" in script.text("inbox", "sent")

        run = user.call("thread.send", thread=thread, text="true")["id"]
        user.run("inbox", "watch", run, "--notify", thread)
        user.call("run.wait", run=run)
        assert "succeeded" in user.text("inbox", "watches")
    finally:
        user.run("shutdown")
