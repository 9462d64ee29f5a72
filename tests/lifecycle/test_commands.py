import pytest

from tests.cli.driver import SHELL, Treadle
from tests.support.repositories import make_repository


@pytest.fixture(scope="module")
def treadle(tmp_path_factory):
    treadle = Treadle(tmp_path_factory.mktemp("shared-home"))
    yield treadle
    treadle.run("shutdown")


def test_race_archive_and_delete(treadle, tmp_path):
    folder = make_repository(tmp_path / "shop")
    treadle.call("project.add", path=str(folder))
    start = ("race", "start", "echo hi > new.txt", "--project", "shop", *SHELL)
    assert "two to four" in treadle.error(*start, code=2)["message"]
    race = treadle.json(*start, "--agent", "shell")
    winner, loser = (entry["thread"]["id"] for entry in race["entries"])
    for entry in race["entries"]:
        assert treadle.call("run.wait", run=entry["run"]["id"])["status"] == "succeeded"
    table = treadle.text("race", "finish", race["id"], winner)
    assert [word in table for word in ("+1 -0", "kept", "archived", "treadle land")] == [True] * 4
    assert treadle.json("thread", "unarchive", loser)["archived"] is False
    assert "treadle thread unarchive" in treadle.text("thread", "archive", winner)

    preview = treadle.run("thread", "delete", loser, code=2)
    assert "new.txt" in preview.stdout
    assert "--yes" in preview.stderr
    assert treadle.json("thread", "delete", loser, "--yes") == {"threads": [loser], "remarks": []}


def test_do_goes_on_after_its_thread_was_deleted(treadle, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    do = ("do", "true", "--in", str(folder), *SHELL)
    treadle.call("thread.delete", thread=treadle.json(*do)["thread"])
    assert treadle.json(*do)["status"] == "succeeded"


def test_fork_continue_and_owner(treadle, tmp_path):
    source = treadle.new_thread(tmp_path, *SHELL, "--title", "Importer")
    project = treadle.call("thread.show", thread=source)["project"]
    owned = treadle.json("thread", "new", "--project", project, *SHELL, "--owner", source)
    assert "Forked from “Importer”" in treadle.text("thread", "fork", source)
    on = ("thread", "continue", source, "--agent", "shell", "--recap", "-")
    assert treadle.json(*on, input="As edited")["source"] == source
    assert "--undo" in treadle.text("thread", "archive", source)
    assert treadle.call("thread.show", thread=owned["id"])["archived"]
