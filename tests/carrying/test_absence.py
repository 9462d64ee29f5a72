"""Whatever becomes of a carrier, its run ends once, with the truth, and the thread goes on."""

import asyncio

from tests.carrying.carrier import GRANTS, Turn, ask, carried_thread, say
from tests.support.waiting import eventually
from tests.support.world import refusal
from treadle_engine.contracts import limits
from treadle_engine.store.tables import REQUESTS, THREADS


async def three_stages(world, editor):
    """Turns whose message has not left, may have arrived, and has arrived."""
    threads = [await carried_thread(world, editor) for _ in range(3)]
    await world.send(threads[0], "Unsent")
    unsent = await Turn.claim(editor, threads[0])
    doubtful = await Turn.at_work(editor, threads[1], arrived=False)
    return unsent, doubtful, await Turn.at_work(editor, threads[2])


async def statuses(world, *turns):
    return [(await world.run(turn.run)).status for turn in turns]


async def test_a_silent_carrier_loses_its_lease(world, editor):
    turns = unsent, doubtful, arrived = await three_stages(world, editor)
    await arrived.observe(ask("1"))
    world.clock.sleep_machine(10 * limits.CLAIM_SECONDS)
    for _ in range(2):
        world.pass_awake(limits.CLAIM_SECONDS - 30)
        for turn in turns:
            await turn.call("wait", timeout=0)
    assert await statuses(world, *turns) == ["starting", "running", "waiting"]

    world.pass_awake(limits.CLAIM_SECONDS)
    assert (await world.ended(doubtful.run)).status == "uncertain"
    cut = await world.ended(arrived.run)
    assert (cut.status, cut.error.code, cut.offers) == (
        "interrupted",
        "claim_expired",
        ["continue"],
    )
    assert await world.actions(cut.thread) == []
    for turn in turns:
        assert (await refusal(turn.call("settle", outcome="succeeded"))).code == "stale"
    again = await Turn.claim(editor, unsent.attempt.thread)
    assert (again.run, again.attempt.epoch) == (unsent.run, unsent.attempt.epoch + 1)


async def test_a_restart_keeps_a_turn_that_arrived(world, editor):
    turns = _, _, old = await three_stages(world, editor)
    await old.observe(say("Half"), ask("1"), position="byte 80")
    await world.stop()
    world.clock.pass_awake(10 * limits.CLAIM_SECONDS)
    await world.start()
    world.pass_awake(1)
    assert await statuses(world, *turns) == ["queued", "uncertain", "waiting"]
    assert "restarted" in (await refusal(old.observe(say("Lost")))).message

    await world.resolve(old.attempt.thread, "allow")
    new = await Turn.claim(editor, old.attempt.thread)
    assert (new.attempt.id, new.attempt.position, new.checkpoint) == (old.attempt.id, "byte 80", 2)
    assert "taken over" in (await refusal(old.observe(say("Lost")))).message
    assert (await new.call("wait", requests=["1"])).decisions[0].allow
    await new.observe(say(" and half"))
    assert (await new.call("settle", outcome="succeeded")).answer == "Half and half"


async def test_a_retried_start_gives_no_prompt_once_its_claim_has_ended(world, editor):
    for key, end_claim in (
        ("takeover", lambda thread: Turn.claim(editor, thread)),
        ("restart", lambda thread: world.restart()),
    ):
        thread = await carried_thread(world, editor)
        await world.send(thread, "Only once")
        turn = await Turn.claim(editor, thread)
        assert (await turn.call("start_turn", key=key)).text == "Only once"
        await end_claim(thread)
        assert (await refusal(turn.call("start_turn", key=key))).code == "stale"


async def test_an_expired_client_carries_no_more(world):
    brief = await world.client("brief", grants=GRANTS, ttl_seconds=60)
    turn = await Turn.at_work(brief, await carried_thread(world, brief))
    world.pass_awake(61)
    assert (await world.ended(turn.run)).error.message == "The client “brief” has expired."
    assert await world.blockers(turn.attempt.thread) == ["carrier_missing"]


async def test_a_stop_that_is_ignored_ends_the_run_and_says_so(world, editor, thread):
    turn = await Turn.at_work(editor, thread)
    orders = asyncio.create_task(turn.call("wait"))
    await world.call("thread.stop", thread=thread)
    assert (await orders).stop
    await turn.observe(say("Still at it"))
    world.pass_awake(limits.STOP_SECONDS)
    assert (await world.ended(turn.run)).status == "cancelled"
    assert "may still be at work" in (await world.items(thread, "note"))[0].text

    await world.send(thread, "Private")
    turn = await Turn.claim(editor, thread)
    await turn.call("start_turn", key="kept with its reply")
    await world.call("thread.delete", thread=thread)
    assert (await refusal(turn.observe(say("Gone")))).code == "not_found"
    await eventually(lambda: not world.store.db.count(THREADS))
    assert [row.reply for row in world.store.db.all(REQUESTS) if "Private" in row.reply] == []


async def test_another_takes_over_and_a_revoked_one_leaves_a_way_on(world, editor, thread):
    old, spare = await Turn.at_work(editor, thread), await world.client("spare", grants=GRANTS)
    outsider = await refusal(world.call("carrier.assign", thread=thread, carrier="spare"))
    assert "not a participant" in outsider.message
    await world.join(thread, spare)
    assert (await refusal(spare.call("attempt.claim", attempt=old.attempt.id))).code == "conflict"
    await world.call("carrier.assign", thread=thread, carrier="spare")
    assert (await refusal(old.observe(say("Mine")))).code == "conflict"
    new = await Turn.claim(spare, thread)
    assert new.attempt.epoch == old.attempt.epoch + 1
    await new.observe(say("Taken over"))

    await world.call("client.revoke", client="spare")
    cut = await world.ended(new.run)
    assert (cut.status, cut.error.code) == ("interrupted", "carrier_missing")
    assert await world.blockers(thread) == ["carrier_missing"]

    await world.call("carrier.assign", thread=thread, carrier="editor")
    run = await world.send(thread, "echo on")
    await world.call("client.ungrant", client="editor", grants=[{"grant": "carry"}])
    [blocker] = (await world.until_held(run, "blocker")).hold.blockers

    async def needs_you():
        return (await world.call("thread.show", thread=thread)).status == "needs_you"

    await eventually(needs_you)
    await world.call("thread.update", thread=thread, authority="full")
    await world.call(blocker.fix.operation, **blocker.fix.request, agent="shell")
    assert (await world.run(run)).hold.reason == "held"
    await world.call("thread.resume", thread=thread)
    assert (await world.ended(run)).status == "succeeded"
