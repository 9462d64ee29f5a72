import itertools

import pytest

from tests.support.crashing import crash
from tests.support.fake_agent import fake_script
from tests.support.waiting import eventually
from tests.support.world import World

FIRST = "first " + fake_script(
    {"say": "Working. "}, {"spawn": "../child"}, {"ask": "make"}, {"write": "out", "text": "made\n"}
)
SECOND = "second"
LANES = 4


async def send_and_allow(victim, thread, acknowledged, *texts):
    receive = victim.host.receive

    async def receive_until_proof():
        batches = await receive()
        if any(event.type == "message_arrived" for batch in batches for event in batch.events):
            victim.step("proof in hand")
        return batches

    victim.host.receive = receive_until_proof
    victim.arm(victim.host, "snapshot", "open_session", "prompt", "answer", "changes")
    runs = []
    for text in texts:
        runs.append((await victim.call("thread.send", thread=thread, text=text)).id)
        acknowledged.write_text(" ".join(runs))
    while not (await victim.call("run.wait", run=runs[0], timeout=0.01)).ended_at:
        for action in (await victim.call("action.list")).items:
            await victim.call("action.resolve", action=action.id, option="allow")


async def crash_while_sending(world, thread, step, *texts):
    """Returns the steps that were passed, and the runs that were acknowledged."""
    acknowledged = world.folder / "acknowledged"
    acknowledged.write_text("")
    steps = await crash(world, step, send_and_allow, thread, acknowledged, *texts)
    return steps, acknowledged.read_text().split()


async def at_rest(world, thread):
    activity = await world.call("thread.activity", thread=thread)
    waits_for_user = all(run.hold and run.hold.reason == "held" for run in activity.queue)
    for action in activity.actions:
        if action.kind == "approval":
            await world.call("action.resolve", action=action.id, option="allow")
    return activity.live is None and waits_for_user


async def crash_and_check(world, step):
    """Returns the steps that were passed, and the first run's status."""
    await world.start()
    thread = await world.thread()
    await world.stop()
    steps, acknowledged = await crash_while_sending(world, thread, step, FIRST, SECOND)
    survivors = world.processes()

    await world.start()
    assert not set(survivors) & set(world.processes())
    await eventually(lambda: at_rest(world, thread))
    await world.call("thread.resume", thread=thread)
    await eventually(lambda: at_rest(world, thread))

    runs = (await world.call("run.list", thread=thread)).items
    assert [run.id for run in runs][: len(acknowledged)] == acknowledged
    texts = [FIRST, SECOND][: len(runs)]
    assert [run.text for run in runs] == texts
    messages = await world.items(thread, "message")
    assert [item.text for item in messages if item.role == "user"] == texts
    for run in runs:
        times_sent = world.prompts().count([run.text])
        assert run.status in ("succeeded", "interrupted", "uncertain"), (steps, run.error)
        assert times_sent == 1 or (times_sent == 0 and run.status == "uncertain")
    uncertain = [run.id for run in runs if run.status == "uncertain"]
    assert [action.run for action in await world.actions(thread)] == uncertain
    if runs:
        made = ["out"] if (world.workspace / "out").exists() else []
        assert [change.path for change in runs[0].changes] == made
    assert (await world.do(thread, "fresh")).status == "succeeded"
    return steps, runs[0].status if runs else None


@pytest.mark.timeout(600)
@pytest.mark.parametrize("lane", range(1, LANES + 1))
async def test_a_kill_at_any_step_loses_nothing_and_repeats_nothing(lane, tmp_path):
    statuses = set()
    for step in itertools.count(lane, LANES):
        world = World(tmp_path / f"data-{step}", tmp_path / f"world-{step}")
        try:
            steps, status = await crash_and_check(world, step)
        finally:
            await world.close()
        statuses.add(status)
        if steps[-1] == "end":
            break
    assert {"after snapshot", "after open_session", "after prompt", "after answer"} <= set(steps)
    assert {"succeeded", "interrupted", "uncertain"} <= statuses


@pytest.mark.parametrize("real_agent", ["codex"], indirect=True)
async def test_a_doubtful_message_is_found_in_the_agents_history(real_agent, world, model_server):
    agent = real_agent
    await world.call(
        "agent.add", name="own", protocol="codex", command=agent.command, env=agent.env
    )
    thread = await world.thread("own")
    await world.stop()
    _, [run] = await crash_while_sending(world, thread, "proof in hand", "remember the heron")

    await world.start()
    found = await world.until(run, lambda run: run.offers == ["continue"])
    assert found.status == "uncertain"
    [item] = await world.items(thread, "action")
    assert (item.action.decision, item.action.decided_by) == ("arrived", "history")
    await world.ended((await world.call("run.continue", run=run)).id)
    assert model_server.times_sent("remember the heron") == 1
