"""Foreign threads, read and addressed live."""

import asyncio

from treadle_engine.contracts import limits
from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.errors import OUT_OF_REACH, Code, TreadleError
from treadle_engine.contracts.host import OpenSession
from treadle_engine.contracts.preflight import Finding
from treadle_engine.contracts.relay import RelayThread, SourceProblem
from treadle_engine.contracts.relay_models import ThreadLocatorV1, ThreadReadProjectionV1
from treadle_engine.contracts.threads import UNTITLED
from treadle_engine.relay.foreign import locators, stand_ins
from treadle_engine.relay.foreign.projection import project_page, status_of
from treadle_engine.relay.foreign.sources import Found, Sources, environment_of
from treadle_engine.relay.target import Target
from treadle_engine.store.tables import ThreadRow
from treadle_engine.store.transaction import Transaction, new_id
from treadle_engine.threads import runs
from treadle_engine.work import findings
from treadle_engine.work.projects import sources_of
from treadle_engine.work.reach import if_in_reach
from treadle_engine.work.workshop import Workshop


class Foreign:
    def __init__(self, work: Workshop) -> None:
        self._work = work
        self._db = work.store.db
        self._sources = Sources(work)
        self.stand_ins = stand_ins.StandIns(work, self._sources)

    async def of_project(
        self, project: str, agent: str | None
    ) -> tuple[list[RelayThread], list[SourceProblem]]:
        """Newest first, with titles that are not redacted yet."""
        hosts = [source.host for source in sources_of(self._db, project)]
        if agent and not any([await self._work.agents.on(host).recall(agent) for host in hosts]):
            await self._work.agents.on(hosts[0]).get(agent)
        problems: list[SourceProblem] = []
        answers = await asyncio.gather(
            *(self._on(host, project, agent, problems) for host in hosts)
        )
        found = sorted((each for answer in answers for each in answer), key=_recency, reverse=True)
        message = f"Only the newest {limits.FOREIGN_THREADS} threads started elsewhere are listed."
        cut = (each.source.agent for each in found[limits.FOREIGN_THREADS :])
        for host, name in {(each.host, each.name) for each in cut}:
            problems.append(SourceProblem(agent=name, host=host, code=Code.LIMIT, message=message))
        threads = [self._listed(each) for each in found[: limits.FOREIGN_THREADS]]
        return threads, sorted(problems, key=lambda problem: (problem.host, problem.agent))

    async def _on(
        self, host: str, project: str, only: str | None, problems: list[SourceProblem]
    ) -> list[Found]:
        """Adds to `problems`: one for each agent that fails, or one for the whole host."""
        failed: dict[str, TreadleError] = {}

        async def ask(name: str) -> list[Found]:
            try:
                return await self._sources.all_in(await self._sources.of(name, project, host))
            except TreadleError as error:
                failed[name] = error
                return []

        answers = []
        trouble: Finding | TreadleError | None = self._work.hosts.blocker(host)
        if trouble is None:
            agents = await self._work.agents.on(host).all()
            wanted = [each for each in agents if (each.name == only if only else each.enabled)]
            # Shell has no client of its own.
            answers = await asyncio.gather(
                *(ask(each.name) for each in wanted if not each.is_shell)
            )
            trouble = next((each for each in failed.values() if each.code in OUT_OF_REACH), None)
        for name, cause in {"": trouble}.items() if trouble else failed.items():
            problems.append(
                SourceProblem(agent=name, host=host, code=cause.code, message=cause.message)
            )
        return [each for answer in answers for each in answer]

    def project_of(self, locator: str) -> str:
        """It starts no agent."""
        return environment_of(self._db, locators.parse(locator)).project

    async def find(self, locator: str, actor_scope: str) -> Target:
        """Refuses a disabled or changed agent, and a thread outside the project's folders."""
        found = await self._sources.find(locator)
        agent, stand_in = found.source.agent, stand_ins.stand_in_of(self._db, locator)
        where = ThreadLocatorV1(
            source_kind=found.address.kind,
            adapter=agent.name,
            project=found.source.project,
            thread=locator,
            actor_scope=actor_scope,
            capability_revision=found.source.revision,
            host=agent.host,
            workspace=found.session.folder,
            provider_ref=found.session.id,
        )
        return Target(
            where,
            _id_unless_archived(stand_in),
            (stand_in and stand_in.title) or stand_ins.neutral_title(agent.title, locator),
            agent,
            stand_in.authority if stand_in else stand_ins.AUTHORITY,
            agent.intents(foreign=True),
            confirm_closed=found.address.kind == "acp",
            changed_at=found.session.updated_at,
        )

    async def read(self, target: Target, cursor: str | None, limit: int) -> ThreadReadProjectionV1:
        """Bounded and redacted."""
        locator = target.locator.thread
        before = locators.place_of(locator, cursor) if cursor else None
        found = await self._sources.find(locator)
        page = await self._sources.reader(found.source).read(
            found.source.on_host, found.session, before, limit
        )
        return project_page(self._db, target, found, page, self._work.routes.known_keys())

    async def require_free(self, target: Target, *, closed_elsewhere: bool) -> None:
        """Before a send. Refuses as `blocked` by `open_elsewhere`, or with `confirm_closed`."""
        locator = target.locator.thread
        if not target.confirm_closed:
            await self.stand_ins.require_unlocked(await self._sources.find(locator))
        elif closed_elsewhere:
            self.stand_ins.confirm_closed(locator)
        elif not self.stand_ins.is_known_closed(locator):
            reason = findings.confirm_closed(target.agent.title, locator).message
            raise TreadleError(Code.CONFIRM_CLOSED, f"Nothing was sent. {reason}")

    def stand_in(self, tx: Transaction, target: Target, actor: Actor) -> str:
        """The thread that holds Treadle's runs in a foreign one. It is made on first use."""
        return stand_ins.require_stand_in(tx, target.locator.thread, target.title, actor)

    async def copy(self, target: Target) -> str:
        """Have the agent fork the thread, and return the id of its copy."""
        agent, host = target.agent, self._work.hosts.of(target.agent.host)
        if not agent.can("fork"):
            raise TreadleError(Code.UNSUPPORTED, f"{agent.title} cannot fork a thread.")
        workspace = environment_of(self._db, locators.parse(target.locator.thread)).path
        if target.locator.source_kind == "acp" and target.locator.workspace != workspace:
            message = (
                f"This thread was begun in a subfolder, and {agent.title} cannot move a copy out "
                "of it. Send to the thread itself instead."
            )
            raise TreadleError(Code.UNSUPPORTED, message)
        terms = OpenSession(
            carrier=new_id(),
            shelf=new_id(),
            launch=agent.launch,
            workspace=workspace,
            authority=stand_ins.AUTHORITY,
            resume=target.locator.provider_ref,
        )
        try:
            return await host.fork_session(terms)
        finally:
            with if_in_reach():
                await host.clear_shelf(terms.shelf)

    def _listed(self, found: Found) -> RelayThread:
        stand_in = _id_unless_archived(stand_ins.stand_in_of(self._db, found.locator))
        at_work = stand_in and runs.started_run(self._db, stand_in)
        return RelayThread(
            locator=found.locator,
            source_kind=found.address.kind,
            agent=found.address.agent,
            project=found.source.project,
            thread=stand_in,
            title=found.session.title.strip() or UNTITLED,
            status=status_of(self._db, stand_in),
            host=found.source.agent.host,
            workspace=found.session.folder,
            updated_at=found.session.updated_at,
            intents=found.source.agent.intents(foreign=True, steerable=bool(at_work)),
            confirm_closed=found.address.kind == "acp",
        )


def _id_unless_archived(stand_in: ThreadRow | None) -> str | None:
    """An archived one blocks no send: the next one brings it back."""
    return stand_in.id if stand_in and stand_in.archived_at is None else None


def _recency(found: Found) -> float:
    return found.session.updated_at.timestamp() if found.session.updated_at else 0
