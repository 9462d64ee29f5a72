"""An agent's inbox, its waits and its view of other threads, through the tools."""

import asyncio

from tests.inbox.notes import fate, leave, writer
from tests.relay.agents_tools import at_work
from tests.relay.relaying import send
from tests.support.fake_agent import fake_script
from tests.support.model_server import script
from tests.support.waiting import eventually
from tests.support.world import refusal
from treadle_engine.contracts import limits

KEY = "ghp_" + "a1B" * 12


async def next_note(agent, acknowledge=None):
    return (await agent.call("tool.thread_read", thread="inbox", acknowledge=acknowledge)).note


def reply(agent, note, text):
    return agent.call("tool.thread_send", thread="inbox", reply_to=note, text=text)


async def waiting(agent, thread):
    """A wait that has begun, and that only news can end in time."""
    call = asyncio.create_task(agent.call("tool.thread_status", thread=thread, wait=50))
    await agent.call("tool.thread_status", thread=thread)
    assert not call.done()
    return asyncio.wait_for(call, 20)


async def test_notes_come_one_at_a_time_and_are_closed_by_the_agent(world, source):
    ci = await writer(world, source)
    notes = [await leave(world, source, text, ci) for text in ("one", "two", "three", "four")]
    beside, second, third, fourth = notes
    agent, run, gate = await at_work(world, source)
    assert f'reply_to "{beside.id}"' in str(world.prompts()) and "3 more" in str(world.prompts())

    assert not (await ci.call("message.wait", reply_to=beside.id, timeout=0)).settled
    await reply(agent, beside.id, f"It is {KEY}")
    assert (await ci.call("note.show", note=beside.id)).reply == "It is [redacted]"
    assert (await refusal(reply(agent, beside.id, "Again"))).code == "conflict"

    offered = await next_note(agent, beside.id)
    assert offered.id == second.id and offered.text.endswith("\n\n> two")
    assert await next_note(agent) == offered
    assert (await refusal(next_note(agent, fourth.id))).code == "stale"
    assert (await next_note(agent, "last")).id == third.id
    gate.touch()
    await world.ended(run)
    states = [(await fate(ci, note))[0] for note in notes]
    assert states == ["answered", "acknowledged", "delivered", "pending"]
    assert (await refusal(next_note(agent))).code == "conflict"


async def test_a_note_read_by_an_agent_that_dies_is_offered_again(world, source):
    agent, run, _ = await at_work(world, source)
    note = await leave(world, source, "remember")
    assert (await next_note(agent)).id == note.id
    wait = await waiting(agent, "inbox")
    await world.engine.work.carriers.close_thread(source)
    assert not (await wait).finished
    await world.ended(run)
    assert await fate(world, note) == ("uncertain", "waiting_for_restart")
    await eventually(lambda: agent.actor is None)


async def test_two_agents_that_answer_everything_stop_after_one_exchange(world, source, target):
    asker, _, gate = await at_work(world, source)
    asked, _, other_gate = await at_work(world, target)
    await asker.call("tool.thread_send", thread=target, text="Ready?", intent="message")
    wait = await waiting(asked, "inbox")
    await world.resolve(source, "allow")
    assert (await wait).unread_notes == 1

    question = await next_note(asked)
    assert question.text.startswith(f"The thread “Source” ({source})")
    await reply(asked, question.id, "Yes.")
    answer = await next_note(asker)
    assert answer.text.startswith("The thread “Target”") and "takes no reply" in answer.text
    assert (await refusal(reply(asker, answer.id, "Thanks."))).code == "depth_exceeded"
    assert await next_note(asker, answer.id) is await next_note(asked) is None
    for name in ("thread.stop", "thread.archive", "relay.read", "pair.list"):
        fields = {"relay.read": {"locator": target}, "pair.list": {}}.get(name, {"thread": target})
        assert (await refusal(asker.call(name, **fields))).code == "denied"
    gate.touch()
    other_gate.touch()


async def test_status_waits_for_the_run_and_its_checks_and_tells_what_was_measured(
    world, source, target
):
    (world.workspace / ".treadle.toml").write_text('[checks]\ngood = "true"\nbad = "false"\n')
    await world.call("project.trust", project="project")
    agent, run, _ = await at_work(world, source)
    hold, gate = world.gate()
    claim = "x" * limits.RELAY_ANSWER_CHARS + f" All tests pass with {KEY}"
    await world.send(
        target,
        fake_script(
            hold, {"tool": "touch made.txt"}, {"write": "made.txt", "text": "1\n"}, {"say": claim}
        ),
    )

    for _ in range(2):
        early = await agent.call("tool.thread_status", thread=target, notify=True, wait=0.01)
        assert not early.finished and early.last_run is None
    wait = await waiting(agent, target)
    gate.touch()
    assert (await wait).unread_notes == 1
    status = await agent.call("tool.thread_status", thread=target, wait=50)
    outcome = status.last_run
    assert status.finished and outcome.checks == {"good": "passed", "bad": "failed"}
    assert (outcome.status, outcome.changed, outcome.added) == ("succeeded", ["made.txt"], 1)
    assert outcome.answer.endswith("pass with [redacted]")
    assert len(outcome.answer) <= limits.RELAY_ANSWER_CHARS
    notice = await next_note(agent)
    assert notice.text.startswith("Treadle left") and notice.text.endswith("succeeded.")
    assert await next_note(agent, notice.id) is None

    own = agent.call("tool.thread_status", thread=source, wait=1)
    assert (await refusal(own)).code == "invalid"
    wait = await waiting(agent, "inbox")
    await world.call("thread.stop", thread=source)
    assert not (await wait).finished
    await world.ended(run)


async def test_a_real_agent_gets_through_three_answers_in_one_turn(world, codex, model_server):
    source = await world.thread("codex")
    hold, gate = world.gate()
    endings = [{"say": "First done"}, {"error": "It broke"}, {"say": "Third done"}]
    for number, ending in enumerate(endings):
        target = await world.thread(title=f"Part {number}")
        await send(world, source, target, fake_script({"think": "Hmm"}, hold, ending))
    steps = [
        *codex.call_tool("thread_status", thread="sent", wait=50),
        {"text": "Reading on", "gate": "all", **codex.call_tool("thread_status", thread="sent")[0]},
        *codex.call_tool("thread_read", thread="inbox"),
        *codex.call_tool("thread_read", thread="inbox", acknowledge="last") * 3,
    ]
    run = await world.send(source, "Collect " + script(*steps))
    await eventually(lambda: world.items(source, "tool"))
    gate.touch()

    async def all_answered():
        return (await world.call("inbox.show", thread=source)).unread == 3

    await eventually(all_answered)
    model_server.open_gate("all")
    await world.ended(run)

    woken, status, *reads = model_server.tool_replies()
    assert woken["unread_notes"] and status["finished"] and status["unread_notes"] == 3
    assert [(each["title"], each["run"]["status"]) for each in status["sent"]] == [
        ("Part 0", "succeeded"),
        ("Part 1", "failed"),
        ("Part 2", "succeeded"),
    ]
    told = str([read["note"]["text"] for read in reads[:3]])
    assert [told.count(said) for said in ("First done", "It broke", "Third done")] == [1, 1, 1]
    assert "note" not in reads[3] and "Hmm" not in told + str(status)
