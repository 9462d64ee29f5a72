"""One notice for each watch, whatever the outcome."""

from tests.inbox.notes import carried_thread, claim
from tests.support.waiting import eventually
from tests.support.world import refusal
from treadle_engine.contracts import limits
from treadle_engine.delivery import watches
from treadle_engine.delivery.inbox_tables import WATCHES
from treadle_engine.store.tables import RUNS, THREADS
from treadle_engine.threads import runs


async def outcomes(caller):
    return [watch.outcome for watch in reversed((await caller.call("watch.list")).items)]


async def held_runs(world, count):
    """Runs that stay in the queue, since their carrier does not ask for them."""
    carrier, thread = await carried_thread(world)
    return carrier, thread, [await world.send(thread, f"run {n}") for n in range(count)]


async def test_the_ending_commit_writes_one_notice_for_every_outcome(world):
    own, thread = await world.thread("shell"), await world.thread("shell", authority="full")
    manager = await world.client("manager")
    await world.join(own, manager)
    await world.join(thread, manager, "observer")
    late = []
    world.store.on_commit.append(lambda _: late.extend(watches.due(world.store.db)))

    async def watched(command):
        run = await world.send(thread, command)
        await manager.call("watch.add", run=run, notify=own)
        return run

    await world.ended(await watched("true"))
    failed = await watched("false")
    await world.ended(failed)
    stopped = await watched("sleep 600")
    await world.until(stopped, lambda run: run.status == "running")
    await world.call("run.drop", run=await watched("true"))
    await watched("true")
    await world.call("thread.stop", thread=thread)
    await world.ended(stopped)
    assert (await manager.call("watch.add", run=failed, notify=own)).outcome == "failed"
    await world.restart()
    await world.call("thread.delete", thread=thread)

    expected = ["succeeded", "failed", "cancelled", "dropped", "deleted", "failed"]
    assert (await outcomes(manager), late) == (expected, [])
    await eventually(lambda: len(world.store.db.all(THREADS)) == 1)
    await world.restart()
    notices = await world.items(own, "post")
    assert [(each.purpose, each.sender) for each in notices] == [("notice", manager.id)] * 6
    assert notices[0].text == f"Run 1 in thread {thread[:8]} succeeded."
    assert len((await manager.call("message.wait")).claim.messages) == 6
    assert (await world.call("run.list", thread=own)).items == []


async def test_an_attempt_can_be_named_before_it_is_made(world):
    own = await world.thread("shell")
    carrier, thread, [run] = await held_runs(world, 1)
    for number in (1, 2, 3):
        await world.call("watch.add", run=run, attempt_number=number, notify=own)

    first = await claim(carrier, thread)
    assert await outcomes(world) == [None] * 3
    world.pass_awake(limits.CLAIM_SECONDS + 1)
    assert await outcomes(world) == ["superseded", None, None]
    second = await claim(carrier, thread)
    for fence in (first, second):
        await world.call("watch.add", attempt=fence["attempt"], notify=own)
    await carrier.call("attempt.start_turn", **second)
    await carrier.call("attempt.settle", **second, outcome="failed")

    assert await outcomes(world) == ["superseded", "failed", "not_made", "superseded", "failed"]
    assert len(await world.items(own, "post")) == 5


async def test_access_limits_and_the_sweep(world, monkeypatch):
    own = await world.thread("shell")
    _, thread, [first, second, third] = await held_runs(world, 3)
    manager = await world.client("manager")

    async def refused():
        return (await refusal(manager.call("watch.add", run=first, notify=own))).code

    await world.join(thread, manager, "observer")
    assert await refused() == "not_found"
    await world.join(own, manager, "observer")
    assert await refused() == "denied"
    await world.join(own, manager)
    watch = await manager.call("watch.add", run=first, notify=own)
    for limit in ("WATCHES", "WATCHES_OF_RUN"):
        with monkeypatch.context() as patch:
            patch.setattr(limits, limit, 1)
            assert await refused() == "limit"
    await manager.call("watch.cancel", watch=watch.id)
    watch = await manager.call("watch.add", run=first, notify=own)

    # Neither a full mailbox nor lost access may keep a run from ending.
    monkeypatch.setattr(limits, "PENDING_DELIVERIES", 0)
    await world.call("member.remove", thread=thread, member=manager.id)
    await world.call("run.drop", run=first)
    assert await outcomes(manager) == ["withheld"]
    assert (await refusal(manager.call("watch.cancel", watch=watch.id))).code == "conflict"
    assert [notice.recipients for notice in await world.items(own, "post")] == [[]]

    await world.call("watch.add", run=second, notify=own)
    monkeypatch.setattr(runs, "_FOLLOWERS", [])
    missed = []
    world.store.on_commit.append(lambda _: missed.extend(watches.due(world.store.db)))
    await world.call("run.drop", run=second)
    await eventually(lambda: not watches.due(world.store.db))
    assert ({each.run for each in missed}, await outcomes(world)) == ({second}, ["dropped"])

    await world.call("watch.add", run=third, notify=own)
    await world.call("thread.delete", thread=own)
    await world.call("run.drop", run=third)
    await eventually(lambda: not world.store.db.all(WATCHES))
    assert world.store.db.get(RUNS, third).status == "cancelled"
