"""A real engine with one project, driven through its operations as a client would."""

import json
import os
import subprocess
import sys
from contextlib import AsyncExitStack, suppress

import pytest

from tests.support import fake_agent
from tests.support.processes import processes_in
from tests.support.waiting import eventually
from treadle_engine.client.remote import connect
from treadle_engine.contracts.access import USER
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.operations import find_operation
from treadle_engine.contracts.runs import LIVE
from treadle_engine.engine import Engine
from treadle_engine.store.clock import Clock
from treadle_engine.work.health import invariants


class ShiftedClock(Clock):
    """Real time, plus what the test lets pass."""

    def __init__(self):
        self._asleep = self._awake = 0

    def now(self):
        return super().now() + self._asleep + self._awake

    def awake(self):
        return super().awake() + self._awake

    def sleep_machine(self, seconds):
        self._asleep += seconds

    def pass_awake(self, seconds):
        self._awake += seconds


async def refusal(call):
    with pytest.raises(TreadleError) as caught:
        await call
    return caught.value


def fake_agent_variables(folder):
    files = {
        "FAKE_LOG": "prompts",
        "FAKE_STATE": "sessions",
        "FAKE_SIGNED_OUT": "signed-out",
        "FAKE_PROFILE": "profile",
    }
    return {variable: str(folder / file) for variable, file in files.items()}


class Caller:
    """A named client, known by its secret or an instance's token, as it is to the API."""

    def __init__(self, world, name, secret):
        self.world, self.name, self.secret = world, name, secret
        self.id = f"client:{name}"

    @property
    def actor(self):
        return self.world.engine.actor_of(self.secret)

    async def call(self, name, /, **fields):
        operation = find_operation(name)
        return await self.world.engine.call(self.actor, operation, operation.request(**fields))

    async def instance(self):
        return Caller(self.world, self.name, (await self.call("instance.open")).token)


class World:
    def __init__(self, home, folder):
        self.home = home
        self.folder = folder
        self.workspace = folder / "project"
        self.workspace.mkdir(parents=True)
        self.clock = ShiftedClock()
        self.engine = None
        self._process = self._remote = None
        self._closing = AsyncExitStack()

    # The engine.

    async def start(self):
        running = Engine.running(self.home, clock=self.clock)
        self.engine = await self._closing.enter_async_context(running)

    async def start_process(self):
        """The engine as `treadle serve`, for a test that kills it."""
        command = [sys.executable, "-m", "treadle", "serve"]
        environment = os.environ | {"TREADLE_HOME": str(self.home)}
        self._process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
        await eventually((self.home / "engine.lock").exists)
        await eventually(self._attach)

    async def _attach(self):
        with suppress(TreadleError):
            self._remote = await connect(self.home)
        return self._remote

    async def kill_process(self):
        self._process.kill()
        self._process.wait()
        await self._remote.close()
        self._process = self._remote = None

    async def stop(self):
        await self._closing.aclose()
        self.engine = None

    async def restart(self):
        await self.stop()
        await self.start()

    async def close(self):
        """Every test ends with the store's invariants, and with no process left."""
        if self._process:
            await self.kill_process()
            await self.start()
        if self.engine:
            try:
                self.check_store()
            finally:
                await self.stop()
        assert self.processes() == []

    @property
    def store(self):
        return self.engine.work.store

    def pass_awake(self, seconds):
        self.clock.pass_awake(seconds)
        self.engine.work.watchdog.sweep()

    def processes(self):
        """Those at work in this test's folders."""
        return processes_in(self.folder, self.home)

    def check_store(self):
        report = invariants.check_store(self.store.db)
        assert [(each.name, each.examples) for each in report.invariants if each.faults] == []

    # Operations.

    async def call(self, name, /, **fields):
        operation = find_operation(name)
        request = operation.request(**fields)
        if self._remote:
            return await self._remote.call(operation, request)
        return await self.engine.call(USER, operation, request)

    async def thread(self, agent="fake", **settings):
        if agent == "fake" and "fake" not in await self.agent_names():
            await self.add_fake()
        project = await self.call("project.add", path=str(self.workspace))
        return (await self.call("thread.new", project=project.id, agent=agent, **settings)).id

    async def client(self, name, grants=(), send=(), describe=(), **options):
        wanted = [{"grant": grant} for grant in grants]
        wanted += [{"grant": "send", "address": address} for address in send]
        wanted += [{"grant": "describe", "address": address} for address in describe]
        added = await self.call("client.add", name=name, grants=wanted, **options)
        return Caller(self, name, added.secret)

    async def join(self, thread, client, role="participant"):
        await self.call("member.add", thread=thread, member=client.id, role=role)

    async def agent_names(self):
        return [agent.name for agent in (await self.call("agent.list")).items]

    async def send(self, thread, text, **options):
        return (await self.call("thread.send", thread=thread, text=text, **options)).id

    async def run(self, run):
        return await self.call("run.show", run=run)

    async def ended(self, run):
        result = await self.call("run.wait", run=run)
        assert result.status not in LIVE, result
        return result

    async def do(self, thread, text):
        return await self.ended(await self.send(thread, text))

    async def until(self, run, condition):
        seen = []

        async def holds():
            seen[:] = [await self.run(run)]
            return seen[0] if condition(seen[0]) else None

        return await eventually(holds, describe=lambda: seen)

    async def until_held(self, run, reason):
        return await self.until(run, lambda run: run.hold and run.hold.reason == reason)

    async def items(self, thread, kind=None):
        page = await self.call("thread.read", thread=thread, limit=500)
        return [item for item in page.items if kind in (None, item.kind)]

    async def actions(self, thread):
        return (await self.call("action.list", thread=thread)).items

    async def action(self, thread):
        return (await eventually(lambda: self.actions(thread)))[0]

    async def resolve(self, thread, option, **fields):
        action = await self.action(thread)
        return await self.call("action.resolve", action=action.id, option=option, **fields)

    async def blockers(self, thread, **options):
        preflight = await self.call("thread.preflight", thread=thread, **options)
        assert preflight.ready == (not preflight.blockers)
        return [blocker.code for blocker in preflight.blockers]

    async def apply(self, fix):
        return await self.call(fix.operation, **fix.request)

    # The fake agent.

    async def add_fake(self, name="fake", command=fake_agent.COMMAND):
        env = fake_agent_variables(self.folder)
        return await self.call("agent.add", name=name, protocol="acp", command=command, env=env)

    def fake_profile(self, **profile):
        (self.folder / "profile").write_text(json.dumps(profile))

    def prompts(self):
        """Each prompt that reached the fake agent, as the list of its blocks."""
        return fake_agent.logged_prompts(self.folder / "prompts")

    def gate(self, name="gate"):
        """A step that holds the fake agent's turn, and the file whose creation lets it go on."""
        return {"wait_for": self.folder / name}, self.folder / name

    async def busy(self, thread, *steps):
        """Start a run that goes on until the returned file is created."""
        hold, gate = self.gate(f"gate-{thread}")
        run = await self.send(thread, fake_agent.fake_script({"say": "Working"}, *steps, hold))
        await self.until(run, lambda run: run.answer)
        return run, gate
