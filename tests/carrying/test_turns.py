"""A carrier's work goes the same way as that of an agent which Treadle starts."""

import asyncio

import pytest
from pydantic import ValidationError

from tests.carrying.carrier import Turn, ask, carried_thread, example, say
from tests.support.waiting import eventually
from tests.support.world import refusal
from treadle_engine.contracts import limits
from treadle_engine.threads import journal


async def test_a_run_from_the_queue_to_its_receipt(world, editor, thread):
    preflight = await world.call("thread.preflight", thread=thread)
    assert (preflight.ready, preflight.agent.title) == (True, "editor")
    await world.call("project.update", project=preflight.project, instructions="Be brief.")
    (world.workspace / ".treadle.toml").write_text('[checks]\nwritten = "test -f a.txt"\n')
    await world.call("project.trust", project=preflight.project)
    (world.folder / "spec.txt").write_text("The spec")
    added = await world.call("attachment.add", thread=thread, path=str(world.folder / "spec.txt"))
    run = await world.send(thread, "Write a.txt", attachments=[added.id])
    later = await world.send(thread, "And then")
    assert "“editor”" in (await world.until_held(run, "carrier")).hold.message

    turn = await Turn.claim(editor, thread)
    assert (turn.run, turn.attempt.status, turn.attempt.session) == (run, "starting", None)
    assert (await refusal(turn.observe(say("early")))).code == "conflict"
    prompt = await turn.call("start_turn", key="once")
    assert prompt.text == "Write a.txt"
    assert "Be brief." in prompt.beside[0]
    assert [each.name for each in prompt.attachments] == ["spec.txt"]
    assert await turn.call("start_turn", key="once") == prompt
    assert (await refusal(turn.call("start_turn"))).code == "conflict"
    assert (await refusal(world.send(thread, "Left", steer=True))).code == "unsupported"

    await turn.call("attach_session", session="its-own")
    await turn.observe({"type": "message_arrived", "message": prompt.message}, ask("1"), ask("2"))
    orders = asyncio.create_task(turn.call("wait", requests=["1", "2"]))
    action = await world.action(thread)
    assert (await world.run(run)).status == "waiting"
    own_approval = editor.call("action.resolve", action=action.id, option="allow")
    assert (await refusal(own_approval)).code == "denied"
    await world.resolve(thread, "allow")
    assert [(each.request, each.allow) for each in (await orders).decisions] == [("1", True)]
    await world.resolve(thread, "deny")
    assert not (await turn.call("wait", requests=["2"])).decisions[0].allow

    (world.workspace / "a.txt").write_text("one\n")
    await turn.observe(say("Done"), origin="transcript")
    replay = await turn.observe(say("Done"), checkpoint=2, revision=1)
    assert (replay.replayed, replay.checkpoint, replay.revision) == (True, 2, 2)
    assert (await refusal(turn.observe(say("Again"), revision=1))).code == "stale"
    ended = await turn.call("settle", outcome="succeeded")
    assert (ended.status, ended.answer) == ("succeeded", "Done")
    assert [(change.path, change.added) for change in ended.changes] == [("a.txt", 1)]
    assert [check.status for check in (await world.ended(run)).checks] == ["passed"]
    texts = [each for each in journal.scan(world.store.db, thread) if each.type == "text_added"]
    assert [record.origin for record in texts] == ["transcript"]
    assert (await refusal(turn.observe(say("Late")))).code == "stale"

    turn = await Turn.claim(editor, thread)
    assert (turn.run, turn.attempt.session) == (later, "its-own")
    assert (await turn.call("start_turn")).beside == []
    # Its word alone is no proof that the message arrived.
    assert (await turn.call("settle", outcome="succeeded")).status == "uncertain"
    assert (await world.action(thread)).kind == "reconcile"
    assert world.engine.work.carriers.serving() == []


async def test_the_engine_decides_what_starts(world, editor, thread):
    await world.call("settings.update", working_runs=1)
    absent, other = await carried_thread(world, editor), await carried_thread(world, editor)
    await world.send(absent, "Takes no place while its carrier does not ask")
    first = await Turn.at_work(editor, thread)
    run = await world.send(other, "Waits")
    assert (await editor.call("attempt.start", thread=other, timeout=0)).attempt is None
    waiting = asyncio.create_task(editor.call("attempt.start", thread=other))
    await world.until_held(run, "cap")
    held = await world.send(thread, "After a failure")

    failed = await first.call("settle", outcome="failed", error="No model")
    assert (failed.status, failed.error.message) == ("failed", "No model")
    assert (await waiting).attempt.run == run
    await world.call("thread.stop", thread=other)
    assert (await world.ended(run)).status == "cancelled"
    assert (await editor.call("attempt.start", thread=thread, timeout=0)).attempt is None
    await world.call("thread.resume", thread=thread)
    assert (await editor.call("attempt.start", thread=thread, timeout=0)).attempt.run == held


async def test_a_bad_batch_is_refused_whole(world, editor, thread, monkeypatch):
    monkeypatch.setattr(limits, "ITEM_TEXT_CHARS", 100)
    turn = await Turn.at_work(editor, thread, "Its own words")
    assert (await world.items(thread, "message"))[0].sender == editor.id
    await turn.observe(ask("first"))
    before = await world.items(thread)
    no_time = {"type": "tool_updated", "item": "1", "at": float("nan")}
    for events, code, words in [
        ([say("x")] * limits.OBSERVATIONS, "limit", "1,000 events"),
        ([say("x" * limits.REQUEST_BYTES)], "limit", "8 MiB"),
        ([say("x" * 100)], "limit", "100 characters"),
        ([say("x", item="i" * 201)], "limit", "id of more than"),
        ([ask(str(number)) for number in range(limits.OPEN_REQUESTS)], "limit", "are open"),
        ([ask("first", "rm -r .")], "conflict", "asked before"),
        ([{"type": "message_arrived", "message": "other"}], "invalid", "“other”"),
        ([no_time], "invalid", "Event 2"),
        ([{"type": "usage_updated", "usage": {"context_used": 10**400}}], "invalid", "range"),
    ]:
        error = await refusal(turn.observe(say("Lost with it"), *events))
        assert (error.code, words in error.message) == (code, True), error.message
    for forged in ("user_message", "action_closed", "run_ended", "turn_ended"):
        with pytest.raises(ValidationError, match="does not match any of the expected tags"):
            await turn.observe({"type": forged})
    assert await world.items(thread) == before
    assert (await turn.observe(say("Hi") | {"role": "user"})).checkpoint == 3
    assert (await world.items(thread, "message"))[-1].role == "agent"
    retried = {"checkpoint": 4, "revision": 3, "key": "same"}
    tool = {"type": "tool_updated", "item": "1"}
    assert await turn.observe(tool, **retried) == await turn.observe(tool, **retried)


async def test_the_example_over_http(world, editor):
    url = await world.engine.open_api()
    project = await world.call("project.add", path=str(world.workspace))

    async def threads():
        return (await world.call("thread.list")).items

    with example(url, editor.secret, project.name):
        [thread] = [each.id for each in await eventually(threads)]
        run = await world.send(thread, "Buy tea")
        await world.resolve(thread, "allow")
        ended = await world.ended(run)
        assert (ended.status, ended.answer) == ("succeeded", "It is on the list.")
        assert [(change.path, change.meanwhile) for change in ended.changes] == [("TODO.md", False)]

        run = await world.send(thread, "Stopped")
        await world.action(thread)
        await world.call("thread.stop", thread=thread)
        assert (await world.ended(run)).status == "cancelled"
        assert await world.items(thread, "note") == []

        run = await world.send(thread, "Killed")
        await world.action(thread)
    with example(url, editor.secret, project.name):
        assert (await world.ended(run)).error.message == "The carrier was restarted."
    assert (world.workspace / "TODO.md").read_text() == "- Buy tea\n"


async def test_the_example_stops_when_its_thread_is_deleted_and_can_start_again(world, editor):
    url = await world.engine.open_api()
    project = await world.call("project.add", path=str(world.workspace))

    async def threads():
        return [each.id for each in (await world.call("thread.list")).items]

    with example(url, editor.secret, project.name) as script:
        [deleted] = await eventually(threads)
        await world.send(deleted, "Never mind")
        await world.action(deleted)
        await world.call("thread.delete", thread=deleted)
        assert await asyncio.to_thread(script.wait, 20) == 1
    with example(url, editor.secret, project.name):
        [thread] = await eventually(threads)
        run = await world.send(thread, "Buy tea")
        await world.resolve(thread, "allow")
        assert (await world.ended(run)).status == "succeeded"
