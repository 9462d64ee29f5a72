"""Drive a LocalHost as the engine does, and keep the events that come up."""

import asyncio
import itertools
from collections import defaultdict
from contextlib import asynccontextmanager
from pathlib import Path

import psutil

from tests.support import fake_agent
from tests.support.waiting import eventually
from treadle_engine.contracts.agents import AgentLaunch
from treadle_engine.contracts.host import Answer, OpenSession, Prompt
from treadle_engine.host.local import LocalHost

SHELL = AgentLaunch(protocol="acp", command=["treadle-shell"], profile="shell")


def fake_launch(command=fake_agent.COMMAND, **env):
    env = {name: str(value) for name, value in env.items()}
    return AgentLaunch(protocol="acp", command=command, env=env)


def real_launch(agent, **changes):
    fields = {"command": agent.command, "env": agent.env, "profile": agent.name} | changes
    return AgentLaunch(protocol=agent.protocol, **fields)


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def pid_in(path):
    return int(await eventually(lambda: Path(path).exists() and Path(path).read_text().strip()))


class Events(list):
    def of(self, kind):
        return [event for event in self if event.type == kind]

    def text(self, channel="message"):
        texts = {}
        for event in self.of("text_added"):
            if event.channel == channel:
                texts[event.item] = (
                    "" if event.replace else texts.get(event.item, "")
                ) + event.text
        return "".join(texts.values())

    def tools(self, kind=None):
        """Each tool call as its updates leave it."""
        tools = defaultdict(dict)
        for event in self.of("tool_updated"):
            tools[event.item] |= {name: value for name, value in event if value is not None}
        return [tool for tool in tools.values() if kind in (None, tool.get("tool"))]


class Carried:
    """One open session. `events` holds what has come since the last prompt."""

    def __init__(self, host, carrier):
        self.host = host
        self.carrier = carrier
        self.events = Events()
        self.batches = 0
        self.session = None
        self._messages = itertools.count(1)

    async def send(self, text, **fields):
        self.events = Events()
        message = f"{self.carrier}-m{next(self._messages)}"
        await self.host.prompt(self.carrier, Prompt(message=message, text=text, **fields))
        return message

    async def event(self, kind):
        found = await eventually(lambda: self.events.of(kind), describe=lambda: self.events)
        return found[-1]

    async def says(self, text):
        await eventually(lambda: text in self.events.text(), describe=lambda: self.events)

    async def answer(self, asked, allow, **answers):
        answer = Answer(request=asked.request, allow=allow, answers=answers)
        await self.host.answer(self.carrier, answer)

    async def finish(self, allow=None):
        """Wait for the turn's end, giving every approval this answer."""

        async def ended():
            for asked in self.events.of("approval_asked") if allow is not None else ():
                await self.answer(asked, allow)
            return self.events.of("turn_ended") or self.events.of("agent_exited")

        return (await eventually(ended, describe=lambda: self.events))[0]

    async def turn(self, text, allow=None):
        await self.send(text)
        return await self.finish(allow)

    async def stop(self):
        await self.host.stop_turn(self.carrier)
        return await self.finish()

    async def close(self):
        await self.host.close_session(self.carrier)
        return await self.event("agent_exited")


class Driver:
    def __init__(self, host, workspace):
        self.host = host
        self.workspace = workspace
        self.carried = {}

    async def open(self, launch, authority="ask", **fields):
        carried = Carried(self.host, f"c{len(self.carried)}")
        self.carried[carried.carrier] = carried
        fields = {"workspace": str(self.workspace), "shelf": "shelf"} | fields
        request = OpenSession(carrier=carried.carrier, launch=launch, authority=authority, **fields)
        carried.session = await self.host.open_session(request)
        return carried

    async def receive_all(self):
        while batches := await self.host.receive():
            for batch in batches:
                carried = self.carried[batch.carrier]
                carried.batches += 1
                assert batch.number == carried.batches
                assert batch.events
                assert not carried.events.of("agent_exited")
                assert type(batch).model_validate_json(batch.model_dump_json()) == batch
                carried.events += batch.events


@asynccontextmanager
async def driving(state, workspace):
    driver = Driver(LocalHost(state), workspace)
    await driver.host.start()
    receiving = asyncio.create_task(driver.receive_all())
    try:
        yield driver
    finally:
        await driver.host.close()
        await receiving
