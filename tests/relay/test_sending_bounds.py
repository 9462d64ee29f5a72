"""Each refusal has its code, and leaves both threads as they were."""

import shlex
from datetime import UTC, datetime, timedelta

import pytest

from tests.relay.relaying import deliveries, envelope, send, settled
from tests.support.fake_agent import COMMAND
from tests.support.world import refusal
from treadle_engine.contracts import limits
from treadle_engine.relay.sending.service import Sending

TOKEN = "ghp_" + "a1B2" * 9


async def standing(world, *threads):
    return [
        (
            (await world.call("thread.show", thread=thread)).revision,
            await world.items(thread),
            await deliveries(world, thread),
        )
        for thread in threads
    ]


async def test_an_envelope_is_held_to_what_is_true(world, source, target):
    sound = await envelope(world, source, target)
    before, now = await standing(world, source, target), datetime.now(UTC)
    changed = sound["target"].model_copy(update={"capability_revision": "other"})
    for code, change in [
        ("role_not_user", {"role": "system"}),
        ("depth_exceeded", {"depth": 2}),
        ("expired", {"expires_at": now}),
        ("limit", {"expires_at": now + timedelta(hours=25)}),
        ("other_project", {"project": "other"}),
        ("stale_revision", {"expected_revision": 7}),
        ("capability_changed", {"target": changed}),
        ("denied", {"actor": f"thread:{source}"}),
        ("denied", {"mode": "agent_proposed_user_approved"}),
        ("invalid", {"message_ref": "sha256:0"}),
    ]:
        refused = await refusal(world.call("relay.submit", envelope=sound | change, text="Hello"))
        assert refused.code == code, change
    assert await standing(world, source, target) == before

    first = await world.call("relay.submit", envelope=sound, text="Hello")
    await settled(world, first)
    world.clock.sleep_machine(3600)
    assert await world.call("relay.submit", envelope=sound, text="Hello") == first
    other = world.call("relay.submit", envelope=sound | {"intent": "message"}, text="Hello")
    assert (await refusal(other)).code == "conflict"
    assert len(world.prompts()) == 1


async def test_a_send_is_bounded(world, source, target):
    (world.folder / "other").mkdir()
    project = await world.call("project.add", path=str(world.folder / "other"))
    abroad = (await world.call("thread.new", project=project.id, agent="fake")).id
    archived = await world.thread()
    await world.call("thread.archive", thread=archived)
    before = await standing(world, source, target, abroad, archived)
    for code, change in [
        ("other_project", {"target": abroad}),
        ("invalid", {"target": source}),
        ("thread_archived", {"target": archived}),
        ("stale_revision", {"expected_revision": 7}),
        ("limit", {"text": "x" * (limits.RELAY_CHARS + 1)}),
        ("limit", {"attachments": ["a"] * (limits.ATTACHMENTS + 1)}),
        ("limit", {"ttl_seconds": 1e300}),
        ("invalid", {"text": " "}),
        ("unsupported", {"intent": "steer"}),
        ("blocked", {"text": TOKEN}),
        ("blocked", {"text": TOKEN, "intent": "message"}),
    ]:
        fields = {"source": source, "target": target, "text": "Hello"} | change
        assert (await refusal(world.call("relay.send", **fields))).code == code, change
    assert await standing(world, source, target, abroad, archived) == before

    longest = TOKEN.ljust(limits.RELAY_CHARS, ".")
    ttl = limits.RELAY_TTL_SECONDS
    sent = await send(world, source, target, longest, allow_secret=True, ttl_seconds=ttl)
    assert (await settled(world, sent)).status == "answered"


async def test_a_fifth_waits_until_a_run_has_ended(world, source, target):
    _, gate = await world.busy(target)
    sent = [await send(world, source, target) for _ in range(limits.RELAY_OUTSTANDING)]
    assert (await refusal(send(world, source, target))).code == "too_many_outstanding"
    gate.touch()
    await settled(world, sent[0])
    assert (await settled(world, await send(world, source, target))).status == "answered"


async def test_a_blocked_disabled_or_changed_target_admits_nothing(world, source, target):
    before = await standing(world, source, target)
    world.workspace.rename(world.folder / "moved")
    blocked = await refusal(send(world, source, target))
    assert (blocked.code, blocked.blockers[0]["code"]) == ("blocked", "workspace_missing")
    (world.folder / "moved").rename(world.workspace)

    await world.call("agent.disable", agent="fake")
    assert (await refusal(send(world, source, target))).code == "agent_disabled"
    await world.call("agent.enable", agent="fake")

    program = world.folder / "agent"
    program.write_text(f"#!/bin/sh\nexec {shlex.join(COMMAND)}\n")
    program.chmod(0o755)
    await world.add_fake("changing", [str(program)])
    changing = await world.thread("changing")
    world.fake_profile(version="99")
    program.write_text(program.read_text() + "# Updated\n")
    assert (await refusal(send(world, source, changing))).code == "capability_changed"
    assert await standing(world, source, target) == before


async def switch_agent(world, target):
    await world.add_fake("another")
    await world.call("thread.update", thread=target, agent="another")


async def upgrade_agent(world, target):
    world.fake_profile(version="99")
    await world.call("agent.revalidate", agent="fake")


async def disable_agent(world, target):
    await world.call("agent.disable", agent="fake")


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (switch_agent, "stale_revision"),
        (upgrade_agent, "capability_changed"),
        (disable_agent, "agent_disabled"),
    ],
)
async def test_a_change_between_the_check_and_the_commit_admits_nothing(
    world, source, target, monkeypatch, change, code
):
    check = Sending.check

    async def check_then_change(*arguments):
        await check(*arguments)
        await change(world, target)

    monkeypatch.setattr(Sending, "check", check_then_change)
    assert (await refusal(send(world, source, target))).code == code
    assert await deliveries(world, source) == []
    assert world.prompts() == []
