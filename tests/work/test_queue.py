import asyncio

from tests.support.fake_agent import fake_script
from tests.support.world import refusal
from treadle_engine.contracts import limits


async def queue_of(world, thread):
    activity = await world.call("thread.activity", thread=thread)
    return [(run.text, run.hold.reason) for run in activity.queue]


async def test_follow_ups_outlive_a_quit_in_order_and_with_their_state(world):
    thread = await world.thread()
    long, _ = await world.busy(thread)
    runs = [await world.send(thread, text) for text in ("one", "two", "three")]
    await world.restart()

    interrupted = await world.run(long)
    assert (interrupted.status, interrupted.error.code) == ("interrupted", "engine_stopped")
    assert await queue_of(world, thread) == [("one", "held"), ("two", "held"), ("three", "held")]
    assert (await world.call("thread.show", thread=thread)).status == "needs_you"
    await world.call("thread.resume", thread=thread)
    await world.ended(runs[-1])
    assert world.prompts()[1:] == [["one"], ["two"], ["three"]]


async def test_a_message_that_falls_due_under_three_watchers_is_sent_once(world):
    thread = await world.thread()
    _, gate = await world.busy(thread)
    run = await world.send(thread, "once")
    watchers = asyncio.gather(*(world.ended(run) for _ in range(3)))
    gate.touch()
    assert [seen.status for seen in await watchers] == ["succeeded"] * 3
    assert world.prompts().count(["once"]) == 1


async def test_a_queued_message_waits_for_the_end_of_a_turn_of_five_tool_calls(world):
    thread = await world.thread()
    first = await world.send(thread, fake_script(*({"ask": f"step {n}"} for n in range(5))))
    queued = await world.send(thread, "next")
    for _ in range(5):
        await world.action(thread)
        assert len(world.prompts()) == 1
        await world.resolve(thread, "allow")
    assert (await world.ended(queued)).started_at >= (await world.run(first)).ended_at


async def test_sends_that_overlap_keep_their_order(world):
    thread = await world.thread()
    texts = [f"message {n}" for n in range(12)]
    runs = await asyncio.gather(*(world.send(thread, text) for text in texts))
    await world.ended(runs[-1])
    assert world.prompts() == [[text] for text in texts]


async def test_editing_a_queued_run_admits_another_in_its_place(world):
    thread = await world.thread()
    live, gate = await world.busy(thread)
    old, dropped, last = [await world.send(thread, text) for text in ("tpyo", "never", "last")]
    edited = await world.call("run.edit", run=old, text="typo")
    await world.call("run.drop", run=dropped)

    assert (edited.follows, (await world.run(old)).text) == (old, "tpyo")
    assert (await world.run(old)).status == "cancelled"
    assert (await refusal(world.call("run.edit", run=live, text="late"))).code == "conflict"
    assert [item.text for item in await world.items(thread)][-2:] == ["typo", "last"]
    gate.touch()
    assert (await world.ended(last)).number == 3
    assert world.prompts()[1:] == [["typo"], ["last"]]


async def test_a_failure_holds_the_queue_and_a_fresh_send_passes_it(world):
    thread = await world.thread()
    hold, gate = world.gate()
    failing = await world.send(thread, fake_script({"say": "Trying"}, hold, {"error": "No luck"}))
    held = await world.send(thread, "held")
    gate.touch()
    failed = await world.ended(failing)
    assert (failed.status, failed.offers) == ("failed", ["continue"])

    edited = await world.call("run.edit", run=held, text="still held")
    assert (await world.do(thread, "fresh")).status == "succeeded"
    assert await queue_of(world, thread) == [("still held", "held")]
    assert (await world.run(failing)).offers == []
    await world.call("thread.resume", thread=thread)
    assert (await world.ended(edited.id)).status == "succeeded"


async def test_the_cap_holds_a_run_and_a_waiting_run_does_not_count(world):
    await world.call("settings.update", working_runs=1)
    asking, working, capped = [await world.thread() for _ in range(3)]
    await world.send(asking, fake_script({"ask": "make"}))
    await world.action(asking)
    _, gate = await world.busy(working)

    run = await world.send(capped, "third")
    await world.until_held(run, "cap")
    gate.touch()
    assert (await world.ended(run)).status == "succeeded"


async def test_raising_the_cap_starts_what_it_held(world):
    await world.call("settings.update", working_runs=1)
    await world.busy(await world.thread())
    run = await world.send(await world.thread(), "second")
    await world.until_held(run, "cap")
    await world.call("settings.update", working_runs=2)
    assert (await world.ended(run)).status == "succeeded"


async def test_a_full_queue_refuses_more_and_can_still_be_edited(world, monkeypatch):
    monkeypatch.setattr(limits, "QUEUED_RUNS", 2)
    thread = await world.thread()
    await world.busy(thread)
    run, _ = await world.send(thread, "one"), await world.send(thread, "two")
    assert (await refusal(world.send(thread, "three"))).code == "limit"
    await world.call("run.edit", run=run, text="uno")
    assert [text for text, _ in await queue_of(world, thread)] == ["uno", "two"]
