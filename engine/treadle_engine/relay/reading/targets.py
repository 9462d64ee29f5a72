"""Finds the thread that a locator names, for a reader who may reach it."""

from treadle_engine.contracts.access import THREAD_PREFIX, USER
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.relay_models import ThreadLocatorV1
from treadle_engine.contracts.threads import UNTITLED
from treadle_engine.relay.foreign.locators import is_foreign
from treadle_engine.relay.foreign.service import Foreign
from treadle_engine.relay.reading import capability, pairs
from treadle_engine.relay.reading.bounds import safe_title
from treadle_engine.relay.target import Target
from treadle_engine.store.tables import THREADS, ThreadRow
from treadle_engine.store.transaction import Reader, gone
from treadle_engine.work.carrying import standing
from treadle_engine.work.known_agent import KnownAgent
from treadle_engine.work.projects import workspace_of
from treadle_engine.work.thread_rows import IS_KEPT, find_thread, kept_thread
from treadle_engine.work.workshop import Workshop

# With a shorter prefix, an agent could count the threads of other projects by their refusals.
_TELLING_PREFIX = 8


class Targets:
    def __init__(self, work: Workshop, foreign: Foreign) -> None:
        self._work = work
        self._db = work.store.db
        self._foreign = foreign
        work.store.before_commit.append(pairs.follow_projects)

    async def find(self, locator: str, source: ThreadRow | None, *, to_send: bool) -> Target:
        """With no source it is the user who asks, from no project.

        Refuses with `other_project`, `capability_changed`, and for a send `agent_disabled`.
        """
        scope = f"{THREAD_PREFIX}{source.id}" if source else USER.id
        if is_foreign(locator):
            pairs.require_project(self._db, source, self._foreign.project_of(locator))
            return await self._foreign.find(locator, scope)
        thread = self.own_thread(locator, source)
        if thread.stands_for:
            return await self._foreign.find(thread.stands_for, scope)
        agent = await self._agent_now(thread)
        if to_send:
            capability.require_enabled(agent)
        revision = capability.CARRIED if thread.carried_by else capability.accepted_revision(agent)
        # Probing a changed agent takes seconds.
        thread = self.own_thread(thread.id, source)
        found = ThreadLocatorV1(
            source_kind="treadle",
            adapter=agent.name,
            project=thread.project,
            thread=thread.id,
            actor_scope=scope,
            capability_revision=revision,
            host=self._work.hosts.name_of(thread),
            workspace=workspace_of(self._db, thread),
        )
        title = self.title_of(thread)
        return Target(found, thread.id, title, agent, thread.authority, agent.intents())

    def own_thread(self, reference: str, source: ThreadRow | None) -> ThreadRow:
        """A thread of Treadle's, a stand-in included, whatever has become of its agent."""
        if source is None:
            return find_thread(self._db, reference)
        projects = pairs.within_reach(self._db, source.project)
        named = kept_thread(self._db, reference)
        if named and named.project in projects:
            return named
        reached = THREADS.c.project.in_(projects)
        try:
            return self._db.resolve(THREADS, reference, "thread", IS_KEPT, reached)
        except TreadleError as error:
            if error.code != Code.NOT_FOUND or len(reference) < _TELLING_PREFIX:
                raise
        self._db.resolve(THREADS, reference, "thread", IS_KEPT)
        raise pairs.other_project()

    def require_reach(self, db: Reader, source: ThreadRow | None, target: Target) -> None:
        """For the commit of a send: the pair is still allowed, and the agent still as it was."""
        pairs.require_project(db, source, target.locator.project)
        if target.thread:
            thread = db.get(THREADS, target.thread)
            if thread.deleted_at:
                raise gone()
            if thread.agent != target.agent.name:
                message = "That thread has another agent now. Read it again."
                raise TreadleError(Code.STALE_REVISION, message)
        capability.require_as_it_was(db, target.agent, target.locator.capability_revision)

    def title_of(self, thread: ThreadRow) -> str:
        return safe_title(thread.title or UNTITLED, self.known_keys())

    def known_keys(self) -> set[str]:
        return self._work.routes.known_keys()

    async def _agent_now(self, thread: ThreadRow) -> KnownAgent:
        if thread.carried_by:
            return standing.stand_in(thread)
        agents = self._work.agents.beside(thread)
        known = await agents.recall(thread.agent)
        if known and known.is_shell:
            return known
        return await agents.of_thread(thread.agent, recheck=False)
