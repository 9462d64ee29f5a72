"""The projects, their threads and what needs the user, kept current from the feed."""

from PySide6.QtCore import QObject, Signal

from treadle.ui.foreign.listings import Listings
from treadle.ui.hosts.enrolled import enrolled
from treadle.ui.link import EngineLink, Refresher
from treadle.ui.remote.absence import Absence, absence_of
from treadle.ui.thread_index import ThreadIndex
from treadle_engine.contracts import operations
from treadle_engine.contracts.attention import Need
from treadle_engine.contracts.base import PageRequest
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.projects import Project
from treadle_engine.contracts.threads import (
    STARTED_ELSEWHERE,
    ListThreads,
    ShowThread,
    Thread,
    ThreadStatus,
)

# Past this many changed threads, and this share of all, one list is cheaper than a read for each.
_SINGLE_READS = 20
_SINGLE_SHARE = 0.1


class Overview(QObject):
    changed = Signal()
    """Of anything here. It comes often, so what it calls must not look at every thread."""
    threads_changed = Signal(object)
    """A list of those that came, changed or went. It precedes `changed`."""
    reloaded = Signal()
    """The projects and all threads were read again. It takes the place of `threads_changed`."""
    status_changed = Signal()
    """Some thread began or ended work, which may matter to another's preflight."""
    gone = Signal(str)
    """A thread has been archived or deleted."""

    def __init__(self, link: EngineLink, parent: QObject) -> None:
        super().__init__(parent)
        self.projects: dict[str, Project] = {}
        self.threads = ThreadIndex()
        """Those that are not archived."""
        self._archived: dict[str, Thread] = {}
        """Only those that were asked for."""
        self.needs: list[Need] = []
        """Oldest first."""
        self.foreign = Listings(link, self)
        self.foreign.changed.connect(self.changed)
        self.hosts = enrolled(link)
        self.hosts.changed.connect(self.changed)
        self._link = link
        self._everything_stale = False
        self._needs_stale = False
        self._stale_threads: set[str] = set()
        self._untold: dict[str, Thread] = {}
        self._reload_untold = False
        self._status_untold = False
        self._refresher = Refresher(link, self, self._refresh)
        link.changed.connect(self._note_change)
        link.resumed.connect(self._reload)

    async def load(self) -> None:
        self._everything_stale = True
        await self.hosts.load()
        await self.foreign.read_agents()
        await self._refresh()

    def find(self, thread_id: str | None) -> Thread | None:
        return self.threads.get(thread_id or "") or self._archived.get(thread_id or "")

    async def fetch(self, thread_id: str) -> None:
        """Know of a thread from now on, even an archived one."""
        if thread := await self.read_thread(thread_id):
            self.include(thread)
        else:
            self.gone.emit(thread_id)

    def threads_of(self, project: str) -> list[Thread]:
        return list(self.threads.in_project(project))

    def absence_of(self, host: str) -> Absence | None:
        return absence_of(self._link, host)

    def stand_in_for(self, locator: str) -> Thread | None:
        return self.threads.standing_for(locator)

    def title_of(self, thread: Thread) -> str:
        """A stand-in goes by its foreign thread's title, once read, unless the user renamed it."""
        if thread.foreign and thread.title.endswith(STARTED_ELSEWHERE):
            return self.foreign.titles.get(thread.foreign, thread.title)
        return thread.title

    def describe(self, thread: Thread) -> str:
        project, title = self.projects.get(thread.project), self.title_of(thread)
        return f"{project.name} › {title}" if project else title

    def include(self, thread: Thread) -> None:
        """Show a thread that was just made or set up, ahead of the feed."""
        known = self.find(thread.id)
        if known is None or known.revision < thread.revision:
            self._take(thread.id, thread, even_archived=True)
        self._tell()

    def _note_change(self, topic: str, subject: str) -> None:
        if topic == "project":
            self._reload()
        elif topic == "thread":
            self._stale_threads.add(subject)
            self._refresher.request()
        elif topic == "actions":
            self._needs_stale = True
            self._refresher.request()

    def _reload(self) -> None:
        self._everything_stale = True
        self._refresher.request()

    async def _refresh(self) -> None:
        stale, self._stale_threads = self._stale_threads, set()
        at_risk = [each for each in stale if self.find(each)]
        most = max(_SINGLE_READS, _SINGLE_SHARE * len(self.threads))
        if self._everything_stale or len(stale) > most:
            self._everything_stale, self._needs_stale = False, True
            at_risk = [*self.threads, *self._archived]
            await self._read_everything()
            stale = set(self._archived)
        for subject in stale:
            thread, known = await self.read_thread(subject), self.find(subject)
            # A turn that merely goes on changes its thread often, and its needs never.
            goes_on = thread and known and thread.status == known.status == "working"
            self._needs_stale |= not goes_on
            self._take(subject, thread)
        for thread_id in at_risk:
            if self.find(thread_id) is None:
                self.gone.emit(thread_id)
        if self._needs_stale:
            self._needs_stale = False
            self.needs = await self._link.read_all(operations.NEED_LIST, PageRequest())
            for need in self.needs:
                if self.find(need.thread) is None:
                    await self.fetch(need.thread)
        self._tell()

    async def _read_everything(self) -> None:
        before = set(self.threads)
        projects = await self._link.read_all(operations.PROJECT_LIST, PageRequest())
        threads = await self._link.read_all(operations.THREAD_LIST, ListThreads())
        self.projects = {project.id: project for project in projects}
        # One that was included meanwhile is missing from the list too, and stays.
        for thread_id in before - {thread.id for thread in threads}:
            self._take(thread_id, None)
        for thread in threads:
            self._take(thread.id, thread)
        self._reload_untold = True

    async def read_thread(self, thread_id: str) -> Thread | None:
        try:
            return await self._link.call(operations.THREAD_SHOW, ShowThread(thread=thread_id))
        except TreadleError as error:
            if error.code == Code.NOT_FOUND:
                return None
            raise

    def _take(self, thread_id: str, thread: Thread | None, *, even_archived: bool = False) -> None:
        known = self.find(thread_id)
        if thread and known and known.revision > thread.revision:
            return
        if concerned := thread or known:
            self._untold[thread_id] = concerned
        status = self._status_of(thread_id)
        was_asked_for = self._archived.pop(thread_id, None) is not None
        if thread and not thread.archived:
            self.threads.put(thread)
        else:
            self.threads.discard(thread_id)
            if thread and (was_asked_for or even_archived):
                self._archived[thread_id] = thread
        self._status_untold |= status != self._status_of(thread_id)

    def _status_of(self, thread_id: str) -> ThreadStatus:
        thread = self.threads.get(thread_id)
        return thread.status if thread else "idle"

    def _tell(self) -> None:
        threads, self._untold = list(self._untold.values()), {}
        if self._reload_untold:
            self._reload_untold = False
            self.reloaded.emit()
        elif threads:
            self.threads_changed.emit(threads)
        self.changed.emit()
        if self._status_untold:
            self._status_untold = False
            self.status_changed.emit()
