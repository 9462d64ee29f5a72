"""Agents are found, enabled and signed in on each host, and a route's key crosses only the link."""

import asyncio
import os
import shlex

from tests.support import fake_agent
from tests.support.folders import files_holding
from tests.support.model_server import script
from tests.support.waiting import eventually
from tests.support.world import refusal

KEY = "made-up-route-key-0123456789"

NPM = """\
#!/bin/sh
echo begun >> ~/installs
until [ -e ~/downloaded ]; do sleep 0.02; done
mkdir -p node_modules/.bin && cp ~/agent node_modules/.bin/qwen
"""
AGENT = f"""\
#!/bin/sh
[ "$1" = --acp ] && FAKE_SIGNED_OUT=~/signed-out exec {shlex.join(fake_agent.COMMAND)}
read -r code && rm ~/signed-out
"""


async def first_blocker(world, thread):
    return (await world.call("thread.preflight", thread=thread)).blockers[0]


async def test_each_fix_of_an_agent_is_done_on_its_host(world, machine):
    machine.export(PATH=f"{machine.home}:{os.environ['PATH']}")
    await machine.enrol(world)
    thread = await machine.thread(world, "qwen")
    missing = await first_blocker(world, thread)
    assert missing.message == "Qwen Code is not installed on box."
    assert (missing.fix.host, missing.fix.command) == (
        "box",
        "treadle agent install qwen --host box",
    )

    there = machine.here(machine.home)
    for name, text in {"npm": NPM, "agent": AGENT, "signed-out": ""}.items():
        (there / name).write_text(text)
        (there / name).chmod(0o755)
    installing = asyncio.create_task(refusal(world.call("agent.install", agent="qwen", host="box")))
    await eventually((there / "installs").exists)
    await machine.go_offline(world)
    assert "goes on there" in (await installing).message
    (there / "downloaded").touch()
    await machine.come_back(world)

    async def is_installed():
        return await world.blockers(thread) == ["agent_disabled"]

    await eventually(is_installed)
    assert (there / "installs").read_text() == "begun\n"
    await world.apply((await first_blocker(world, thread)).fix)
    fix = (await first_blocker(world, thread)).fix
    assert (fix.kind, fix.host) == ("sign_in", "box")
    terminal = await world.call("agent.sign_in", agent=fix.subject, host=fix.host)
    await world.call("terminal.send", terminal=terminal.id, text="1234\r")

    async def is_ready():
        return (await world.call("agent.show", agent="qwen", host="box")).state == "ready"

    await eventually(is_ready)
    assert await world.blockers(thread) == []
    here = await world.call("agent.show", agent="qwen")
    assert (here.host, here.state, here.enabled) == ("local", "missing", False)

    await world.add_fake()
    await machine.add_fake(world)
    await world.call("agent.disable", agent="fake", host="box")
    assert (await world.call("agent.show", agent="fake")).state == "ready"
    await world.call("agent.remove", agent="fake")
    assert (await world.call("agent.show", agent="fake", host="box")).state == "disabled"
    assert (await refusal(world.call("agent.list", host="nowhere"))).code == "not_found"

    await machine.go_offline(world)
    assert await is_ready()
    error = await refusal(world.call("agent.revalidate", agent="qwen", host="box"))
    assert error.code == "host_offline"


async def test_a_routes_key_is_read_here_and_stays_off_the_hosts_disk(
    world, machine, model_server, home
):
    with (home / ".profile").open("a") as profile:
        profile.write(f"export GATE_KEY={KEY}\n")
    agent = machine.real_agent("codex", model_server)
    machine.export(GATE_KEY="the-hosts-own-value")
    await machine.enrol(world)
    await world.call("agent.enable", agent="codex", host="box")
    route = {"url": model_server.url, "apis": [agent.route_api], "models": [agent.route_model]}
    await world.call("route.add", name="gate", key_variable="GATE_KEY", **route)
    thread = await machine.thread(world, "codex", route="gate")

    [warning] = (await world.call("thread.preflight", thread=thread)).warnings
    assert warning.code == "route_loopback"
    assert "means box and not this machine" in warning.message
    assert (await world.do(thread, "Hello " + script({"text": "Routed."}))).answer == "Routed."
    assert {request["key"] for request in model_server.requests} == {KEY}
    assert KEY not in str(machine.command_lines())
    assert files_holding(machine.here(machine.disk), KEY) == []
