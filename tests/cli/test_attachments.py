"""`--attach`, and the other things that a message can be refused for."""

import json
import tarfile

import pytest
from PIL import Image

from tests.support import fake_agent
from treadle_engine.contracts import limits

SECRET = "ghp_" + "a1B2" * 9


@pytest.fixture(scope="module")
def log(treadle, tmp_path_factory):
    """The prompts of the agent `viewer`, which takes images."""
    folder = tmp_path_factory.mktemp("viewer")
    (folder / "profile").write_text(json.dumps({"images": True}))
    env = {"FAKE_LOG": str(folder / "log"), "FAKE_PROFILE": str(folder / "profile")}
    treadle.call("agent.add", name="viewer", protocol="acp", command=fake_agent.COMMAND, env=env)
    return folder / "log"


@pytest.fixture
def thread(treadle, log, tmp_path):
    project = treadle.call("project.add", path=str(tmp_path))["id"]
    return treadle.call("thread.new", project=project, agent="viewer")["id"]


def test_files_alone_are_sent_listed_and_saved(treadle, log, tmp_path):
    Image.new("RGB", (8, 8), "teal").save(tmp_path / "shot.png")
    (tmp_path / "site/.git").mkdir(parents=True)
    (tmp_path / "site/index.html").write_text("hello")
    attach = ("--attach", "shot.png", "--attach", "site/")
    sent = treadle.run("do", "", *attach, "--agent", "viewer", "--json", cwd=tmp_path)
    assert "leaves out .git" in sent.stderr
    assert fake_agent.logged_images(log)[-1] == [
        ("image/png", (tmp_path / "shot.png").read_bytes())
    ]

    run = json.loads(sent.stdout)
    image, folder = (attachment["id"][:8] for attachment in run["attachments"])
    assert (
        f"Attached  shot.png  image/png · {(tmp_path / 'shot.png').stat().st_size} bytes · {image}"
        in treadle.text("thread", "read", run["thread"])
    )
    assert ".git" in treadle.text("attachment", "show", folder)
    assert treadle.error("attachment", "save", image, cwd=tmp_path, code=4)["code"] == "conflict"
    treadle.run("attachment", "save", folder, cwd=tmp_path)
    with tarfile.open(tmp_path / "site.tar") as archive:
        assert archive.getnames() == ["index.html"]


def test_a_key_sends_once_and_a_refused_try_does_not_use_it_up(treadle, thread, tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("first")
    send = ("send", thread, f"use {SECRET}", "--attach", notes, "--key", "k" * limits.NAME_CHARS)
    assert treadle.error(*send, code=3)["blockers"][0]["code"] == "secret_in_message"

    notes.write_text("second")
    run = treadle.json(*send, "--allow-secret")
    notes.unlink()
    assert treadle.json(*send, "--allow-secret")["id"] == run["id"]
    assert (
        treadle.error(*send, "--allow-secret", "--attach", tmp_path, code=4)["code"] == "conflict"
    )
    assert len(treadle.call("run.list", thread=thread)["items"]) == 1
    treadle.run("attachment", "save", run["attachments"][0]["id"], notes)
    assert notes.read_text() == "second"


def test_what_is_past_a_limit_is_refused_and_nothing_is_sent(treadle, thread, tmp_path):
    with (tmp_path / "big").open("wb") as big:
        big.truncate(limits.ATTACHMENT_BYTES + 1)
    many = [f"--attach={number}" for number in range(limits.ATTACHMENTS + 1)]
    for options, says in (
        ([f"--attach={tmp_path / 'big'}"], "100 MiB"),
        ([f"--attach={tmp_path}"], "100 MiB"),
        (many, "at most 16"),
    ):
        assert says in treadle.error("send", thread, "look", *options, code=4)["message"]
    assert treadle.call("run.list", thread=thread)["items"] == []


def test_a_queued_run_loses_and_gains_attachments(treadle, thread, tmp_path):
    for name in "abc":
        (tmp_path / name).write_text(name)
    treadle.call("thread.send", thread=thread, text=fake_agent.fake_script({"silent": True}))
    run = treadle.json("send", thread, "read", "--attach=a", "--attach=b", cwd=tmp_path)["id"]
    start_of_an_id = treadle.call("run.show", run=run)["attachments"][0]["id"][:2]
    for name in ("c", start_of_an_id):
        refused = treadle.error("run", "edit", run, "--without", name, code=4)
        assert f"no attachment “{name}”" in refused["message"]
    edited = treadle.json("run", "edit", run, "--without", "a", "--attach", "c", cwd=tmp_path)
    assert (edited["text"], [each["name"] for each in edited["attachments"]]) == (
        "read",
        ["b", "c"],
    )
    treadle.call("thread.stop", thread=thread)
    assert "treadle needs" in treadle.text("action", "list")
    assert f"treadle thread resume {thread[:8]}" in treadle.text("needs")
