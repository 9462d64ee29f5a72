"""Which of an agent's sessions are foreign threads of a project."""

from dataclasses import dataclass
from pathlib import PurePath

from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host_foreign import ForeignSession, ForeignSource, HostForeign
from treadle_engine.relay.foreign.locators import LOCATOR_CHARS, Address, not_found, parse
from treadle_engine.relay.reading import capability
from treadle_engine.store.tables import ENVIRONMENTS, PROJECTS, SESSIONS, THREADS, EnvironmentRow
from treadle_engine.store.transaction import Reader
from treadle_engine.work.known_agent import KnownAgent
from treadle_engine.work.reach import reached
from treadle_engine.work.thread_rows import ids_of
from treadle_engine.work.workshop import Workshop


@dataclass(frozen=True)
class Source:
    """An agent that relay may use, with the folders of one project."""

    agent: KnownAgent
    revision: str
    project: str
    on_host: ForeignSource


@dataclass(frozen=True)
class Found:
    source: Source
    address: Address
    session: ForeignSession

    @property
    def locator(self) -> str:
        return str(self.address)


class Sources:
    def __init__(self, work: Workshop) -> None:
        self._work = work
        self._db = work.store.db

    async def of(self, name: str, project: str, host: str) -> Source:
        """Refuses an agent that is disabled or changed, or that shows no sessions."""
        await reached(self._work.hosts, host)
        agents = self._work.agents.on(host)
        await agents.get(name)
        agent = await agents.of_thread(name, recheck=False)
        capability.require_enabled(agent)
        revision = capability.accepted_revision(agent)
        if not agent.can("list"):
            message = f"{agent.title} offers no way to list the threads that it began elsewhere."
            raise TreadleError(Code.UNSUPPORTED, message)
        places = self._db.all(
            ENVIRONMENTS,
            ENVIRONMENTS.c.project == project,
            ENVIRONMENTS.c.host == host,
            ENVIRONMENTS.c.state == "ready",
            order=ENVIRONMENTS.c.ordinal,
        )
        folders = [place.path for place in places]
        return Source(agent, revision, project, ForeignSource(launch=agent.launch, folders=folders))

    def reader(self, source: Source) -> HostForeign:
        return self._work.hosts.of(source.agent.host).foreign

    async def all_in(self, source: Source) -> list[Found]:
        return self._foreign_among(source, await self.reader(source).sessions(source.on_host))

    async def find(self, locator: str) -> Found:
        """The agent is asked where the session was begun: a locator's word counts for nothing."""
        address = parse(locator)
        place = environment_of(self._db, address)
        source = await self.of(address.agent, place.project, place.host)
        session = await self.reader(source).find(source.on_host, address.session)
        for found in self._foreign_among(source, [session] if session else []):
            if found.address == address:
                return found
        raise not_found()

    def _foreign_among(self, source: Source, sessions: list[ForeignSession]) -> list[Found]:
        # An outside carrier's session is in the store, though the host never saw it made.
        own_threads = SESSIONS.c.id.in_(ids_of(THREADS.c.stands_for.is_(None)))
        own = {row.session for row in self._db.all(SESSIONS, own_threads)}
        # A folder within two projects belongs to the inner one.
        on_host = ENVIRONMENTS.c.host == source.agent.host
        places = {PurePath(place.path): place for place in self._db.all(ENVIRONMENTS, on_host)}
        agent, found = source.agent, []
        for session in sessions:
            folder = PurePath(session.folder)
            place = next(filter(None, map(places.get, (folder, *folder.parents))), None)
            if place and place.path in source.on_host.folders and session.id not in own:
                address = Address(agent.launch.protocol, agent.name, place.id, session.id)
                if session.id and len(str(address)) <= LOCATOR_CHARS:
                    found.append(Found(source, address, session))
        return found


def environment_of(db: Reader, address: Address) -> EnvironmentRow:
    environment = db.find(ENVIRONMENTS, address.environment)
    if environment is None or db.get(PROJECTS, environment.project).deleted_at:
        raise not_found()
    return environment
