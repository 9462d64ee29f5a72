"""All the agent processes of one host."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TypeVar

from treadle_engine.contracts.agents import AgentLaunch, AgentProbe, AgentProfile, AgentProgram
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host import EventBatch, OpenSession, Session
from treadle_engine.host.agents import catalogue, programs, shell_agent, templates
from treadle_engine.host.agents.adapter import Adapter
from treadle_engine.host.agents.carrier import Carrier
from treadle_engine.host.agents.event_queue import EventQueue, EventQueues
from treadle_engine.host.agents.own_sessions import OwnSessions
from treadle_engine.host.login_environment import LoginEnvironment
from treadle_engine.host.processes.registry import ProcessRegistry
from treadle_engine.host.tools.service import Tools

ResultT = TypeVar("ResultT")


class Carriers:
    def __init__(
        self,
        scratch: Path,
        registry: ProcessRegistry,
        environment: LoginEnvironment,
        tools: Tools,
    ) -> None:
        self._scratch = scratch
        self._registry = registry
        self._environment = environment
        self._tools = tools
        self._own = OwnSessions(scratch.parent)
        self._queues = EventQueues()
        self._living: set[Carrier] = set()
        self._named: dict[str, Carrier] = {}
        self._opened: dict[str, Carrier] = {}
        self._closed = False

    async def find_program(self, launch: AgentLaunch) -> AgentProgram | None:
        login = {} if programs.is_built_in(launch) else await self._environment.get()
        return await asyncio.to_thread(programs.find_program, launch, login)

    async def probe(self, launch: AgentLaunch) -> AgentProbe:
        if programs.is_built_in(launch):
            # It ships with this code, so starting it would tell nothing new.
            return AgentProbe(
                profile=catalogue.recognise(launch, shell_agent.NAME),
                version=shell_agent.VERSION,
                methods=["session/cancel", "session/new", "session/prompt", "session/resume"],
                abilities=["resume"],
                signed_in=True,
            )
        recognise = partial(catalogue.recognise, launch)
        probe = await self._consult(launch, lambda adapter: adapter.probe(recognise))
        if launch.profile is None and probe.profile.probe_env and not probe.signed_in:
            # Only now is it known how this agent has to be probed.
            return await self.probe(launch.model_copy(update={"profile": probe.profile.name}))
        return probe

    async def find_message(self, launch: AgentLaunch, session: str, message: str) -> bool:
        # ACP gives a prompt no id by which to find it.
        if launch.protocol != "codex":
            return False
        try:
            return await self._consult(launch, lambda agent: agent.find_message(session, message))
        except TreadleError:
            return False

    async def open(self, request: OpenSession, shelf: Path) -> Session:
        events = EventQueue(request.carrier, self._queues)
        carrier = await self._start_for(request, shelf, events)
        self._named[request.carrier] = carrier
        carrier.life.add_done_callback(lambda _: self._forget(request.carrier))
        try:
            profile = catalogue.profile_of(request.launch)
            if tools := await self._tools.open_line(request, profile, events.last_batch):
                carrier.life.add_done_callback(lambda _: self._tools.close_line(tools))
            session = await carrier.consult(lambda adapter: adapter.open(request, shelf, tools))
        except BaseException:
            await carrier.close()
            raise
        if not carrier.life.done():
            self._opened[request.carrier] = carrier
        events.release()
        return session

    async def fork(self, request: OpenSession, shelf: Path) -> str:
        if (session := request.resume) is None:
            raise TreadleError(Code.INVALID, "There is no session to fork.")
        carrier = await self._start_for(request, shelf, EventQueue("", self._queues))
        try:
            return await carrier.consult(lambda adapter: adapter.fork(session, request))
        finally:
            await carrier.close()

    def get(self, name: str) -> Carrier | None:
        """The carrier, from when its session is open until its last event."""
        return self._opened.get(name)

    async def close_one(self, name: str) -> None:
        if carrier := self._named.get(name):
            await carrier.close()

    async def close(self) -> None:
        self._closed = True
        await asyncio.gather(*(carrier.close() for carrier in self._living))
        self._queues.close()
        await self._tools.close()

    async def receive(self) -> list[EventBatch]:
        return await self._queues.receive()

    def _forget(self, name: str) -> None:
        self._named.pop(name, None)
        self._opened.pop(name, None)

    async def _consult(
        self, launch: AgentLaunch, call: Callable[[Adapter], Awaitable[ResultT]]
    ) -> ResultT:
        """Start the agent away from any project, for one call. Its events go nowhere."""
        self._scratch.mkdir(mode=0o700, parents=True, exist_ok=True)
        profile = catalogue.profile_of(launch)
        invocation = await self._invocation(launch, str(self._scratch), profile.probe_env)
        carrier = self._start(invocation, profile, EventQueue("", self._queues))
        try:
            return await carrier.consult(call)
        finally:
            await carrier.close()

    async def _start_for(self, request: OpenSession, shelf: Path, events: EventQueue) -> Carrier:
        profile = catalogue.profile_of(request.launch)
        if request.authority not in profile.authorities:
            message = f"{profile.title} cannot work under the authority {request.authority}."
            raise TreadleError(Code.AUTHORITY_UNSUPPORTED, message)
        env = profile.authorities[request.authority].env
        invocation = await self._invocation(request.launch, request.workspace, env)
        invocation = templates.for_session(invocation, profile, request, shelf)
        return self._start(invocation, profile, events)

    async def _invocation(
        self, launch: AgentLaunch, folder: str, env: Mapping[str, str]
    ) -> programs.Invocation:
        login = await self._environment.complete()
        return await asyncio.to_thread(programs.invocation, launch, login, folder, env)

    def _start(
        self, invocation: programs.Invocation, profile: AgentProfile, events: EventQueue
    ) -> Carrier:
        if self._closed:
            raise TreadleError(Code.AGENT_FAILED, "Treadle is closing, so no agent can start.")
        carrier = Carrier(self._registry, invocation, profile, events, on_made=self._own.add)
        self._living.add(carrier)
        carrier.life.add_done_callback(lambda _: self._living.discard(carrier))
        return carrier
