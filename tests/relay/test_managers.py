"""A manager proposes children. Each exists only once allowed, and works in its own worktree."""

import json
from pathlib import Path

import pytest

from tests.relay.proposing import approve, decide, propose, receipt_of, tool
from tests.relay.relaying import answers, settled
from tests.support.fake_agent import fake_script
from tests.support.model_server import script
from tests.support.repositories import git, make_repository
from tests.support.waiting import eventually
from tests.support.world import refusal
from treadle_engine.store.tables import THREADS


@pytest.fixture
async def manager(world):
    make_repository(world.workspace)
    return await world.thread(title="Manager", manager=True, authority="edit")


async def children_of(world, manager):
    threads = (await world.call("thread.list")).items
    return [thread for thread in reversed(threads) if thread.parent == manager]


async def test_a_manager_waits_on_three_children_and_one_dies(world, manager):
    hold, gate = world.gate()
    tasks = {
        "Parser": fake_script({"write": "parser.py", "text": "a\n"}, {"say": "Parsed."}),
        "Printer": fake_script({"say": "Starting"}, {"exit": 3}),
        "Docs": fake_script(hold, {"write": "docs.md", "text": "b\n"}, {"say": "Written."}),
    }
    actions = [await propose(world, manager, "new", text, title=t) for t, text in tasks.items()]
    assert actions[0].title.endswith("wants to start the child “Parser”")
    assert {(a.proposal.child, a.proposal.authority) for a in actions} == {(True, "edit")}
    assert world.store.db.count(THREADS) == 1

    receipts = await approve(world, *actions)
    children = await children_of(world, manager)
    assert [child.id for child in children] == [receipt.target for receipt in receipts]
    assert [child.title for child in children] == list(tasks)
    settings = {(c.owner, c.agent, c.authority, c.manager, c.worktree) for c in children}
    assert settings == {(manager, "fake", "edit", False, True)}
    await settled(world, receipts[1])
    assert not (await tool(world, manager, "thread_status", thread="sent")).finished
    gate.touch()
    for receipt in receipts:
        await settled(world, receipt)

    await world.restart()
    notes = {note.relayed.title: note.text for note in await answers(world, manager)}
    assert len(await answers(world, manager)) == 3
    assert "succeeded" in notes["Parser"]
    assert "> Written." in notes["Docs"]
    assert "was interrupted" in notes["Printer"]
    assert await world.items(manager, "run") == []
    made = [sorted(path.name for path in Path(c.workspace).glob("[a-z]*")) for c in children]
    assert made == [["parser.py"], [], ["docs.md"]]
    assert git(world.workspace, "status", "--porcelain") == ""

    assert (await refusal(propose(world, children[0].id, "new"))).code == "depth_exceeded"
    [more] = await approve(world, await propose(world, manager, children[1].id, "Try again"))
    assert (await settled(world, more)).status == "answered"
    taken = await world.call("thread.archive", thread=manager)
    assert set(taken.threads) == {manager, *(child.id for child in children)}


async def test_a_child_that_cannot_work_is_refused_and_leaves_nothing(world, manager):
    for code, fields in [
        ("not_found", {"agent": "nobody"}),
        ("agent_missing", {"agent": "codex"}),
        ("authority_unsupported", {"agent": "shell", "authority": "read-only"}),
        ("unsupported", {"intent": "message"}),
    ]:
        assert (await refusal(propose(world, manager, "new", **fields))).code == code

    denied = await propose(world, manager, "new")
    await decide(world, denied, "deny")
    assert (await receipt_of(world, denied)).target is None
    command = await propose(world, manager, "new", "pwd\nls", agent="shell", authority="full")
    assert (command.command, command.proposal.target_title) == ("pwd\nls", "pwd")
    task = await propose(world, manager, "new", "Tidy up")
    await world.call("agent.disable", agent="fake")
    error = await refusal(approve(world, command, task))
    assert (error.code, error.blockers[0]["code"]) == ("blocked", "agent_disabled")
    assert await children_of(world, manager) == []
    await eventually(lambda: world.store.db.count(THREADS) == 1)
    assert await world.actions(manager) == [command, task]
    assert git(world.workspace, "branch", "--format=%(refname:short)") == "main"

    [receipt] = await approve(world, command, text="pwd")
    [child] = await children_of(world, manager)
    assert (child.agent, child.authority, receipt.mode) == ("shell", "full", "user_authored")
    assert child.workspace in (await world.ended(receipt.run)).answer


async def test_without_a_commit_there_is_no_child_and_the_user_is_told(world):
    manager = await world.thread(manager=True)
    error = await refusal(propose(world, manager, "new"))
    assert (error.code, "not a git repository" in error.message) == ("no_commits", True)
    git(world.workspace, "init", "-q")
    assert "no commit yet" in (await refusal(propose(world, manager, "new"))).message
    preflight = await world.call("thread.preflight", thread=manager)
    [warning] = [each for each in preflight.warnings if each.code == "no_commits"]
    assert (preflight.ready, warning.fix.label) == (True, "Commit the folder")

    make_repository(world.workspace)
    assert (await world.call("thread.preflight", thread=manager)).warnings == []
    action = await propose(world, manager, "new")
    git(world.workspace, "update-ref", "-d", "HEAD")
    error = await refusal(decide(world, action))
    assert (error.code, error.blockers[0]["code"]) == ("blocked", "no_commits")
    assert await children_of(world, manager) == []


async def test_which_threads_are_managers(world, codex):
    manager = await world.thread("codex", manager=True)
    assert (await refusal(world.thread("shell", manager=True))).code == "unsupported"
    to_shell = world.call("thread.update", thread=manager, agent="shell")
    assert (await refusal(to_shell)).code == "unsupported"
    branches = [
        await world.call("thread.fork", thread=manager),
        await world.call("thread.continue_with", thread=manager, agent="codex"),
        await world.call("thread.fork", thread=manager, side_chat=True),
        await world.call("thread.continue_with", thread=manager, agent="shell"),
    ]
    assert [each.manager for each in branches] == [True, True, False, False]


async def test_a_real_manager_delegates_to_three_children_and_reports_on_all(
    world, codex, model_server
):
    make_repository(world.workspace)
    manager = await world.thread("codex", manager=True, authority="full", model="gpt-5.5")

    def writing(name):
        return script(*codex.run_command(f"echo done > {name}"), {"text": f"Wrote {name}."})

    tasks = {
        "Parser": writing("parser.py"),
        "Printer": script({"status": 400, "text": "The printer is on fire"}),
        "Docs": writing("docs.md"),
    }
    steps = []
    for title, task in tasks.items():
        steps += codex.call_tool("thread_send", thread="new", title=title, text=f"Do it {task}")
    # A wait ends with each outcome. Reading one closes the one before.
    for acknowledge in ({}, {"acknowledge": "last"}, {"acknowledge": "last"}):
        steps += codex.call_tool("thread_status", thread="inbox", wait=50)
        steps += codex.call_tool("thread_read", thread="inbox", **acknowledge)
    steps += codex.call_tool("thread_status", thread="sent", wait=50)
    run = await world.send(manager, "Delegate " + script(*steps, {"text": "Two of three."}))

    async def three_proposals():
        actions = await world.actions(manager)
        return actions if len(actions) == 3 else None

    await approve(world, *await eventually(three_proposals))
    assert (await world.ended(run)).answer == "Two of three."

    *replies, status = model_server.tool_replies("Delegate ")
    assert status["finished"]
    outcomes = {each["title"]: each["run"] for each in status["sent"]}
    assert [outcomes[title]["status"] for title in tasks] == ["succeeded", "failed", "succeeded"]
    assert [outcomes[title].get("changed") for title in tasks] == [["parser.py"], None, ["docs.md"]]
    notes = json.dumps([reply["note"] for reply in replies if "note" in reply])
    for outcome in ("Wrote parser.py.", "The printer is on fire", "Wrote docs.md."):
        assert notes.count(outcome) == 1

    children = await children_of(world, manager)
    assert {(child.agent, child.model) for child in children} == {("codex", "gpt-5.5")}
    made = [[path.name for path in Path(c.workspace).glob("[a-z]*")] for c in children]
    assert made == [["parser.py"], [], ["docs.md"]]
    assert git(world.workspace, "status", "--porcelain") == ""
    assert len(await world.items(manager, "run")) == 1
