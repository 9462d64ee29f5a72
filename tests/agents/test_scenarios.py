"""One set of scenarios, through the whole engine, for each real agent on the scripted model."""

import psutil
import pytest

from tests.support.model_server import script
from tests.support.waiting import eventually
from tests.support.world import refusal

only_codex = pytest.mark.parametrize("real_agent", ["codex"], indirect=True)


@pytest.fixture
async def world(agent, idle_world):
    await idle_world.start()
    return idle_world


async def thread_of(world, agent, **settings):
    await world.call("agent.enable", agent=agent.name)
    return await world.thread(agent.name, **settings)


async def items_of(world, thread, *runs, kind=None):
    return [item for item in await world.items(thread, kind) if item.run in runs]


async def test_a_conversation_from_signing_in_to_editing_unasked(world, agent, model_server):
    """Its parts share a thread, because starting an agent takes longer than all of them."""
    agent.sign_out()
    thread = await thread_of(world, agent)
    await signed_out_blocks_the_send_and_clears_with_no_restart(world, thread, agent, model_server)
    await text_and_reasoning_stream_and_a_queued_message_waits(world, thread, model_server)
    await an_edit_is_shown_first_and_its_evidence_is_treadles_own(world, thread, agent)
    await under_ask_only_the_allowed_command_runs(world, thread, agent)
    await a_provider_error_fails_the_run_and_leaves_the_thread_usable(world, thread)
    await stop_ends_the_turn_with_its_command_and_the_next_send_works(world, thread, agent)
    await under_edit_a_file_is_changed_unasked(world, thread, agent)


async def signed_out_blocks_the_send_and_clears_with_no_restart(world, thread, agent, model_server):
    refused = await refusal(world.send(thread, "hello"))
    assert [blocker["code"] for blocker in refused.blockers] == ["sign_in_required"]
    assert refused.blockers[0]["fix"]["kind"] == "sign_in"
    assert await world.items(thread) == []
    assert model_server.times_sent("hello") == 0

    agent.sign_in()
    assert (await world.do(thread, "hello")).status == "succeeded"


async def text_and_reasoning_stream_and_a_queued_message_waits(world, thread, model_server):
    step = {"think": "Pondering", "text": "Half and whole", "gate": "rest"}
    first = await world.send(thread, "first " + script(step))
    streaming = await world.until(first, lambda run: run.answer)
    assert (streaming.status, streaming.delivery) == ("running", "delivered")
    assert streaming.answer.strip() == "Half"

    second = await world.send(thread, "second " + script({"text": "Second answer"}))
    assert (await world.run(second)).hold.reason == "earlier_run"
    assert model_server.times_sent("second ") == 0
    model_server.open_gate("rest")

    assert (await world.ended(first)).answer == "Half and whole"
    last = await world.ended(second)
    assert (last.status, last.answer) == ("succeeded", "Second answer")
    assert (model_server.times_sent("first "), model_server.times_sent("second ")) == (1, 1)
    items = await items_of(world, thread, first, second)
    story = [item.kind for item in items if item.kind != "note"]
    assert story[:5] == ["message", "run", "reasoning", "message", "evidence"]
    assert story[5:] == ["message", "run", "message", "evidence"]
    assert next(item.text for item in items if item.kind == "reasoning") == "Pondering"


async def an_edit_is_shown_first_and_its_evidence_is_treadles_own(world, thread, agent):
    file = world.workspace / "totals.py"
    file.write_text("a = 1\nb = 2\n")
    run = await world.send(thread, script(*agent.edit_file(file, "b = 2", "b = 3"), {"text": "Ok"}))
    [diff] = (await world.action(thread)).diffs
    assert diff.path == "totals.py" and "+b = 3" in diff.patch
    assert file.read_text() == "a = 1\nb = 2\n"
    (world.workspace / "note.txt").write_text("mine\n")
    await world.resolve(thread, "allow")

    changes = (await world.ended(run)).changes
    assert [(c.path, c.added, c.removed, c.reported, c.meanwhile) for c in changes] == [
        ("note.txt", 1, 0, False, True),
        ("totals.py", 1, 1, True, False),
    ]
    [patch] = (await world.call("run.diff", run=run, path="totals.py")).items
    assert patch.patch.endswith("-b = 2\n+b = 3\n")
    shown = await world.call("thread.show", thread=thread)
    assert (shown.added, shown.removed) == (1, 1)


async def under_ask_only_the_allowed_command_runs(world, thread, agent):
    denied = await world.send(thread, script(*agent.run_command("touch denied"), {"text": "No."}))
    approval = await world.action(thread)
    assert (approval.kind, approval.command) == ("approval", "touch denied")
    assert (await world.run(denied)).status == "waiting"
    await world.resolve(thread, "deny")
    assert (await world.ended(denied)).changes == []
    assert not (world.workspace / "denied").exists()
    assert [tool.status for tool in await items_of(world, thread, denied, kind="tool")] == [
        "declined"
    ]

    allowed = await world.send(thread, script(*agent.run_command("touch made"), {"text": "Yes."}))
    await world.resolve(thread, "allow")
    run = await world.ended(allowed)
    assert (run.status, run.answer) == ("succeeded", "Yes.")
    assert [(c.path, c.status, c.meanwhile) for c in run.changes] == [("made", "added", False)]
    assert not (world.workspace / "denied").exists()


async def a_provider_error_fails_the_run_and_leaves_the_thread_usable(world, thread):
    text = "try " + script({"status": 400, "text": "The widget is unplugged"})
    failed = await world.do(thread, text)
    assert (failed.status, failed.text) == ("failed", text)
    assert "The widget is unplugged" in failed.error.message
    assert "{" not in failed.error.message
    assert failed.offers
    assert (await world.do(thread, script({"text": "Fine"}))).status == "succeeded"


async def stop_ends_the_turn_with_its_command_and_the_next_send_works(world, thread, agent):
    pid_file = world.workspace / "pid"
    steps = agent.run_command("sh -c 'echo $$ > pid; exec sleep 300'")
    run = await world.send(thread, script(*steps, {"text": "never done", "gate": "never"}))
    await world.resolve(thread, "allow")
    await eventually(lambda: pid_file.exists() and pid_file.read_text())
    command = psutil.Process(int(pid_file.read_text()))

    await world.call("thread.stop", thread=thread)
    assert (await world.ended(run)).status == "cancelled"
    assert command not in world.processes()
    assert (await world.do(thread, script({"text": "Again"}))).answer == "Again"


async def under_edit_a_file_is_changed_unasked(world, thread, agent):
    file = world.workspace / "totals.py"
    await world.call("thread.update", thread=thread, authority="edit")
    unasked = await world.do(thread, script(*agent.edit_file(file, "b = 3", "b = 4")))
    assert (unasked.status, file.read_text()) == ("succeeded", "a = 1\nb = 4\n")


async def test_after_sigkill_the_session_resumes_and_is_still_read_only(
    agent, idle_world, model_server, monkeypatch
):
    world = idle_world
    # As installed, Gemini is a launcher with a child, and neither may be left.
    monkeypatch.delenv("GEMINI_CLI_NO_RELAUNCH", raising=False)
    await world.start_process()
    thread = await thread_of(world, agent, authority="read-only")
    await world.do(thread, "the word is heron")
    cut = await world.send(thread, "long " + script({"text": "Cut short", "gate": "never"}))
    await world.until(cut, lambda run: run.answer)
    await world.kill_process()

    await world.start()
    assert world.processes() == []
    run = await world.run(cut)
    assert (run.status, run.answer.strip(), run.offers) == ("interrupted", "Cut", ["continue"])
    file = world.workspace / "kept.txt"
    file.write_text("old\n")
    for steps in (agent.run_command("touch made"), agent.edit_file(file, "old", "new")):
        resumed = await world.do(thread, script(*steps, {"text": "Tried"}))
        assert (resumed.authority, resumed.changes) == ("read-only", [])
    assert model_server.times_sent("the word is heron") == 1
    assert model_server.times_sent("long ") <= 1
    assert [path.name for path in world.workspace.iterdir()] == ["kept.txt"]


@only_codex
async def test_a_steer_enters_the_live_turn(world, agent, model_server):
    thread = await thread_of(world, agent)
    run = await world.send(thread, script({"text": "Going left", "gate": "never"}))
    await world.until(run, lambda run: run.answer)
    assert (await world.call("thread.activity", thread=thread)).can_steer

    assert await world.send(thread, "turn " + script({"text": "Going right"}), steer=True) == run
    ended = await world.ended(run)
    assert (ended.status, ended.answer) == ("succeeded", "Going right")
    [steer] = [item for item in await world.items(thread, "message") if item.steer]
    assert steer.delivery == "delivered"
    assert model_server.times_sent("turn ") == 1


@only_codex
async def test_a_steer_that_was_never_taken_in_is_shown_as_such(world, agent, model_server):
    thread = await thread_of(world, agent)
    run = await world.send(thread, script(*agent.run_command("touch made")))
    await world.action(thread)
    await world.send(thread, "too late", steer=True)
    await world.call("thread.stop", thread=thread)

    assert (await world.ended(run)).status == "cancelled"
    [steer] = [item for item in await world.items(thread, "message") if item.steer]
    assert (steer.text, steer.delivery) == ("too late", "failed")
    assert model_server.times_sent("too late") == 0
