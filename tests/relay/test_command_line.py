"""`treadle relay`, and the published schemas against what it prints."""

import json

import jsonschema
import pytest

from tests.cli.driver import Treadle
from tests.relay import schemas
from treadle_engine.contracts.relay_models import ThreadDeliveryReceiptV1, ThreadReadProjectionV1

SHELL = ("--agent", "shell", "--authority", "full")


@pytest.fixture
def user(home):
    treadle = Treadle(home)
    yield treadle
    treadle.run("shutdown")


def published(model):
    return json.loads(schemas.path_of(model).read_text())


@pytest.mark.parametrize("model", schemas.MODELS)
def test_the_published_schema_is_current(model):
    assert published(model) == schemas.schema_of(model), "run scripts/schemas"


def test_a_follow_up_is_sent_once_and_its_answer_returns(user, tmp_path):
    source = user.new_thread(tmp_path, *SHELL, "--title", "Asker")
    target = user.new_thread(tmp_path, *SHELL, "--title", "Builder")
    send = ("relay", "send", "--from", source[:8], "--to", target[:8])
    command = r"printf 'built\033[2J\n'"

    first = user.json(*send, command, "--key", "k", "--ttl", "90")
    assert user.json(*send, command, "--key", "k", "--ttl", "90")["id"] == first["id"]
    assert user.error(*send, "true", "--key", "k", code=4)["code"] == "conflict"
    receipt = user.json("relay", "show", first["id"][:8], "--wait")
    jsonschema.validate(receipt, published(ThreadDeliveryReceiptV1))
    assert receipt["status"] == "answered"
    assert "printf" not in json.dumps(receipt)
    assert [run["id"] for run in user.json("run", "list", "--thread", target)["items"]] == [
        receipt["run"]
    ]

    assert "From “Asker”" in user.text("thread", "read", target)
    for shown in (user.text("relay", "deliveries", source), user.text("thread", "read", source)):
        assert "Builder" in shown and "built" in shown and "\x1b" not in shown
    projection = user.json("relay", "read", target[:8])
    jsonschema.validate(projection, published(ThreadReadProjectionV1))
    assert projection["items"][0]["text"] == command
    assert command in user.text("relay", "read", target)

    stale = user.error(*send, "true", "--expect-revision", "1", code=4)
    assert stale["code"] == "stale_revision"
    assert user.error(*send, "true", "--ttl", "25h", code=4)["code"] == "limit"
    assert "Failed" in user.run(*send, "exit 3", "--wait", code=1).stdout


def test_another_project_is_reached_only_while_the_pair_is_allowed(user, tmp_path):
    for name in ("web", "api"):
        (tmp_path / name).mkdir()
    source = user.new_thread(tmp_path / "web", *SHELL, "--title", "Pages")
    target = user.new_thread(tmp_path / "api", *SHELL, "--title", "Routes")
    send = ("relay", "send", "--from", source, "--to", target, "true")
    listed = user.json("relay", "list", "--project", "api")["items"]
    assert [each["locator"] for each in listed] == [target]
    assert "Routes" in user.text("relay", "list", "--project", "api")

    assert user.error(*send, code=4)["code"] == "other_project"
    user.run("relay", "pair", "allow", "web", "api")
    assert "api" in user.text("relay", "pair", "list")
    assert user.json(*send, "--wait")["status"] == "answered"
    user.run("relay", "pair", "revoke", "api", "web")
    assert user.error(*send, code=4)["code"] == "other_project"


def test_waiting_for_a_follow_up_asks_what_its_run_asks(user, tmp_path):
    source = user.new_thread(tmp_path, *SHELL)
    target = user.new_thread(tmp_path, "--agent", "shell", "--authority", "ask")
    with user.on_terminal(
        "relay", "send", "--from", source, "--to", target, "echo $((6*7))", "--wait"
    ) as waiting:
        waiting.expect("Your decision")
        waiting.type("y\n")
        waiting.expect("42")
        assert waiting.finish() == 0
