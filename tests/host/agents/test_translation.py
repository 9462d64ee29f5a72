"""The pure steps between an agent's words and Treadle's."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from treadle_engine.contracts.host import Answer
from treadle_engine.host.agents.codex.asks import read_ask
from treadle_engine.host.agents.codex.items import Items, without_shell
from treadle_engine.host.agents.edits import all_inside, diff_of_texts
from treadle_engine.host.agents.failures import explain
from treadle_engine.host.agents.forms import form_ask
from treadle_engine.host.agents.wire import RpcError

LINES = st.lists(st.sampled_from(["a\n", "b\n", "+c\n", "-- d\n", "@@ -1 +1 @@\n", "\f\r\n"]))


def patched(old, patch):
    new, position = [], 0
    for line in re.findall(r"[^\n]*\n", patch):
        if header := re.match(r"@@ -(\d+)(,0)?", line):
            start = int(header[1]) - (header[2] is None)
            new += old[position:start]
            position = start
            continue
        if line[0] != "+":
            assert old[position] == line[1:]
            position += 1
        if line[0] != "-":
            new.append(line[1:])
    return new + old[position:]


@given(LINES, LINES, LINES, LINES)
def test_a_reported_diff_turns_the_old_text_into_the_new(start, before, after, end):
    old, new = start + before + end, start + after + end
    diff = diff_of_texts("file", "".join(old), "".join(new))

    assert patched(old, diff.patch) == new
    assert diff.added - diff.removed == len(new) - len(old)


def test_a_long_rewrite_is_one_replacement():
    old, new = ([f"{word} {number}\n" for number in range(5000)] for word in ("old", "new"))
    start = ["same\n"] * 10
    diff = diff_of_texts("file", "".join(start + old), "".join(start + new))

    assert patched(start + old, diff.patch) == start + new


@pytest.mark.parametrize(
    ("paths", "inside"),
    [
        (["new/file", "b"], True),
        ([], False),
        (["a", "../b"], False),
        (["way-out/file"], False),
        (["sub/.git/hooks/pre-commit"], False),
        (["~/.bashrc"], False),
        (["a\0"], False),
    ],
)
def test_what_lies_inside_the_workspace(workspace, paths, inside):
    (workspace / "way-out").symlink_to(workspace.parent)
    assert all_inside(str(workspace), paths) is inside


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("/bin/bash -lc 'echo \"a b\"'", 'echo "a b"'),
        ("/usr/bin/zsh -c ls", "ls"),
        ("./bash -c ls", "./bash -c ls"),
        ("/bin/../tmp/sh -c ls", "/bin/../tmp/sh -c ls"),
        ("/bin/sh -c ls more", "/bin/sh -c ls more"),
        ("echo 'open", "echo 'open"),
    ],
)
def test_only_a_system_shell_is_left_out_of_a_command(command, shown):
    assert without_shell(command) == shown


@pytest.mark.parametrize(
    ("error", "code", "message"),
    [
        ((-32603, "Internal error: Overloaded"), "agent_failed", "Overloaded"),
        ((500, '{"error": {"message": "{\\"message\\": \\"Busy\\"}"}}'), "agent_failed", "Busy"),
        ((-32603, "Internal error", {"details": "No such file"}), "agent_failed", "No such file"),
        ((-32603, "Line 401 is too long"), "agent_failed", "Line 401 is too long"),
        ((-32603, "Internal error"), "agent_failed", "gave no reason."),
        ((-32603, "Internal error", {"details": "401 Nope"}), "sign_in_required", "401 Nope"),
        ((-32603, "Incorrect API key provided"), "sign_in_required", "API key provided"),
        ((None, '{"error": {"code": 400, "message": ""}}'), "agent_failed", "and gave no reason."),
        ((401, "Nope"), "sign_in_required", "Nope"),
    ],
)
def test_errors_become_sentences(error, code, message):
    problem = explain(RpcError(*error))

    assert problem.code == code
    assert problem.message.endswith(message)
    assert "{" not in problem.message


def test_a_form_is_answered_in_its_own_types():
    fields = {
        "sure": {"type": "boolean"},
        "count": {"type": "integer"},
        "tags": {"type": "array", "items": {"enum": ["a", "b"]}},
    }
    answers = {"sure": "true", "count": "3", "tags": "a, b", "other": "x"}
    reply = form_ask("Details", fields).reply(Answer(request="r", allow=True, answers=answers))

    assert reply == {"action": "accept", "content": {"sure": True, "count": 3, "tags": ["a", "b"]}}


def test_codex_is_given_wider_permissions_for_one_turn_at_most():
    wanted = {"network": {"enabled": True}}
    params = {"permissions": wanted | {"fileSystem": None}}
    ask = read_ask("item/permissions/requestApproval", params, Items(print, "/w"), "/w")

    assert "network" in ask.event.reason
    assert ask.reply(Answer(request="r", allow=True)) == {"permissions": wanted, "scope": "turn"}
    assert ask.reply(Answer(request="r", allow=False))["permissions"] == {}


def test_a_codex_move_out_of_the_workspace_is_not_inside_it(workspace):
    items = Items(lambda event: None, str(workspace))
    move = {"path": "a", "kind": {"type": "update", "move_path": "../a"}, "diff": ""}
    items.started({"type": "fileChange", "id": "i", "changes": [move]})
    ask = read_ask("item/fileChange/requestApproval", {"itemId": "i"}, items, str(workspace))

    assert not ask.event.inside_workspace


def test_a_codex_question_that_does_not_block_is_message_text():
    events = []
    question = {"title": "Which?", "options": ["Red", "Blue"]}
    item = {"type": "agentMessage", "id": "i", "text": "Meanwhile:", "questions": [question]}
    Items(events.append, "/w").completed(item)

    assert [event.text for event in events] == ["Meanwhile:\n\nWhich?\n- Red\n- Blue"]
