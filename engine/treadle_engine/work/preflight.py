"""Preflight: the screen shows it, and admission and dispatch both enforce its blockers."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Literal, NamedTuple
from weakref import WeakValueDictionary

from treadle_engine.contracts.agents import Enforcement
from treadle_engine.contracts.base import LOCAL_HOST, Problem
from treadle_engine.contracts.evidence import Usage
from treadle_engine.contracts.host import RouteAccess, WorkspaceFacts
from treadle_engine.contracts.preflight import Finding, Preflight, Workspace
from treadle_engine.contracts.threads import UNTITLED
from treadle_engine.store.store import Store
from treadle_engine.store.tables import (
    ENVIRONMENTS,
    PROJECTS,
    RUNS,
    SESSIONS,
    THREADS,
    EnvironmentRow,
    ThreadRow,
)
from treadle_engine.threads import runs
from treadle_engine.work import findings
from treadle_engine.work.agents import Agents
from treadle_engine.work.attachments import rows
from treadle_engine.work.attachments.copies import Copies
from treadle_engine.work.carrying import standing
from treadle_engine.work.hooks import Advice, Hooks
from treadle_engine.work.hosts.service import Hosts
from treadle_engine.work.instructions import effective_instructions
from treadle_engine.work.known_agent import KnownAgent
from treadle_engine.work.message_findings import Outgoing, message_blockers, message_warnings
from treadle_engine.work.presence import Presence
from treadle_engine.work.projects import state_of
from treadle_engine.work.reach import if_in_reach
from treadle_engine.work.routes.access import Routes, Way
from treadle_engine.work.routes.rows import is_loopback
from treadle_engine.work.thread_settings import can_change_agent

Purpose = Literal["run", "steer", "edit"]
"""A steer needs only a sound message and the host. An edit in the queue needs no host."""

_Depth = Literal["blockers", "instructions", "all"]
"""How much is found out. Each takes longer than the one before, and holds it."""

_NEARLY_SPENT_PERCENT = 90

_CARRIED = "relies on its carrier asking"
_ENFORCEMENT_NOTES: dict[Enforcement | None, str] = {
    "sandbox": "enforced by sandbox",
    "asking": "relies on the agent asking",
    "none": "nothing is asked or restricted",
    None: "not supported by this agent",
}


class Checked(NamedTuple):
    preflight: Preflight
    agent: KnownAgent
    access: RouteAccess | None


class _Asked(NamedTuple):
    """What needs the thread's host."""

    agent: KnownAgent
    way: Way
    facts: WorkspaceFacts | None
    """None for a host that is out of reach."""
    advice: Advice


class Preflights:
    def __init__(
        self,
        store: Store,
        hosts: Hosts,
        presence: Presence,
        agents: Agents,
        routes: Routes,
        copies: Copies,
        hooks: Hooks,
    ) -> None:
        self._store = store
        self._db = store.db
        self._hosts = hosts
        self._presence = presence
        self._agents = agents
        self._routes = routes
        self._copies = copies
        self._hooks = hooks
        self._admissions: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def check(self, thread: ThreadRow, message: Outgoing, *, recheck: bool) -> Checked:
        await self._hosts.first_try(self._hosts.name_of(thread))
        return await self.check_now(thread, message, recheck=recheck)

    async def check_now(self, thread: ThreadRow, message: Outgoing, *, recheck: bool) -> Checked:
        """A host that is still connecting is a blocker."""
        return await self._check(thread, message, recheck, "all")

    async def check_to_start(
        self, thread: ThreadRow, message: Outgoing, *, recheck: bool
    ) -> Checked:
        """Without the warnings and the branch, which nobody is there to read."""
        await self._hosts.first_try(self._hosts.name_of(thread))
        return await self._check(thread, message, recheck, "instructions")

    async def _check(
        self, thread: ThreadRow, message: Outgoing, recheck: bool, depth: _Depth
    ) -> Checked:
        place = self._db.get(ENVIRONMENTS, thread.environment)
        agent, way, facts, advice = await self._ask(thread, place, recheck=recheck, depth=depth)
        blockers, instructions = advice.blockers, []
        if facts:
            blockers = blockers + self._message_blockers(thread, message, agent)
            project_text = self._db.get(PROJECTS, thread.project).instructions
            instructions = effective_instructions(
                facts.instructions, project_text, self._last_digests(thread)
            )
        warnings = []
        if depth == "all":
            warners = self._hooks.warners if facts else []
            warnings = [
                *[found for warn in warners for found in await warn(thread)],
                *advice.warnings,
                *self._warnings(thread, agent, way, bool(facts and facts.dirty)),
                *message_warnings(self._db, thread.id, message, agent),
            ]
        support = agent.profile.authorities.get(thread.authority)
        enforcement = support.enforcement if support else None
        preflight = Preflight(
            ready=not blockers,
            blockers=blockers,
            warnings=warnings,
            project=thread.project,
            thread=thread.id,
            agent=agent.describe(),
            model=way.model,
            models=way.models,
            takes_any_model=way.takes_any_model,
            route=way.route,
            routes=[] if thread.carried_by else self._routes.choices(agent),
            workspace=Workspace(
                host=place.host,
                host_state=self._hosts.state(place.host),
                path=place.path,
                state=state_of(place, exists=facts is None or facts.exists),
                managed=place.managed,
                branch=(facts.branch if facts else None) or place.branch,
                base=place.base,
            ),
            instructions=[] if agent.profile.runs_commands else instructions,
            instructions_assumed=not agent.profile.is_known,
            authority=thread.authority,
            enforcement=enforcement,
            enforcement_note=_CARRIED if thread.carried_by else _ENFORCEMENT_NOTES[enforcement],
        )
        return Checked(preflight, agent, way.access)

    @asynccontextmanager
    async def admitting(
        self, thread: str, message: Outgoing, purpose: Purpose = "run"
    ) -> AsyncIterator[None]:
        """Refuse if a send is blocked. Sends take turns, so none overtakes an earlier one."""
        async with self._admissions.setdefault(thread, asyncio.Lock()):
            attachments = rows.of_message(self._db, thread, message.attachments)
            await self._copies.wait(row.id for row in attachments)
            if purpose != "edit":
                await self._hosts.first_try(self._hosts.name_of(self._db.get(THREADS, thread)))
            blockers = await self._blockers_of_send(self._db.get(THREADS, thread), message, purpose)
            if blockers:
                raise findings.blocked(blockers)
            yield

    async def _blockers_of_send(
        self, thread: ThreadRow, message: Outgoing, purpose: Purpose
    ) -> list[Finding]:
        """The same blockers, without the time that the rest of the facts would cost."""
        place = self._db.get(ENVIRONMENTS, thread.environment)
        if purpose == "run":
            agent, _, facts, advice = await self._ask(thread, place, recheck=True, depth="blockers")
            own = self._message_blockers(thread, message, agent) if facts else []
            return advice.blockers + own
        agent, _ = await self._agent_and_way(thread, recheck=False)
        if purpose == "steer" and (blocker := self._hosts.blocker(place.host)):
            return [blocker]
        return self._message_blockers(thread, message, agent)

    async def _ask(
        self, thread: ThreadRow, place: EnvironmentRow, *, recheck: bool, depth: _Depth
    ) -> _Asked:
        """A host that is out of reach at any point gives its own blocker, and no other."""
        if self._hosts.is_online(place.host):
            with if_in_reach():
                agent, way = await self._agent_and_way(thread, recheck)
                facts = await self._facts(place, agent, depth)
                advice = await self._advice(thread)
                blockers = advice.blockers + await self._blockers(thread, agent, way, facts.exists)
                if not agent.remembered and self._hosts.is_online(place.host):
                    return _Asked(agent, way, facts, Advice(blockers, advice.warnings))
        blocker = self._hosts.blocker(place.host) or findings.link_lost(place.host)
        if thread.carried_by:
            agent, way = await self._agent_and_way(thread, recheck=False)
        else:
            agent = await self._agents.on(place.host).recall_of_thread(thread.agent)
            way = await self._routes.way_of(thread, agent, recheck=False)
        return _Asked(agent, way, None, Advice([blocker]))

    async def _facts(
        self, place: EnvironmentRow, agent: KnownAgent, depth: _Depth
    ) -> WorkspaceFacts:
        host = self._hosts.of(place.host)
        if depth == "blockers":
            [exists] = await host.folders_exist([place.path])
            facts = WorkspaceFacts(exists=exists)
        else:
            facts = await host.inspect_workspace(place.path, agent.profile, ask_git=depth == "all")
        self._presence.note(place, exists=facts.exists)
        return facts

    async def _advice(self, thread: ThreadRow) -> Advice:
        given = [await advise(thread) for advise in self._hooks.advisers]
        return Advice(
            [blocker for advice in given for blocker in advice.blockers],
            [warning for advice in given for warning in advice.warnings],
        )

    async def _agent_and_way(self, thread: ThreadRow, recheck: bool) -> tuple[KnownAgent, Way]:
        if thread.carried_by:
            stand_in = replace(standing.stand_in(thread), host=self._hosts.name_of(thread))
            return stand_in, Way(model=thread.model)
        on_route = thread.route is not None
        agent = await self._agents.beside(thread).of_thread(
            thread.agent, recheck=recheck, on_route=on_route
        )
        return agent, await self._routes.way_of(thread, agent, recheck=recheck)

    def _message_blockers(
        self, thread: ThreadRow, message: Outgoing, agent: KnownAgent
    ) -> list[Finding]:
        keys = self._routes.known_keys()
        return list(message_blockers(self._db, thread.id, message, agent, keys))

    async def _blockers(
        self, thread: ThreadRow, agent: KnownAgent, way: Way, exists: bool
    ) -> list[Finding]:
        blockers = []
        if unusable := _unusable(agent, on_route=way.route is not None):
            blockers.append(await self._with_alternative(unusable, thread))
        blockers += way.blockers
        if agent.launch.command and thread.authority not in agent.profile.authorities:
            blockers.append(findings.authority_unsupported(agent, thread, thread.authority))
        environment = self._db.get(ENVIRONMENTS, thread.environment)
        # A worktree's own adviser knows why its folder may be absent.
        if not exists and not environment.managed:
            blockers.append(
                findings.workspace_missing(environment.path, thread.project, environment.host)
            )
        if obstacle := self._db.get(SESSIONS, thread.id).obstacle:
            blockers.append(findings.from_obstacle(Problem.model_validate_json(obstacle), thread))
        if shortfall := self._store.disk.shortfall(runs.count_live(self._db)):
            blockers.append(findings.disk_low(str(self._store.home), shortfall))
        return blockers

    async def _with_alternative(self, blocker: Finding, thread: ThreadRow) -> Finding:
        if not can_change_agent(self._db, thread):
            return blocker
        for other in await self._agents.beside(thread).all():
            if other.name != thread.agent and other.state == "ready" and not other.is_shell:
                alternative = findings.use_instead(other, thread)
                return blocker.model_copy(update={"other_fixes": [alternative]})
        return blocker

    def _warnings(
        self, thread: ThreadRow, agent: KnownAgent, way: Way, dirty: bool
    ) -> Iterator[Finding]:
        if agent.host != LOCAL_HOST and way.route and way.access and is_loopback(way.access.url):
            yield findings.route_loopback(way.route, way.access.url, agent.host)
        if agent.probe and agent.accepted and agent.probe.version != agent.accepted.version:
            yield findings.version_changed(agent, agent.accepted.version, agent.probe.version)
        live = runs.started_run(self._db, thread.id)
        start = runs.start_of(self._db, live) if live else None
        if start and start.body.authority != thread.authority:
            yield findings.authority_pending(start.body.authority, thread)
        working = [run for run in runs.all_started(self._db) if run.thread != thread.id]
        others = [self._db.get(THREADS, run.thread) for run in working]
        writers = [other for other in others if other.authority != "read-only"]
        sharing = [other for other in writers if other.environment == thread.environment]
        if sharing and thread.authority != "read-only":
            yield findings.workspace_shared([other.title or UNTITLED for other in sharing], thread)
        # Once the thread has made changes of its own, uncommitted work is to be expected.
        if dirty and not (live or thread.added or thread.removed):
            yield findings.workspace_dirty()
        usage = Usage.model_validate_json(thread.usage or "{}")
        context = 100 * (usage.context_used or 0) / usage.context_size if usage.context_size else 0
        if context >= _NEARLY_SPENT_PERCENT:
            yield findings.context_low(context, thread)
        quota = usage.quota_used_percent or 0
        renewed = usage.quota_resets_at and (
            usage.quota_resets_at.timestamp() < self._store.clock.now()
        )
        if quota >= _NEARLY_SPENT_PERCENT and not renewed:
            yield findings.quota_low(quota)

    def _last_digests(self, thread: ThreadRow) -> dict[str, str] | None:
        numbered = "thread = ? AND number = ? ORDER BY ordinal DESC"
        last = self._db.plain_first(RUNS, numbered, thread.id, thread.runs) if thread.runs else None
        start = runs.start_of(self._db, last) if last else None
        return start.body.instruction_digests if start else None


def _unusable(agent: KnownAgent, *, on_route: bool) -> Finding | None:
    if agent.program is None or agent.failure:
        return findings.agent_missing(agent)
    if not agent.enabled:
        return findings.agent_disabled(agent)
    if agent.signed_out and not on_route:
        return findings.sign_in_required(agent)
    if agent.lost_methods():
        return findings.capability_changed(agent)
    return None
