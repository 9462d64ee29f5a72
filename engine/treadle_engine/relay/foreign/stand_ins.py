"""The threads that hold Treadle's runs in foreign ones, and what keeps them to those sessions."""

import asyncio
from weakref import WeakValueDictionary

from treadle_engine.contracts import limits
from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.base import Authority
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host import OpenSession
from treadle_engine.contracts.threads import STARTED_ELSEWHERE, NewThread
from treadle_engine.delivery import queue
from treadle_engine.relay.foreign.locators import parse
from treadle_engine.relay.foreign.sources import Found, Sources, environment_of
from treadle_engine.relay.reading import capability
from treadle_engine.store.tables import RUNS, SESSIONS, THREADS, ThreadRow
from treadle_engine.store.transaction import Reader, Transaction
from treadle_engine.threads import journal, runs
from treadle_engine.threads.records import Branched
from treadle_engine.work import findings
from treadle_engine.work.agents import title_of
from treadle_engine.work.hooks import Advice
from treadle_engine.work.lifecycle import marks
from treadle_engine.work.thread_rows import IS_KEPT
from treadle_engine.work.thread_settings import create_thread, try_again
from treadle_engine.work.workshop import Workshop

AUTHORITY: Authority = "ask"

_TAG_CHARS = 6
_EXPLANATION = (
    "This thread was started elsewhere, and its agent remembers all of it. "
    "Only what was sent from Treadle is kept here."
)


def neutral_title(agent_title: str, locator: str) -> str:
    """The end of the locator tells two apart, and says nothing of their history."""
    return f"{agent_title} thread …{locator[-_TAG_CHARS:]} {STARTED_ELSEWHERE}"


def stand_in_of(db: Reader, locator: str) -> ThreadRow | None:
    return db.first(THREADS, THREADS.c.stands_for == locator, IS_KEPT)


def require_stand_in(tx: Transaction, locator: str, title: str, actor: Actor) -> str:
    if thread := stand_in_of(tx, locator):
        if thread.archived_at is not None:
            marks.unarchive(tx, THREADS.c.id == thread.id, actor)
        return thread.id
    made = thread_on_session(tx, locator, parse(locator).session, title, _EXPLANATION, actor)
    tx.update(THREADS, made, stands_for=locator)
    return made


def thread_on_session(
    tx: Transaction, locator: str, session: str, title: str, explanation: str, actor: Actor
) -> str:
    """Having had a turn, the session is never replaced by a fresh one unasked."""
    address = parse(locator)
    environment = environment_of(tx, address)
    settings = NewThread(project=environment.project, title=title, authority=AUTHORITY)
    thread = create_thread(tx, settings, address.agent, environment.id, actor)
    tx.update(SESSIONS, thread, session=session, had_turn=True)
    journal.append(tx, thread, Branched(source=locator, text=explanation), actor=actor.id)
    return thread


class StandIns:
    def __init__(self, work: Workshop, sources: Sources) -> None:
        self._work = work
        self._db = work.store.db
        self._sources = sources
        # Looking at Codex's lock takes it for a moment, which Treadle must not meet itself.
        self._looking: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._confirmed_at: dict[str, float] = {}
        work.hooks.advisers.append(self._advise)
        work.hooks.on_prompted.append(self._use_confirmation)
        work.carriers.before_opening.append(self._keep_to_session)

    def confirm_closed(self, locator: str) -> None:
        self._confirmed_at[locator] = self._work.store.clock.now()

    def is_known_closed(self, locator: str) -> bool:
        """The user's word holds until Treadle has let go of the session again."""
        db, thread = self._db, stand_in_of(self._db, locator)
        if thread and (runs.started_run(db, thread.id) or queue.head_of(db, thread.id)):
            return True
        since = self._work.store.clock.now() - limits.FOREIGN_CONFIRM_SECONDS
        self._confirmed_at = {each: at for each, at in self._confirmed_at.items() if at > since}
        return locator in self._confirmed_at

    async def require_unlocked(self, found: Found) -> None:
        work = self._work
        async with self._looking.setdefault(found.locator, asyncio.Lock()):
            for thread in self._db.all(THREADS, THREADS.c.stands_for == found.locator):
                if work.carriers.of_thread(thread.id) or runs.started_run(self._db, thread.id):
                    return
                await work.carriers.close_thread(thread.id)
            reader = self._sources.reader(found.source)
            if await reader.is_open_elsewhere(found.source.on_host, found.session):
                raise findings.blocked([findings.open_elsewhere(found.source.agent, found.locator)])
        stand_in = stand_in_of(self._db, found.locator)
        if stand_in and self._db.get(SESSIONS, stand_in.id).obstacle:
            with work.store.transaction() as tx:
                try_again(tx, stand_in.id)

    async def _advise(self, thread: ThreadRow) -> Advice:
        """Whichever operation sends to a stand-in meets relay's checks."""
        if thread.stands_for is None:
            return Advice()
        agent = await self._work.agents.beside(thread).of_thread(thread.agent, recheck=False)
        blockers = []
        # Preflight has its own words for the rest.
        if agent.enabled and agent.program and not agent.failure and not agent.lost_methods():
            try:
                capability.accepted_revision(agent)
            except TreadleError as error:
                blockers.append(findings.relay_refused(agent, error.message))
        if parse(thread.stands_for).kind == "acp" and not self.is_known_closed(thread.stands_for):
            title = title_of(self._db, thread)
            blockers.append(findings.confirm_closed(title, thread.stands_for))
        return Advice(blockers)

    def _use_confirmation(self, run: str) -> None:
        row = self._db.find(RUNS, run)
        if row and (locator := self._db.get(THREADS, row.thread).stands_for):
            self._confirmed_at.pop(locator, None)

    async def _keep_to_session(self, thread: str, terms: OpenSession) -> OpenSession:
        if (locator := self._db.get(THREADS, thread).stands_for) is None:
            return terms
        async with self._looking.setdefault(locator, asyncio.Lock()):
            try:
                session = (await self._sources.find(locator)).session
            except TreadleError as error:
                if error.code != Code.NOT_FOUND:
                    raise
                message = "The agent no longer has this thread in the project's folders."
                raise TreadleError(Code.CONTEXT_LOST, message) from error
        return terms.model_copy(update={"resume": session.id, "folder": session.folder})
