from tests.cli.driver import Treadle
from tests.support.repositories import commit, git, make_repository


def test_land_names_a_conflict_and_gives_the_commit(home, tmp_path):
    treadle, root = Treadle(home), make_repository(tmp_path / "project", {"a": "1\n"})
    try:
        project = treadle.call("project.add", path=str(root))["id"]
        settings = {"agent": "shell", "authority": "full", "worktree": True, "title": "Two"}
        thread = treadle.call("thread.new", project=project, **settings)["id"]
        run = treadle.call("thread.send", thread=thread, text="echo 2 > a")["id"]
        treadle.call("run.wait", run=run)
        commit(root, {"a": "3\n"})
        assert "Conflict: “Two”" in treadle.text("collisions", "--project", "project")
        assert "conflicts with main in a" in treadle.text("land", thread, code=1)

        commit(root, {"a": "1\n"})
        assert treadle.json("land", thread, "--squash")["commit"] == git(root, "rev-parse", "main")
        assert "nothing to land" in treadle.error("land", thread, code=4)["message"]
    finally:
        treadle.run("shutdown")
