import json
import sqlite3
from contextlib import closing

from tests.cli.driver import Treadle
from tests.support import fake_agent


def findings(result):
    return {finding["name"]: finding for finding in json.loads(result.stdout)["findings"]}


def test_the_doctor_names_each_fault_with_its_fix(home, tmp_path, request):
    treadle = Treadle(home)
    request.addfinalizer(lambda: treadle.run("shutdown"))
    project = tmp_path / "project"
    project.mkdir()
    thread = treadle.new_thread(project)
    treadle.call("run.wait", run=treadle.call("thread.send", thread=thread, text="echo hi")["id"])
    found = findings(treadle.run("doctor", "--json"))
    assert {found[name]["status"] for name in ("engine", "projections", "git", "shell")} == {"ok"}
    lacking = [found[name] for name in ("display", "tray", "notifications", "keyring", "agents")]
    assert all(each["status"] == "warning" and each["fix"] for each in lacking)

    program = tmp_path / "agent"
    program.write_text(f'#!/bin/sh\nexec {" ".join(fake_agent.COMMAND)} "$@"\n')
    program.chmod(0o700)
    treadle.call("agent.add", name="mine", protocol="acp", command=[str(program)])
    program.unlink()
    with closing(sqlite3.connect(treadle.data / "treadle.db")) as store, store:
        store.execute("UPDATE items SET tail = upper(tail)")
    said = treadle.text("doctor", code=1)
    assert f"The narrative of thread {thread}" in said
    assert "treadle rebuild" in said
    assert "treadle agent remove mine" in said
    assert "2 problems" in said
    assert f"Repaired {thread}" in treadle.text("rebuild")
    assert "Nothing differed" in treadle.text("rebuild", thread[:6])

    treadle.run("shutdown")
    (treadle.data / "treadle.db").write_text("not a store")
    (tmp_path / "git").write_text("#!/bin/sh\necho git version 2.30.1\n")
    (tmp_path / "git").chmod(0o700)
    old_git = treadle.env | {"PATH": f"{tmp_path}:{treadle.env['PATH']}", "DISPLAY": ":77"}
    found = findings(treadle.run("doctor", "--json", code=1, env=old_git))
    assert "is damaged" in found["engine"]["details"][0]
    assert "treadle restore" in found["engine"]["fix"]
    assert (found["git"]["status"], "2.38" in found["git"]["fix"]) == ("problem", True)
    assert found["display"]["status"] == "ok"
