from tests.cli.driver import Treadle


def test_a_change_is_read_commented_on_and_reverted_from_the_command_line(home, tmp_path):
    treadle, file = Treadle(home), tmp_path / "a.txt"
    file.write_bytes(b"one\r\ntwo\r\n")
    try:
        thread = treadle.new_thread(tmp_path)
        run = treadle.call("thread.send", thread=thread, text=r"printf 'one\n2\n' > a.txt")["id"]
        treadle.call("run.wait", run=run)
        assert "+2\nIts line endings changed." in treadle.text("thread", "diff", thread)
        treadle.run("thread", "reviewed", thread)
        assert treadle.json("thread", "diff", thread, "--scope", "unreviewed")["items"] == []

        comment = treadle.json("comment", "add", thread, "a.txt", "2", "Keep it", "--old")
        assert (comment["quote"], comment["side"]) == ("two", "old")
        assert "a.txt:2 (old)" in treadle.text("comment", "list", "--thread", thread)

        assert "add --yes" in treadle.text("run", "revert", run)
        assert file.read_bytes() == b"one\n2\n"
        shown = treadle.text("run", "revert", run, "--yes", "--path", "a.txt", "--hunk", "1")
        assert ("To undo it" in shown, file.read_bytes()) == (True, b"one\r\ntwo\r\n")
        assert treadle.error("run", "revert", run, "--yes", code=4)["code"] == "conflict"
    finally:
        treadle.run("shutdown")
