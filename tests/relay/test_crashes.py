"""SIGKILL at every step of a relay: its send, its run and its answer."""

import itertools

import pytest

from tests.relay.relaying import answers, send, settled
from tests.support.crashing import crash


async def relay(victim, fields):
    victim.arm(victim.host, "prompt")
    receipt = await victim.call("relay.send", **fields)
    await victim.call("relay.show", delivery=receipt.id, timeout=30)


@pytest.mark.parametrize("is_held", [False, True])
async def test_a_relay_arrives_once_or_is_uncertain_and_is_answered_once(world, is_held):
    await world.thread("shell", authority="full")
    (world.workspace / ".treadle.toml").write_text("[checks]\ntests = 'true'")
    await world.call("project.trust", project="project")
    passed = await world.do(await world.thread("shell", authority="full"), "touch made")
    log, outcomes = world.folder / "arrivals", set()

    for step in itertools.count(1):
        source, target = [await world.thread("shell", authority="full") for _ in range(2)]
        log.write_text("")
        text, options = f"echo once | tee -a {log}", {"key": f"step-{step}"}
        options |= {"after_run": passed.id} if is_held else {}
        await world.stop()
        fields = {"source": source, "target": target, "text": text, **options}
        steps = await crash(world, step, relay, fields)
        await world.start()

        receipt = await settled(world, await send(world, source, target, text, **options))
        arrivals = log.read_text().count("once")
        assert arrivals == 1 or (arrivals, receipt.status) == (0, "uncertain"), steps
        assert len((await world.call("run.list", thread=target)).items) == 1, steps
        assert [note.relayed.delivery for note in await answers(world, source)] == [receipt.id]
        outcomes.add(receipt.status)
        # Once it has left its hold, the steps are those of any other.
        if steps[-1] == "end" or (is_held and steps[-1] == "before prompt"):
            break
    assert {"answered", "uncertain"} <= outcomes
