"""Parts of ACP that the real agents do not show on demand."""

import json

import pytest

from tests.host.agents.driver import fake_launch
from tests.support.fake_agent import fake_script, logged_prompts
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.host import Prompt


@pytest.fixture
def launch_with(tmp_path):
    def launch_with(**profile):
        (tmp_path / "fake_profile").write_text(json.dumps(profile))
        names = ("PROFILE", "STATE", "LOG", "SIGNED_OUT")
        return fake_launch(**{f"FAKE_{name}": tmp_path / f"fake_{name.lower()}" for name in names})

    return launch_with


def tool_update(**fields):
    return {"update": {"sessionUpdate": "tool_call_update", "toolCallId": "t", **fields}}


def output(text):
    return [{"type": "content", "content": {"type": "text", "text": text}}]


async def test_an_unknown_agent_gets_the_cautious_profile(driver, launch_with):
    probe = await driver.host.probe(launch_with(version="2.1", models=["small", "large"]))

    assert list(probe.profile.authorities) == ["ask", "edit", "full"]
    assert (probe.version, probe.abilities, probe.signed_in) == ("2.1", ["resume"], True)
    assert [model.id for model in probe.models] == ["small", "large"]


async def test_each_refusal_has_its_code_and_sends_no_batch(driver, launch_with, tmp_path):
    async def code(authority="ask", **fields):
        with pytest.raises(TreadleError) as refused:
            await driver.open(launch, authority, **fields)
        return refused.value.code

    launch = launch_with(models=["small"])
    assert await code("read-only") == "authority_unsupported"
    assert await code(workspace=str(tmp_path / "gone")) == "workspace_missing"
    assert await code(model="large") == "model_unsupported"
    assert await code(resume="forgotten") == "context_lost"
    (tmp_path / "fake_signed_out").touch()
    assert await code() == await code(resume="forgotten") == "sign_in_required"
    assert not (await driver.host.probe(launch)).signed_in
    assert not any(carried.batches for carried in driver.carried.values())


async def test_history_with_unknown_values_resumes_and_gives_no_event(driver, launch_with):
    replay = [
        {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": "old"}},
        {"sessionUpdate": "tool_call", "toolCallId": "t", "kind": "warp", "status": "hovering"},
        {"sessionUpdate": "daydream"},
    ]
    launch = launch_with(resume="load", replay=replay, models=["small", "large"])
    first = await driver.open(launch)
    await first.turn("hello")
    await first.close()

    second = await driver.open(launch, resume=first.session.id, model="large")
    await second.event("session_updated")
    assert [event.type for event in second.events] == ["session_updated"]
    assert (second.session.id, second.session.model) == (first.session.id, "large")
    assert (await second.turn("again")).outcome == "succeeded"


async def test_only_the_agents_own_work_proves_arrival(driver):
    agent = await driver.open(fake_launch())
    usage = {"update": {"sessionUpdate": "usage_update", "used": 1, "size": 9}}
    ended = await agent.turn(fake_script(usage, {"say": ""}, {"error": "Expired", "auth": True}))
    assert (ended.error.code, agent.events.of("message_arrived")) == ("sign_in_required", [])

    message = await agent.send(fake_script())
    await agent.finish()
    assert [event.message for event in agent.events.of("message_arrived")] == [message]


@pytest.mark.parametrize(
    ("allow", "said", "status"), [(True, "allowed", "completed"), (False, "denied", "declined")]
)
async def test_an_answer_holds_for_one_request_only(driver, allow, said, status):
    agent = await driver.open(fake_launch())
    await agent.turn(fake_script({"ask": "make clean"}), allow)

    assert agent.events.of("approval_asked")[0].command == "make clean"
    assert agent.events.text() == said
    assert [tool["status"] for tool in agent.events.tools()] == [status]


async def test_a_request_that_the_agent_cancels_is_withdrawn(driver):
    params = {"toolCall": {"toolCallId": "t", "kind": "execute", "title": "Shell"}, "options": []}
    request = {"id": "r", "method": "session/request_permission", "params": params}
    cancel = {"method": "$/cancel_request", "params": {"requestId": "r"}}
    agent = await driver.open(fake_launch())
    await agent.send(
        fake_script({"raw": json.dumps(request)}, {"raw": json.dumps(cancel)}, {"silent": True})
    )

    asked = await agent.event("approval_asked")
    assert (await agent.event("request_withdrawn")).request == asked.request
    assert asked.command is None, "a label must not pass for the command"


async def test_a_form_is_asked_as_questions(driver):
    agent = await driver.open(fake_launch())
    await agent.send(fake_script({"question": "Which?", "choices": ["red", "blue"]}))
    asked = await agent.event("question_asked")
    await agent.answer(asked, True, answer="blue")
    await agent.finish()

    (question,) = asked.questions
    assert (question.text, question.takes_text) == ("Which?", False)
    assert [choice.id for choice in question.choices] == ["red", "blue"]
    assert agent.events.text() == "blue"


async def test_steering_needs_a_live_turn(driver, launch_with, tmp_path):
    agent = await driver.open(launch_with(steer=True))
    steer = Prompt(message="s", text="left")
    with pytest.raises(TreadleError, match="turn has ended"):
        await driver.host.steer(agent.carrier, steer)

    await agent.send(fake_script({"say": "going"}, {"silent": True}), beside=["Be brief."])
    await agent.says("going")
    await driver.host.steer(agent.carrier, steer)
    await agent.stop()

    assert agent.events.of("message_arrived")[-1].message == "s"
    assert [blocks[0] for blocks in logged_prompts(tmp_path / "fake_log")] == ["Be brief.", "left"]


async def test_resent_output_is_stored_once(driver):
    lines = [f"line {number}\n" for number in range(300)]
    whole = "".join(lines)
    # From the hundredth line on, only a window on the end is sent.
    views = ["".join(lines[max(0, end - 100) : end]) for end in range(10, 301, 10)]
    agent = await driver.open(fake_launch())
    await agent.turn(
        fake_script(
            *(tool_update(status="in_progress", content=output(view)) for view in views),
            tool_update(status="completed", content=output(whole)),
        )
    )

    assert agent.events.text("output") == whole
    assert sum(len(event.text) for event in agent.events.of("text_added")) == len(whole)


async def test_plans_and_a_turn_cut_short_are_reported(driver):
    entry = {"content": "Read", "status": "in_progress", "priority": "high"}
    plan = {"update": {"sessionUpdate": "plan", "entries": [entry]}}
    agent = await driver.open(fake_launch())
    ended = await agent.turn(fake_script(plan, {"end_turn": "max_tokens"}))

    (step,) = agent.events.of("plan_updated")[0].steps
    assert (step.text, step.status) == ("Read", "in_progress")
    assert (ended.outcome, "output tokens" in ended.error.message) == ("failed", True)
