"""The agents that the user has on each host: found, enabled and probed."""

import asyncio
from contextvars import Context
from dataclasses import replace
from functools import lru_cache

import sqlalchemy as sql

from treadle_engine.contracts.agents import (
    SHELL_AGENT,
    AgentLaunch,
    AgentProbe,
    AgentProfile,
    AgentProgram,
)
from treadle_engine.contracts.errors import OUT_OF_REACH, Code, TreadleError
from treadle_engine.contracts.host import Host
from treadle_engine.contracts.host_links import waiting_for_host
from treadle_engine.contracts.preflight import Finding
from treadle_engine.store.store import Store
from treadle_engine.store.tables import AGENTS, ENVIRONMENTS, THREADS, AgentRow, ThreadRow
from treadle_engine.store.transaction import Reader, Transaction
from treadle_engine.work.hosts.service import Hosts
from treadle_engine.work.known_agent import KnownAgent, Origin
from treadle_engine.work.reach import ANY_HOST, host_option, if_in_reach, on_host
from treadle_engine.work.tasks import Tasks, cancel


class Agents:
    def __init__(self, store: Store, hosts: Hosts, tasks: Tasks) -> None:
        self._store = store
        self._hosts = hosts
        self._tasks = tasks
        self._by_host: dict[str, HostAgents] = {}
        hosts.on_online.append(lambda host: store.announce("agents"))
        hosts.on_forgotten.append(self._forget)

    def on(self, host: str) -> "HostAgents":
        if host not in self._by_host:
            self._hosts.of(host)  # Refuses a name that was never enrolled.
            self._by_host[host] = HostAgents(self._store, self._hosts, host, self._tasks)
        return self._by_host[host]

    def beside(self, thread: ThreadRow) -> "HostAgents":
        """Those of the thread's host."""
        return self.on(self._hosts.name_of(thread))

    def _forget(self, host: str) -> None:
        self._by_host.pop(host, None)


class HostAgents:
    """One host's agents. While it is out of reach, reads give what the store remembers."""

    def __init__(self, store: Store, hosts: Hosts, name: str, tasks: Tasks) -> None:
        self._store = store
        self._hosts = hosts
        self._name = name
        self._tasks = tasks
        self._reprobes: dict[str, asyncio.Task[None]] = {}
        self._installs: dict[str, asyncio.Task[None]] = {}
        # By name and stamp, so that a broken program is not started at every glance.
        self._failures: dict[tuple[str, str], str] = {}

    @property
    def _host(self) -> Host:
        return self._hosts.of(self._name)

    async def all(self) -> list[KnownAgent]:
        """In order of preference. Starts nothing."""
        rows = self._store.db.all(AGENTS, AGENTS.c.host == self._name, order=AGENTS.c.name)
        stored = [row.name for row in rows]
        names = sorted(dict.fromkeys([*await self._catalogue(), *stored]), key=SHELL_AGENT.__eq__)
        agents = await asyncio.gather(*map(self.find, names))
        # Nobody knows whether a host that is out of reach has the others.
        return [
            agent
            for agent in agents
            if agent and (not agent.remembered or agent.is_shell or agent.name in stored)
        ]

    async def get(self, name: str) -> KnownAgent:
        agent = await self.find(name)
        if agent is None:
            command = f"treadle agent list{host_option(self._name)}"
            message = f"There is no agent “{name}”{on_host(self._name)}. `{command}` shows them."
            raise TreadleError(Code.NOT_FOUND, message)
        return agent

    async def find(self, name: str) -> KnownAgent | None:
        if agent := await self.recall(name):
            with if_in_reach():
                program = await self._host.find_program(agent.launch)
                failure = self._failures.get((name, program.stamp)) if program else None
                return replace(agent, program=program, failure=failure, remembered=False)
        return agent

    async def recall(self, name: str) -> KnownAgent | None:
        """What the store knows of it. This never waits for a link."""
        catalogue, row = await self._catalogue(), self._store.db.find(AGENTS, self._name, name)
        if row and (row.added or name not in catalogue):
            launch = AgentLaunch.model_validate_json(row.launch)
            profile = catalogue.get(launch.profile or "") or _probe(row.probe).profile
            agent = KnownAgent(name, "added", row.enabled, profile, launch, program=None)
        elif name in catalogue:
            profile, built_in = catalogue[name], name == SHELL_AGENT
            launch = AgentLaunch(protocol=profile.protocol, command=profile.command, profile=name)
            origin: Origin = "built_in" if built_in else "catalogue"
            agent = KnownAgent(name, origin, built_in, profile, launch, program=None)
        else:
            return None
        return _with_row(replace(agent, host=self._name, remembered=True), row)

    async def recall_of_thread(self, name: str) -> KnownAgent:
        return await self.recall(name) or replace(_removed(self._name, name), remembered=True)

    async def of_thread(self, name: str, *, recheck: bool, on_route: bool = False) -> KnownAgent:
        """The agent as a send would meet it: probed again if its program was replaced.

        With `recheck`, what only the user can have put right (an install, a sign-in) is looked at
        again.
        """
        agent = await self.find(name)
        if agent is None:
            return _removed(self._name, name)
        if agent.remembered:
            return agent
        needs_sign_in = agent.signed_out and not on_route
        troubled = agent.program is None or needs_sign_in or agent.failure is not None
        if recheck and troubled:
            await self._host.reload_environment()
            agent = await self.get(name)
        if agent.program is None or not agent.enabled:
            return agent
        replaced = agent.program.stamp != agent.probed_stamp and agent.failure is None
        if not (replaced or (recheck and troubled)):
            return agent
        if name not in self._reprobes or self._reprobes[name].done():
            # Others join it, so it must not wait out an outage as its first caller may.
            reprobe = self._reprobe(agent, agent.program)
            self._reprobes[name] = Context().run(self._tasks.spawn, reprobe)
        await asyncio.shield(self._reprobes[name])
        return await self.find(name) or _removed(self._name, name)

    async def default(self) -> str:
        """Shell is chosen only when no other agent is found."""
        found = {
            agent.name: agent for agent in await self.all() if agent.program and not agent.is_shell
        }
        enabled = [name for name, agent in found.items() if agent.enabled]
        here = sql.select(ENVIRONMENTS.c.id).where(ENVIRONMENTS.c.host == self._name)
        last = self._store.db.first(
            THREADS,
            THREADS.c.agent.in_(enabled),
            THREADS.c.environment.in_(here),
            order=THREADS.c.updated_at.desc(),
        )
        return last.agent if last else next(iter([*enabled, *found]), SHELL_AGENT)

    async def probed(self, name: str, launch: AgentLaunch, *, added: bool) -> KnownAgent:
        """Start the agent to see what it can do, and accept that. `save` then stores it."""
        program = await self._host.find_program(launch)
        if program is None:
            await self._host.reload_environment()
            program = await self._host.find_program(launch)
        if program is None:
            message = (
                f"“{launch.command[0]}” was not found{on_host(self._name)}. "
                "Install it, or give its full path."
            )
            raise TreadleError(Code.AGENT_MISSING, message)
        probe = await self._host.probe(launch)
        self._failures.pop((name, program.stamp), None)
        if probe.profile.name in await self._catalogue():
            launch = launch.model_copy(update={"profile": probe.profile.name})
        origin: Origin = "added" if added else "built_in" if name == SHELL_AGENT else "catalogue"
        agent = KnownAgent(name, origin, True, probe.profile, launch, program, host=self._name)
        return replace(agent, probed_stamp=program.stamp, probe=probe, accepted=probe)

    async def install(self, agent: KnownAgent) -> None:
        """A second call joins the install under way, which a lost link does not end."""
        if agent.origin != "catalogue" or agent.profile.package is None:
            message = f"{agent.title} has no package that Treadle could install."
            raise TreadleError(Code.UNSUPPORTED, message)
        host = self._hosts.require(self._name)
        if agent.name not in self._installs or self._installs[agent.name].done():
            with waiting_for_host():
                self._installs[agent.name] = self._tasks.spawn(host.install(agent.name))
        install, outage = self._installs[agent.name], self._tasks.spawn(self._outage())
        try:
            await asyncio.wait([install, outage], return_when=asyncio.FIRST_COMPLETED)
        finally:
            outage.cancel()
        if not install.done():
            blocker = outage.result()
            message = f"{blocker.message} The install of {agent.title} goes on there."
            raise TreadleError(blocker.code, message)
        if install.cancelled():
            raise TreadleError(Code.CANCELLED, f"The install of {agent.title} was cancelled.")
        install.result()

    async def cancel_install(self, name: str) -> None:
        if name in self._installs:
            await cancel(self._installs[name])

    async def _outage(self) -> Finding:
        while (blocker := self._hosts.blocker(self._name)) is None:
            await self._store.waiters.wait(ANY_HOST)
        return blocker

    async def _reprobe(self, agent: KnownAgent, program: AgentProgram) -> None:
        stamp = program.stamp
        try:
            probe = await self._host.probe(agent.launch)
        except TreadleError as error:
            if error.code not in OUT_OF_REACH:
                self._failures[agent.name, stamp] = error.message
            return
        recovered = self._failures.pop((agent.name, stamp), None) is not None
        if (probe, stamp) == (agent.probe, agent.probed_stamp) and not recovered:
            return
        with self._store.transaction() as tx:
            if tx.find(AGENTS, self._name, agent.name):
                found = {"path": program.path, "stamp": stamp, "probe": probe.model_dump_json()}
                tx.update(AGENTS, self._name, agent.name, **found)
                tx.publish("agents")
            elif agent.is_shell:
                save_agent(tx, replace(agent, probed_stamp=stamp, probe=probe, accepted=probe))

    async def _catalogue(self) -> dict[str, AgentProfile]:
        # Only a host of this same version is ever connected, so its catalogue is this one.
        return {profile.name: profile for profile in await self._hosts.local.catalogue()}


def save_agent(tx: Transaction, agent: KnownAgent) -> None:
    assert agent.probe and agent.accepted, "only a probed agent is stored"
    forget_agent(tx, agent)
    tx.insert(
        AGENTS,
        host=agent.host,
        name=agent.name,
        added=agent.origin == "added",
        enabled=agent.enabled,
        launch=agent.launch.model_dump_json(),
        path=agent.program.path if agent.program else "",
        stamp=agent.probed_stamp,
        probe=agent.probe.model_dump_json(),
        accepted=agent.accepted.model_dump_json(),
    )


def forget_agent(tx: Transaction, agent: KnownAgent) -> None:
    tx.delete(AGENTS, AGENTS.c.host == agent.host, AGENTS.c.name == agent.name)
    tx.publish("agents")


def mark_signed_out(tx: Transaction, thread: ThreadRow) -> None:
    if row := _row_of(tx, thread):
        probe = _probe(row.probe).model_copy(update={"signed_in": False})
        tx.update(AGENTS, row.host, row.name, probe=probe.model_dump_json())
        tx.publish("agents")


def title_of(db: Reader, thread: ThreadRow) -> str:
    """Of the thread's agent."""
    row = _row_of(db, thread)
    profile = _probe(row.probe).profile if row else None
    return profile.title if profile and profile.name == thread.agent else thread.agent


def _row_of(db: Reader, thread: ThreadRow) -> AgentRow | None:
    return db.find(AGENTS, db.get(ENVIRONMENTS, thread.environment).host, thread.agent)


@lru_cache(maxsize=32)
def _probe(stored: str) -> AgentProbe:
    return AgentProbe.model_validate_json(stored)


def _with_row(agent: KnownAgent, row: AgentRow | None) -> KnownAgent:
    if row is None:
        return agent
    probe = _probe(row.probe)
    return replace(
        agent,
        enabled=bool(row.enabled),
        program=AgentProgram(path=row.path, stamp=row.stamp) if row.path else None,
        probed_stamp=row.stamp,
        probe=probe,
        # Shell comes with Treadle, so a new version of it needs nobody's consent.
        accepted=probe if agent.is_shell else _probe(row.accepted),
    )


def _removed(host: str, name: str) -> KnownAgent:
    """Stands in for an agent that a thread still names."""
    profile = AgentProfile(name=name, title=name, protocol="acp", command=[], authorities={})
    launch = AgentLaunch(protocol="acp", command=[])
    return KnownAgent(name, "added", False, profile, launch, program=None, host=host)
