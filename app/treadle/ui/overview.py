"""The projects, their threads and what needs the user, kept current from the feed."""

from collections.abc import Iterable

from PySide6.QtCore import QObject, Signal

from treadle.ui.foreign.listings import Listings
from treadle.ui.hosts.enrolled import enrolled
from treadle.ui.link import EngineLink, Refresher
from treadle.ui.remote.absence import Absence, absence_of
from treadle_engine.contracts import operations
from treadle_engine.contracts.attention import Need
from treadle_engine.contracts.base import PageRequest
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.projects import Project
from treadle_engine.contracts.threads import STARTED_ELSEWHERE, ListThreads, ShowThread, Thread

# Past this many changed threads, one list is cheaper than a read for each.
_SINGLE_READS = 20


class Overview(QObject):
    changed = Signal()
    status_changed = Signal()
    """Some thread began or ended work, which may matter to another's preflight."""
    gone = Signal(str)
    """A thread has been archived or deleted."""

    def __init__(self, link: EngineLink, parent: QObject) -> None:
        super().__init__(parent)
        self.projects: dict[str, Project] = {}
        self.threads: dict[str, Thread] = {}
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
        return [thread for thread in self.threads.values() if thread.project == project]

    def absence_of(self, host: str) -> Absence | None:
        return absence_of(self._link, host)

    def stand_in_for(self, locator: str) -> Thread | None:
        return next((each for each in self.threads.values() if each.foreign == locator), None)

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
            self._forget(thread.id)
            (self._archived if thread.archived else self.threads)[thread.id] = thread
        self.changed.emit()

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
        statuses = self._statuses()
        known = [*self.threads, *self._archived]
        if self._everything_stale or len(stale) > _SINGLE_READS:
            self._everything_stale, self._needs_stale = False, True
            await self._read_everything()
            stale = set(self._archived)
        for subject in stale:
            thread = await self.read_thread(subject)
            # A turn that merely goes on changes its thread often, and its needs never.
            goes_on = thread is not None and thread.status == statuses.get(subject) == "working"
            self._needs_stale |= not goes_on
            self._take(subject, thread)
        for thread_id in known:
            if self.find(thread_id) is None:
                self.gone.emit(thread_id)
        if self._needs_stale:
            self._needs_stale = False
            self.needs = await self._link.read_all(operations.NEED_LIST, PageRequest())
            for need in self.needs:
                if self.find(need.thread) is None:
                    await self.fetch(need.thread)
        self.changed.emit()
        if statuses != self._statuses():
            self.status_changed.emit()

    async def _read_everything(self) -> None:
        before = set(self.threads)
        projects = await self._link.read_all(operations.PROJECT_LIST, PageRequest())
        threads = await self._link.read_all(operations.THREAD_LIST, ListThreads())
        included = {key: each for key, each in self.threads.items() if key not in before}
        self.projects = {project.id: project for project in projects}
        self.threads = {thread.id: thread for thread in threads} | included

    async def read_thread(self, thread_id: str) -> Thread | None:
        try:
            return await self._link.call(operations.THREAD_SHOW, ShowThread(thread=thread_id))
        except TreadleError as error:
            if error.code == Code.NOT_FOUND:
                return None
            raise

    def _take(self, thread_id: str, thread: Thread | None) -> None:
        known = self.find(thread_id)
        if thread and known and known.revision > thread.revision:
            return
        if thread and not thread.archived:
            self._archived.pop(thread_id, None)
            self.threads[thread_id] = thread
        elif thread and thread_id in self._archived:
            self._archived[thread_id] = thread
        else:
            self._forget(thread_id)

    def _forget(self, thread_id: str) -> None:
        self.threads.pop(thread_id, None)
        self._archived.pop(thread_id, None)

    def _statuses(self) -> dict[str, str]:
        return {key: each.status for key, each in self.threads.items() if each.status != "idle"}


def latest(threads: Iterable[Thread]) -> Thread | None:
    return max(threads, key=lambda thread: thread.updated_at, default=None)
