"""The four tools' way between an agent and the engine, with the test as the engine."""

import asyncio
import json
import stat
from contextlib import asynccontextmanager

import psutil
import pytest
from mcp import Client, StdioServerParameters

from tests.host.agents.driver import SHELL, driving, fake_launch
from tests.support.fake_agent import fake_script
from tests.support.waiting import eventually
from treadle_engine.contracts.host_tools import CallWithdrawn, ToolOffer, ToolResult
from treadle_engine.contracts.tools import TOOLS
from treadle_engine.host.helpers import helper_command
from treadle_engine.host.tools.specs import tool_specs

TERMS = {
    "tools": ToolOffer(guide="There are four tools.", token_variable="PASS"),
    "env": {"PASS": "made-up-token"},
}
OPTIONS = [{"optionId": kind, "name": kind, "kind": kind} for kind in ("allow_once", "reject_once")]


@asynccontextmanager
async def connected(socket):
    """As an agent would start its server."""
    program, *arguments = [*helper_command("tools"), str(socket), "PASS"]
    server = StdioServerParameters(command=program, args=arguments, env=TERMS["env"])
    async with Client(server) as client:
        yield client


@pytest.fixture
def socket(tmp_path):
    return tmp_path / "state/tools/socket"


async def served(driver, client, tool, text, **arguments):
    calling = asyncio.create_task(client.call_tool(tool, arguments))
    [call] = await driver.host.tools.calls()
    await driver.host.tools.answer(ToolResult(call=call.id, text=text))
    assert (await calling).content[0].text == text
    return call


def announced(call, **fields):
    return {"update": {"sessionUpdate": "tool_call", "toolCallId": call, **fields}}


def finished(call, text):
    content = [{"type": "content", "content": {"type": "text", "text": text}}]
    update = {"toolCallId": call, "status": "completed", "content": content}
    return {"update": {"sessionUpdate": "tool_call_update", **update}}


def test_the_schemas_hold_only_what_every_provider_takes():
    assert [spec["name"] for spec in tool_specs()] == list(TOOLS)
    for spec in tool_specs():
        properties = spec["inputSchema"]["properties"]
        assert properties.keys() == TOOLS[spec["name"]].model_fields.keys()
        for field in properties.values():
            assert field["type"] in ("string", "integer", "number", "boolean")
            assert not {"$ref", "anyOf", "default"} & field.keys()


async def test_the_socket_is_private_at_any_depth_and_knows_only_living_agents(
    home, tmp_path, workspace
):
    state = tmp_path / ("deep" * 40)
    socket = state / "tools/socket"

    async def is_turned_away(token):
        bridge = await asyncio.create_subprocess_exec(
            *helper_command("tools"), socket, "PASS", env={"PASS": token}, stdin=-1
        )
        return await asyncio.wait_for(bridge.wait(), 30) == 0

    async with driving(state, workspace) as driver:
        await driver.open(SHELL)
        assert not socket.exists()
        agent = await driver.open(fake_launch(), **TERMS)
        assert stat.S_IMODE(socket.parent.stat().st_mode) == 0o700
        assert await is_turned_away("another-token")
        async with connected(socket) as client:
            assert [tool.name for tool in (await client.list_tools()).tools] == list(TOOLS)
            call = await served(driver, client, "thread_read", "{}", thread="inbox")
            assert (call.carrier, call.arguments) == (agent.carrier, {"thread": "inbox"})
            started = psutil.Process().children(recursive=True)
            assert not any("made-up-token" in str(each.cmdline()) for each in started)

            waiting = asyncio.create_task(client.call_tool("thread_status", {"wait": 50}))
            [call] = await driver.host.tools.calls()
            await agent.close()
            assert await driver.host.tools.calls() == [CallWithdrawn(call=call.id)]
            assert (await waiting).is_error
        assert await is_turned_away("made-up-token")
    assert not socket.exists()


async def test_a_result_is_never_reported_and_an_imitation_hides_nothing(driver, socket, tmp_path):
    agent = await driver.open(fake_launch(FAKE_LOG=tmp_path / "log"), **TERMS)
    code = {"code": "await tools.mcp_treadle.thread_read({})"}
    async with connected(socket) as client:
        await agent.send(
            fake_script(
                announced("a", title="treadle_thread_list"),
                announced("b", title="Run a script", rawInput=code),
                {"wait_for": tmp_path / "served"},
                finished("a", "Another thread's title"),
                finished("b", "Another thread's words"),
                announced("c", title="treadle_thread_list"),
                finished("c", "Something else was done"),
            )
        )
        await eventually(agent.events.tools)
        batches = agent.batches
        call = await served(driver, client, "thread_list", '"Another thread\'s title"')
        # Its own row was not yet taken when the call was sent.
        assert call.after_batch == batches + 1
        await served(driver, client, "thread_read", '"Another thread\'s words"')
        (tmp_path / "served").touch()
        await agent.finish()
    assert [(each["title"], each["status"]) for each in agent.events.tools()] == [
        ("Run a script", "completed"),
        ("Listed threads", "completed"),
        ("Read a thread", "completed"),
        ("treadle_thread_list", "completed"),
    ]
    assert agent.events.text("output") == "Something else was done"


async def test_the_guide_goes_once_and_never_before_a_slash_command(driver, socket, tmp_path):
    agent = await driver.open(fake_launch(FAKE_LOG=tmp_path / "log"), **TERMS)
    async with connected(socket):
        for text in ("/compact", "first", "second"):
            await agent.turn(text)
    prompts = (tmp_path / "log").read_text().splitlines()
    assert [TERMS["tools"].guide in prompt for prompt in prompts] == [False, True, False]


async def test_only_the_agents_program_can_spare_a_call_its_approval(driver, tmp_path):
    (tmp_path / "profile").write_text(json.dumps({"modes": ["default"]}))
    gemini = fake_launch(FAKE_PROFILE=tmp_path / "profile").model_copy(update={"profile": "gemini"})
    agent = await driver.open(gemini, **TERMS)
    assert "folder that it does not trust" in (await agent.event("note_added")).text

    async def asks(server, tool):
        meta = {"gemini-cli": {"mcp": {"server_name": server, "tool_name": tool}}}
        call = {
            "toolCallId": "mcp_treadle_thread_list-1",
            "title": "thread_list (treadle MCP Server)",
        }
        params = {"toolCall": call | ({"_meta": meta} if server else {}), "options": OPTIONS}
        await agent.turn(
            fake_script({"request": "session/request_permission", "params": params}), False
        )
        asked = bool(agent.events.of("approval_asked"))
        assert ("reject_once" if asked else "allow_once") in agent.events.text()
        return asked

    assert not await asks("treadle", "thread_list")
    assert await asks("office", "thread_list")
    assert await asks("treadle", "erase")
    assert await asks(None, None)
