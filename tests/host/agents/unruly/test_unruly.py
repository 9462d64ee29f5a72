"""Reordered, repeated, cut and unknown messages: the engine survives, and each status is true.

To search further: scripts/isolated env EXAMPLES=200 pytest --timeout 0 tests/host/agents/unruly
"""

import os
from contextlib import asynccontextmanager

import pytest
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st

from tests.host.agents.unruly import acp_turns, codex_turns
from tests.host.agents.unruly.conversation import Conversation, Turn
from tests.host.agents.unruly.mutations import (
    EXIT,
    ODD_VALUES,
    ChangeEverywhere,
    Insert,
    changed,
    mutations,
    paths_in,
)
from tests.host.agents.unruly.pinned import PINNED
from tests.host.agents.unruly.puppet import Puppets, line_of
from tests.support.waiting import eventually
from treadle_engine.contracts.runs import LIVE

OUTCOMES = ["succeeded", "failed", "cancelled", "refused"]


def examples(count):
    """They share an engine, and each has its own thread. Shrinking would outlast the time limit."""
    return settings(
        max_examples=int(os.environ.get("EXAMPLES", count)),
        phases=[Phase.explicit, Phase.generate],
        suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
    )


@pytest.fixture(params=[acp_turns, codex_turns], ids=lambda protocol: protocol.NAME)
async def puppets(request, world):
    async with Puppets(request.param).serving() as puppets:
        protocol = request.param.NAME
        await world.call("agent.add", name="puppet", protocol=protocol, command=puppets.command)
        yield puppets


@pytest.fixture
def conversing(world, puppets, caplog):
    @asynccontextmanager
    async def conversing():
        caplog.clear()
        conversation = Conversation(world, puppets, await world.thread("puppet", authority="ask"))
        try:
            yield conversation
            await conversation.finish(caplog)
        finally:
            await world.engine.work.carriers.close_thread(conversation.thread)

    return conversing


@st.composite
def turns(draw, protocol):
    outcome = draw(st.just("succeeded") | st.sampled_from(OUTCOMES))
    sample = protocol.transcript(protocol.SAMPLE_PROMPT, "turn", outcome)
    spoiling = draw(st.lists(mutations(sample), min_size=3, max_size=10))
    return Turn(outcome, spoiling, draw(st.sampled_from([EXIT, "stop"])))


async def test_sound_turns_and_those_that_once_went_wrong(puppets, conversing):
    async with conversing() as conversation:
        sound = [await conversation.take(Turn(each, [Insert("allow", 9)])) for each in OUTCOMES]
        assert [run.status for run in sound] == ["succeeded", "failed", "cancelled", "failed"]
        assert conversation.allowed == 3
        for turn in PINNED[puppets.protocol.NAME]:
            await conversation.take(turn)


@examples(4)
@given(data=st.data())
async def test_each_run_ends_with_a_true_status(puppets, conversing, data):
    async with conversing() as conversation:
        for _ in range(5):
            await conversation.take(data.draw(turns(puppets.protocol)))


@examples(1)
@given(value=st.sampled_from(ODD_VALUES))
@example(None)
async def test_any_part_of_any_message_may_be_odd(conversing, value):
    async with conversing() as conversation:
        await conversation.take(Turn("succeeded", [ChangeEverywhere(value)]))


@examples(3)
@given(data=st.data())
async def test_a_spoilt_opening_fails_with_its_cause_or_does_no_harm(
    world, puppets, conversing, data
):
    method = data.draw(st.sampled_from(puppets.protocol.FIRST_CALLS))
    sample = {"result": puppets.protocol.OPENING[method]}
    change = st.tuples(st.sampled_from(list(paths_in(sample))), st.sampled_from(ODD_VALUES))
    fault = data.draw(change | st.integers(0, len(line_of(sample))))

    def spoil(puppet, reply):
        if isinstance(fault, int):
            puppet.write(line_of(reply)[:fault])
            puppet.exit()
        else:
            puppet.write(line_of(changed(reply, *fault)))

    async def is_prompted_or_over():
        return puppets.prompts.qsize() or (await world.run(run)).status not in LIVE

    async with conversing() as conversation:
        puppets.spoil[method] = spoil
        run = await conversation.send()
        await eventually(is_prompted_or_over)
        assert not puppets.spoil
        if puppets.prompts.qsize():
            await conversation.play(run, Turn("refused", []))
            # The agent may have given its session another id than the one that it goes on to use.
            await world.call("thread.fresh_session", thread=conversation.thread, recap="")
        else:
            ended = await world.run(run)
            assert (ended.status, ended.error.code) == ("failed", "agent_failed")
        await world.engine.work.carriers.close_thread(conversation.thread)
