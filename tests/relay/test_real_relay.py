"""Real agents reach each other through the four tools, with the user in between."""

import json

import pytest

from tests.support.model_server import offered_tools, script
from tests.support.real_agents import REAL_AGENTS
from tests.support.waiting import eventually
from treadle_engine.contracts.tools import TOOLS

GUIDE = "You work in one thread of Treadle"


@pytest.fixture
def enable(world, home, model_server, monkeypatch):
    async def enable(name):
        agent = REAL_AGENTS[name](home, model_server.url)
        for variable, value in agent.env.items():
            monkeypatch.setenv(variable, value)
        # The engine reads the environment as it starts.
        await world.restart()
        await world.call("agent.enable", agent=name)
        return agent

    return enable


def last_request(model_server, conversation):
    asked = (each for each in model_server.requests[::-1] if conversation in each["text"])
    return next(each["body"] for each in asked if offered_tools(each["body"]))


async def rows(world, thread):
    return [(item.title, item.status, item.text) for item in await world.items(thread, "tool")]


async def answers(world, thread):
    return [item.text for item in await world.items(thread, "post") if item.relayed]


async def allow(world, source):
    action = await world.action(source)
    approval = {"action": action.id, "digest": action.proposal.digest}
    return (await world.call("relay.approve", proposals=[approval])).items[0]


async def follow_up(world, model_server, sender, source, target, *target_steps):
    """The source proposes and the user allows. Returns what the target's tools gave it."""
    text = "damson " + script(*target_steps, {"text": "Forty-two plums."})
    proposing = sender.call_tool("thread_send", thread=target, text=text)
    assert (await world.do(source, "apricot " + script(*proposing))).error is None
    assert model_server.tool_replies("apricot")[-1]["receipt"]["status"] == "proposed"
    assert [action.proposal.text for action in await world.actions(source)] == [text]
    assert await world.items(target, "message") == []
    assert not any("damson" in request["text"] for request in model_server.requests)

    run = await world.ended((await allow(world, source)).run)
    assert (run.status, run.answer) == ("succeeded", "Forty-two plums.")
    assert model_server.times_sent("damson") == 1
    [answer] = await answers(world, source)
    assert "Forty-two plums." in answer
    replies = model_server.tool_replies("damson")

    # Each agent is now a new process, which resumes its session.
    await world.restart()
    await world.do(source, "And? " + script(*sender.call_tool("thread_list")))
    assert model_server.times_sent("Forty-two plums.") == 1
    assert [each["locator"] for each in model_server.tool_replies("apricot")[-1]["items"]] == [
        target
    ]
    assert json.dumps(last_request(model_server, "apricot")).count(GUIDE) == 1
    assert await answers(world, source) == [answer]
    assert len(await world.items(target, "run")) == 1
    assert await rows(world, source) == [
        ("Proposed a message", "completed", ""),
        ("Listed threads", "completed", ""),
    ]
    assert [item.tool for item in await world.items(source, "tool")] == ["proposal", "other"]
    return replies


async def test_codex_asks_gemini(world, model_server, enable):
    codex, gemini = await enable("codex"), await enable("gemini")
    source = await world.thread("codex", title="Source", authority="read-only")
    target = await world.thread("gemini", title="Target", authority="read-only")
    onward = gemini.call_tool("thread_send", thread=source, text="And you?")
    [refused] = await follow_up(world, model_server, codex, source, target, *onward)

    await world.do(target, "Look " + script(*gemini.call_tool("thread_read", thread=source)))
    read = model_server.tool_replies("damson")[-1]
    assert refused["error"]["code"] == "depth_exceeded"
    assert read["messages"][0]["text"].startswith("apricot")
    assert await rows(world, target) == [
        ("Proposed a message", "failed", refused["error"]["message"]),
        ("Read a thread", "completed", ""),
    ]
    assert await world.items(target, "action") == []
    assert json.dumps(last_request(model_server, "damson")).count(GUIDE) == 1


async def test_opencode_asks_codex(world, model_server, enable):
    opencode, _ = await enable("opencode"), await enable("codex")
    source = await world.thread("opencode", title="Source", authority="read-only")
    target = await world.thread("codex", title="Target")
    await follow_up(world, model_server, opencode, source, target)


async def test_a_relayed_steer_enters_the_exact_turn_and_ends_relaying(world, model_server, enable):
    codex = await enable("codex")
    source, target = await world.thread("codex"), await world.thread("codex")
    run = await world.send(target, "apricot " + script({"text": "One two", "gate": "held"}))
    await eventually(lambda: model_server.reached_gate("held"))
    await world.do(source, "banana " + script(*codex.call_tool("thread_status", thread=target)))
    turn = model_server.tool_replies("banana")[-1]["active_turn"]

    onward = codex.call_tool("thread_send", thread=source, text="And you?")
    steer = {"thread": target, "intent": "steer", "text": "damson " + script(*onward)}
    steps = [
        *codex.call_tool("thread_send", **steer, expected_turn="an-earlier-turn"),
        *codex.call_tool("thread_send", **steer, expected_turn=turn),
    ]
    await world.do(source, script(*steps))
    assert model_server.tool_replies("banana")[1]["error"]["code"] == "wrong_turn"

    delivery = await allow(world, source)
    assert (await world.ended(run)).status == "succeeded"
    receipt = await world.call("relay.show", delivery=delivery.id)
    assert (receipt.status, receipt.run, receipt.turn) == ("delivered", run, turn)
    assert model_server.times_sent("damson") == 1
    assert model_server.tool_replies("damson")[-1]["error"]["code"] == "depth_exceeded"


async def test_codex_keeps_its_tools_through_mistakes_a_stop_and_a_fork(
    world, home, model_server, enable, target
):
    codex = await enable("codex")
    config = home / ".codex/config.toml"
    config.write_text(f'developer_instructions = "Write in Welsh."\n{config.read_text()}')
    thread = await world.thread("codex", manager=True)
    await world.busy(target)
    steps = [
        *codex.call_tool("thread_read", thread=target, limit=0, colour="red"),
        *codex.call_tool("thread_status", thread=target, wait=50),
    ]
    run = await world.send(thread, script(*steps))

    async def is_waiting():
        return ("Waited for a thread", "running", "") in await rows(world, thread)

    await eventually(is_waiting)
    [mistake] = model_server.tool_replies()
    assert mistake["error"]["code"] == "invalid"
    assert all(field in mistake["error"]["message"] for field in ("limit", "colour"))
    told = json.dumps(model_server.requests[-1]["body"])
    assert [told.count(each) for each in (GUIDE, "You are a manager", "in Welsh")] == [1, 1, 1]
    assert GUIDE not in model_server.requests[-1]["text"]

    await world.call("thread.stop", thread=thread)
    assert (await world.ended(run)).status == "cancelled"
    assert (await rows(world, thread))[-1] == ("Waited for a thread", "stopped", "")
    await eventually(lambda: not world.engine.relay.tools._answering, timeout=10)

    fork = await world.call("thread.fork", thread=thread)
    assert fork.memory == "session"
    await world.do(fork.id, script(*codex.call_tool("thread_list")))
    assert set(TOOLS) <= set(offered_tools(model_server.requests[-1]["body"]))
    assert {each["locator"] for each in model_server.tool_replies()[-1]["items"]} == {
        thread,
        target,
    }
