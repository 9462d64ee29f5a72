"""What a faulty agent can do to its carrier."""

import asyncio
import json
import logging
import tracemalloc

import pytest

from tests.host.agents.driver import fake_launch, is_running, pid_in
from tests.support.fake_agent import COMMAND, fake_script, logged_prompts
from tests.support.waiting import eventually
from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.host import OpenSession, Prompt
from treadle_engine.host.local import LocalHost


async def refusal(call):
    with pytest.raises(TreadleError) as refused:
        await call
    return refused.value


async def test_an_exit_comes_last_with_its_status_and_stderr(driver, workspace):
    agent = await driver.open(fake_launch())
    noise = "noise\n" * 50_000
    exited = await agent.turn(
        fake_script({"spawn": "child"}, {"flood": 2000}, {"exit": 3, "stderr": f"{noise}no quota"})
    )

    assert agent.events[-1] is exited
    assert exited.message.startswith("The agent exited with status 3.\n")
    assert exited.message.endswith("no quota")
    assert len(exited.message) < limits.AGENT_STDERR_CHARS + 100
    assert agent.events.text() == "".join(f"chunk {number}\n" for number in range(2000))
    assert not is_running(await pid_in(workspace / "child"))
    assert (await refusal(agent.send("again"))).code == "not_found"


async def test_a_reply_just_before_an_exit_still_ends_the_turn(driver):
    agent = await driver.open(fake_launch())
    await agent.send(fake_script({"say": "a"}, {"end_turn": True}, {"say": "b"}, {"exit": 0}))
    await agent.event("agent_exited")

    assert [event.type for event in agent.events][-5:] == [
        "message_arrived",
        "text_added",
        "turn_ended",
        "text_added",
        "agent_exited",
    ]


async def test_lines_that_are_no_message_are_logged_and_skipped(driver, caplog):
    lines = ["Loading...", "42", "[1]", "{}", '{"method": "\xff"}', '{"id": [], "result": 1}']
    lines += ['{"id": 2, "params": {}}', '{"method": 7}', "[" * 100_000]
    agent = await driver.open(fake_launch())
    ended = await agent.turn(fake_script(*({"raw": line} for line in lines), {"say": "still here"}))

    assert (ended.outcome, agent.events.text()) == ("succeeded", "still here")
    skipped = [record for record in caplog.records if "no message" in record.message]
    assert [record.levelno for record in skipped] == [logging.WARNING] * len(lines)


async def test_unknown_and_malformed_messages_are_shown_and_the_turn_goes_on(driver):
    agent = await driver.open(fake_launch())
    ended = await agent.turn(
        fake_script(
            {"update": {"sessionUpdate": "weather", "sky": "blue"}},
            {"update": {"sessionUpdate": "agent_message_chunk", "content": 7}},
            {"update": {"sessionUpdate": "tool_call"}},
            {"raw": '{"method": "session/update"}'},
            {"request": "teleport"},
        )
    )

    unknown = agent.events.of("unknown_event")
    assert [event.name for event in unknown] == ["weather", *["session/update"] * 3, "teleport"]
    assert json.loads(unknown[0].body)["sky"] == "blue"
    assert json.loads(agent.events.text())["error"]["code"] == -32601
    assert ended.outcome == "succeeded"


async def test_half_a_character_is_replaced(driver):
    agent = await driver.open(fake_launch())
    ended = await agent.turn(fake_script({"say": "a\ud83db 😀"}, {"error": "c\udc00"}))

    assert (agent.events.text(), ended.error.message) == ("a\ufffdb 😀", "c\ufffd")


async def test_a_line_over_the_limit_ends_the_agent_in_bounded_memory(driver, workspace):
    agent = await driver.open(fake_launch())
    tracemalloc.start()
    try:
        steps = [{"pid": "pid"}, {"say": "before"}, {"huge": 3 * limits.AGENT_LINE_BYTES}]
        exited = await agent.turn(fake_script(*steps))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()

    assert "over the limit of 64 MiB" in exited.message
    assert peak < 1.5 * limits.AGENT_LINE_BYTES
    assert agent.events.text() == "before"
    assert not is_running(await pid_in(workspace / "pid"))
    assert (await (await driver.open(fake_launch())).turn("hello")).outcome == "succeeded"


async def test_a_flood_waits_for_the_engine(tmp_path, workspace, monkeypatch):
    monkeypatch.setattr(limits, "ITEM_TEXT_CHARS", 20_000_000)
    host = LocalHost(tmp_path / "state")
    await host.start()
    await host.open_session(
        OpenSession(
            carrier="c", shelf="s", launch=fake_launch(), workspace=str(workspace), authority="ask"
        )
    )
    script = fake_script({"flood": 4000, "text": "x" * 5000}, {"write": "done"})
    await host.prompt("c", Prompt(message="m", text=script))

    sizes, events = [], []
    while not events or events[-1].type != "turn_ended":
        await asyncio.sleep(0.02)  # A slow engine.
        (batch,) = await host.receive()
        events += batch.events
        sizes.append(sum(len(event.text) for event in batch.events if event.type == "text_added"))
        assert sum(sizes) > 18_000_000 or not (workspace / "done").exists()
    await host.close()

    assert sum(sizes) == 20_000_000
    assert max(sizes) < 600_000
    assert len(events) < 400, "chunks were not joined"


async def test_an_agent_that_ignores_stop_is_killed_with_its_tree(driver, workspace, monkeypatch):
    monkeypatch.setattr(limits, "STOP_SECONDS", 1)
    agent = await driver.open(fake_launch())
    await agent.send(
        fake_script({"ignore_cancel": True}, {"spawn": "child"}, {"pid": "pid"}, {"silent": True})
    )
    pids = [await pid_in(workspace / name) for name in ("child", "pid")]

    assert "did not stop" in (await agent.stop()).message
    assert not any(map(is_running, pids))


async def test_stop_ends_only_what_that_turn_started(driver, workspace):
    agent = await driver.open(fake_launch())
    await agent.turn(fake_script({"spawn": "server"}))
    await agent.send(fake_script({"spawn": "job"}, {"ask": "rm -r build"}))
    await agent.event("approval_asked")

    assert (await agent.stop()).outcome == "cancelled"
    assert [tool["status"] for tool in agent.events.tools()] == ["stopped"]
    assert not is_running(await pid_in(workspace / "job"))
    assert is_running(await pid_in(workspace / "server"))
    assert (await agent.turn("next")).outcome == "succeeded"


async def test_a_stop_that_overtakes_the_prompt_sends_nothing(driver, tmp_path):
    agent = await driver.open(fake_launch(FAKE_LOG=tmp_path / "log"))
    sending = asyncio.create_task(agent.send("first"))
    await asyncio.sleep(0)

    assert (await agent.stop()).outcome == "cancelled"
    await sending
    await agent.turn("second")
    assert logged_prompts(tmp_path / "log") == [["second"]]


@pytest.mark.parametrize("start", ['"$@"; true', 'env -i setsid --wait "$@"; true'])
async def test_closing_leaves_no_process_behind_a_shim(driver, workspace, start):
    agent = await driver.open(fake_launch(["sh", "-c", start, "shim", *COMMAND]))
    await agent.turn(fake_script({"ignore_cancel": True}, {"pid": "pid"}))
    await driver.host.close()

    assert not is_running(await pid_in(workspace / "pid"))
    await agent.event("agent_exited")


@pytest.mark.parametrize(
    ("command", "code", "words"),
    [
        (["no-such-agent"], "agent_missing", "'no-such-agent' was not found"),
        (["sh", "-c", "echo needs Node 22 >&2; exit 1"], "agent_failed", "1.\nneeds Node 22"),
        (["sh", "-c", "exec >&-; sleep 600"], "agent_failed", "closed its output"),
        (["sh", "-c", 'read _; echo \'{"id": 0, "result": 1}\'; cat'], "agent_failed", "protocol"),
    ],
)
async def test_a_program_that_is_no_agent_is_refused(driver, command, code, words):
    for call in (driver.open, driver.host.probe):
        refused = await refusal(call(fake_launch(command)))
        assert (refused.code, words in refused.message) == (code, True), refused.message
    assert not any(carried.batches for carried in driver.carried.values())


async def test_a_file_that_cannot_be_executed_is_refused(driver, tmp_path):
    program = tmp_path / "agent"
    program.write_bytes(b"\0\1")
    program.chmod(0o755)

    refused = await refusal(driver.open(fake_launch([str(program)])))
    assert "could not be started" in refused.message


async def test_a_start_that_hangs_leaves_no_process(driver, workspace, monkeypatch):
    def hanging(name):
        return driver.open(fake_launch(["sh", "-c", f"echo $$ > {name}; sleep 600"]))

    opening = asyncio.create_task(hanging("cancelled"))
    pid = await pid_in(workspace / "cancelled")
    opening.cancel()
    await eventually(opening.done)
    assert not is_running(pid)

    monkeypatch.setattr(limits, "AGENT_START_SECONDS", 1)
    assert "did not answer within 1 seconds" in (await refusal(hanging("late"))).message
    assert not is_running(await pid_in(workspace / "late"))
