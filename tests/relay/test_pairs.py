"""Projects stay apart unless the user pairs them."""

import asyncio

from tests.relay.agents_tools import at_work, thread_elsewhere
from tests.support.world import refusal

BOTH = ["project", "other"]


async def refusals(world, agent, source, far):
    calls = [
        agent.call("tool.thread_list", project="other"),
        agent.call("tool.thread_list", project="no such project"),
        agent.call("tool.thread_read", thread=far),
        agent.call("tool.thread_status", thread=far),
        world.call("relay.excerpt", locator=far, source=source),
    ]
    return {(error.code, error.message) for error in [await refusal(call) for call in calls]}


async def test_another_project_is_out_of_reach_but_while_it_is_paired(world, source):
    far = await thread_elsewhere(world, title="Hidden plans")
    third = await thread_elsewhere(world, "third")
    agent, _, gate = await at_work(world, source)
    far_agent, far_run, far_gate = await at_work(world, far)

    [(code, message)] = await refusals(world, agent, source, far)
    assert code == "other_project" and "Hidden" not in message
    assert (await refusal(agent.call("tool.thread_read", thread=far[:7]))).code == "not_found"
    assert (await agent.call("tool.thread_list")).items == []

    feed = (await world.call("feed.read")).cursor
    pair = await world.call("pair.allow", projects=BOTH)
    assert await world.call("pair.allow", projects=BOTH[::-1]) == pair and pair.names == BOTH
    assert "pairs" in [each.topic for each in (await world.call("feed.read", cursor=feed)).items]
    await world.call("pair.allow", projects=["other", "third"])
    [listed] = (await agent.call("tool.thread_list", project="other")).items
    assert (await agent.call("tool.thread_read", thread=listed.locator)).title == "Hidden plans"
    assert (await far_agent.call("tool.thread_status", thread=source)).status == "working"
    assert (await refusal(agent.call("tool.thread_read", thread=third))).code == "other_project"

    await agent.call("tool.thread_status", thread=far, notify=True)
    waiting = asyncio.create_task(agent.call("tool.thread_status", thread=far, wait=50))
    await agent.call("tool.thread_list")
    await world.call("pair.revoke", projects=BOTH[::-1])
    assert (await refusal(asyncio.wait_for(waiting, 20))).code == "other_project"
    assert await refusals(world, agent, source, far) == {(code, message)}
    far_gate.touch()
    await world.ended(far_run)
    assert (await agent.call("tool.thread_read", thread="inbox")).note is None
    gate.touch()


async def test_a_pair_is_two_projects_and_goes_with_either(world, source):
    await thread_elsewhere(world)
    assert (await refusal(world.call("pair.allow", projects=["other"] * 2))).code == "invalid"
    assert (await refusal(world.call("pair.allow", projects=["other", "no"]))).code == "not_found"
    pair = await world.call("pair.allow", projects=BOTH)
    await world.restart()
    assert (await world.call("pair.list")).items == [pair]
    feed = (await world.call("feed.read")).cursor
    await world.call("project.delete", project="other")
    assert (await world.call("pair.list")).items == []
    assert "pairs" in [each.topic for each in (await world.call("feed.read", cursor=feed)).items]
