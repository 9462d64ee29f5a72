"""“Send when that thread passes”, with Shell making the changes and real checks."""

import pytest

from tests.relay.relaying import answers, progress, send, settled
from tests.support.waiting import eventually
from tests.support.world import refusal
from treadle_engine import restore
from treadle_engine.contracts import limits

CONFIG = "[checks]\ntests = '{}'"


def until(gate):
    return f"until [ -e {gate} ]; do sleep 0.02; done"


@pytest.fixture
async def builder(world):
    return await world.thread("shell", authority="full", title="Builder")


async def trust(world, command="true", **options):
    (world.workspace / ".treadle.toml").write_text(CONFIG.format(command))
    await world.call("project.trust", project="project", **options)


async def gated_run(world, thread, command="date +%N > made"):
    gate = world.folder / "run-gate"
    gate.unlink(missing_ok=True)
    return await world.send(thread, f"{until(gate)}; {command}"), gate


async def notices(world, receipt):
    return [each.text for each in (await world.call("notice.list")).items if each.id == receipt.id]


async def test_it_is_held_outside_its_target_until_the_checks_pass(world, source, target, builder):
    checked = world.folder / "check-gate"
    await trust(world, until(checked))
    run, gate = await gated_run(world, builder)
    held = await send(world, source, target, "First", after_run=run)
    taken = await send(world, source, target, "Never", after_run=run)
    loose = await send(world, None, target, "Second", after_run=run)
    assert (await world.call("relay.cancel", delivery=taken.id)).status == "cancelled"
    gate.touch()
    await world.until(run, lambda run: run.checks and run.checks[0].status == "running")
    await world.restart()

    waiting = await progress(world, source, held)
    assert waiting.progress == "It waits until “Builder” passes its checks."
    assert (waiting.receipt, await world.items(target)) == (held, [])
    assert (await world.call("thread.show", thread=target)).revision == 1
    checked.touch()
    assert [(await settled(world, each)).status for each in (held, loose)] == ["answered"] * 2
    assert [prompt[-1] for prompt in world.prompts()] == ["First", "Second"]
    assert len(await answers(world, source)) == 1


async def test_it_fails_with_the_reason_and_can_be_sent_anyway(world, source, target, builder):
    for check, command, reason in [
        ("true", "false", "The run that it waited for failed."),
        ("true", "true", "No checks ran"),
        ("date +%N > edited", "date +%N > made", "“tests” is stale"),
        ("sleep 30", "date +%N > made", "“tests” was skipped."),
        ("false", "date +%N > made", "The check “tests” failed."),
    ]:
        await trust(world, check)
        run, gate = await gated_run(world, builder, command)
        held = await send(world, source, target, after_run=run)
        gate.touch()
        if "skipped" in reason:
            [started] = (await world.until(run, lambda run: run.checks)).checks
            await world.call("job.cancel", job=started.job)
        failed = await settled(world, held)
        assert (failed.status, failed.code) == ("failed", "condition_failed")
        assert reason in failed.reason and reason in (await notices(world, failed))[0]
    assert (await refusal(send(world, source, target, after_run=run))).code == "condition_failed"
    assert await world.items(target) == await answers(world, source) == []

    again = await world.call("relay.resend", delivery=failed.id)
    assert (await settled(world, again)).status == "answered"
    assert await notices(world, failed) == []


async def test_with_no_checks_to_come_it_is_refused_at_once(world, source, target, builder):
    run, _ = await gated_run(world, builder)

    async def why():
        refused = await refusal(send(world, source, target, after_run=run))
        assert refused.code == "condition_failed"
        return refused.message

    assert "no checks" in await why()
    (world.workspace / ".treadle.toml").write_text(CONFIG.format("true"))
    assert "until you trust it" in await why()
    await trust(world, on_demand=True)
    assert "on demand" in await why()


async def test_it_expires_and_goes_again_with_its_condition(world, source, target, builder):
    await trust(world)
    run, gate = await gated_run(world, builder)
    expired = await settled(world, await send(world, source, target, after_run=run, ttl_seconds=1))
    assert (expired.status, expired.code) == ("expired", "expired")
    assert await notices(world, expired) == [
        "The message to “Target” was not sent. It expired while it waited for the checks."
    ]
    assert (await progress(world, source, expired)).offers == ["resend"]

    overslept = await world.call("relay.resend", delivery=expired.id)
    assert (overslept.status, overslept.run) == ("pending", None)
    world.clock.sleep_machine(limits.RELAY_DEFAULT_TTL_SECONDS)
    gate.touch()
    assert (await settled(world, overslept)).status == "expired"
    assert await world.items(target) == []


async def test_it_waits_for_a_blocked_target_and_fails_for_a_changed_one(world, source, builder):
    await trust(world)
    blocked, changed, deleted = [await world.thread() for _ in range(3)]
    run, gate = await gated_run(world, builder)
    held = [
        await send(world, source, thread, after_run=run, expected_revision=revision)
        for thread, revision in ((blocked, None), (changed, 1), (deleted, None))
    ]
    await world.call("thread.update", thread=changed, authority="read-only")
    await world.call("thread.update", thread=changed, authority="ask")
    await world.call("thread.delete", thread=deleted)
    (world.folder / "signed-out").touch()
    await world.call("agent.revalidate", agent="fake")
    gate.touch()

    waiting = await progress(world, source, held[0], lambda each: each.blockers)
    assert (waiting.blockers[0].code, waiting.needs_you) == ("sign_in_required", True)
    assert await notices(world, held[0]) and await world.items(blocked) == []
    (world.folder / "signed-out").unlink()
    await world.call("agent.revalidate", agent="fake")
    ends = [await settled(world, each) for each in held]
    assert [(each.status, each.code) for each in ends] == [
        ("answered", None),
        ("failed", "stale_revision"),
        ("failed", "not_found"),
    ]


async def test_deleting_the_source_or_the_awaited_thread_ends_it(world, source, target, builder):
    await trust(world)
    run, _ = await gated_run(world, builder)
    own, loose = [await send(world, each, target, after_run=run) for each in (source, None)]
    await world.call("thread.delete", thread=source)
    assert (await settled(world, own)).status == "cancelled"
    await world.call("thread.delete", thread=builder)
    assert (await settled(world, loose)).code == "condition_failed"
    await eventually(lambda: notices(world, loose))


async def test_a_restore_makes_every_unsettled_relay_uncertain(world, source, target, builder):
    await trust(world)
    run, _ = await gated_run(world, builder)
    await world.busy(target)
    unsettled = [
        await send(world, source, target, **options)
        for options in ({"after_run": run}, {}, {"intent": "message"})
    ]
    await world.call("engine.backup", path=str(world.folder / "backup"))
    await world.stop()
    restore(world.home, world.folder / "backup")
    await world.start()

    for each in unsettled:
        assert (await world.call("relay.show", delivery=each.id)).status == "uncertain"
    assert len(await answers(world, source)) == len(world.prompts()) == 1
