"""The projects, their threads and what needs the user, kept current from the feed."""

from collections.abc import Iterable

from PySide6.QtCore import QObject, Signal

from treadle.ui.link import EngineLink, Refresher
from treadle_engine.contracts import operations
from treadle_engine.contracts.attention import Need
from treadle_engine.contracts.base import PageRequest
from treadle_engine.contracts.projects import Project
from treadle_engine.contracts.threads import ListThreads, ShowThread, Thread

# Past this many changed threads, one list is cheaper than a read for each.
_SINGLE_READS = 20


class Overview(QObject):
    changed = Signal()
    status_changed = Signal()
    """Some thread began or ended work, which may matter to another's preflight."""

    def __init__(self, link: EngineLink, parent: QObject) -> None:
        super().__init__(parent)
        self.projects: dict[str, Project] = {}
        self.threads: dict[str, Thread] = {}
        self.needs: list[Need] = []
        """Oldest first."""
        self._link = link
        self._everything_stale = False
        self._needs_stale = False
        self._stale_threads: set[str] = set()
        self._refresher = Refresher(link, self, self._refresh)
        link.changed.connect(self._note_change)
        link.resumed.connect(self._reload)

    async def load(self) -> None:
        self._everything_stale = True
        await self._refresh()

    def threads_of(self, project: str) -> list[Thread]:
        return [thread for thread in self.threads.values() if thread.project == project]

    def describe(self, thread: Thread) -> str:
        project = self.projects.get(thread.project)
        return f"{project.name} › {thread.title}" if project else thread.title

    def include(self, thread: Thread) -> None:
        """Show a thread that was just made or set up, ahead of the feed."""
        if self.threads.setdefault(thread.id, thread).revision < thread.revision:
            self.threads[thread.id] = thread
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
        if self._everything_stale or len(stale) > _SINGLE_READS:
            self._everything_stale, self._needs_stale = False, True
            projects = await self._link.read_all(operations.PROJECT_LIST, PageRequest())
            threads = await self._link.read_all(operations.THREAD_LIST, ListThreads())
            self.projects = {project.id: project for project in projects}
            self.threads = {thread.id: thread for thread in threads}
        else:
            for subject in stale:
                thread = await self._link.call(operations.THREAD_SHOW, ShowThread(thread=subject))
                # A turn that merely goes on changes its thread often, and its needs never.
                self._needs_stale |= not thread.status == statuses.get(subject) == "working"
                self.threads[subject] = thread
        if self._needs_stale:
            self._needs_stale = False
            self.needs = await self._link.read_all(operations.NEED_LIST, PageRequest())
        self.changed.emit()
        if statuses != self._statuses():
            self.status_changed.emit()

    def _statuses(self) -> dict[str, str]:
        return {key: each.status for key, each in self.threads.items() if each.status != "idle"}


def latest(threads: Iterable[Thread]) -> Thread | None:
    return max(threads, key=lambda thread: thread.updated_at, default=None)
