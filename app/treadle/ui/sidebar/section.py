"""The rows of one project: its own, then its threads with their children."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

from treadle.ui.overview import Overview
from treadle.ui.sidebar.elsewhere import Elsewhere
from treadle.ui.sidebar.row import RECENT_THREADS, Row, matters_now, most_urgent, thread_row, tree
from treadle.ui.thread_index import above
from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.projects import Project
from treadle_engine.contracts.threads import Thread


@dataclass
class Choices:
    """What the user has opened and closed."""

    collapsed: set[str]
    """Projects."""
    elsewhere_open: set[str] = field(default_factory=set)
    """Projects. Never saved, since an open group starts agents."""
    in_full: set[str] = field(default_factory=set)
    """The ids of the “Show older” rows that were pressed."""
    open_thread: str | None = None


class Section:
    """Arranging it takes time for the rows that it shows, and none for the threads it hides."""

    def __init__(self, overview: Overview, project: Project, choices: Choices) -> None:
        self._overview = overview
        self._project = project
        self._choices = choices
        self._more = Row("more", project, "Show fewer")
        self._in_full = self._more.id in choices.in_full
        self._elsewhere = Elsewhere(overview, project, choices.open_thread)
        self._recent = self._find_recent()
        self._is_collapsed = project.id in choices.collapsed
        rows = self._collapsed_rows() if self._is_collapsed else self._expanded_rows()
        self.rows = list(map(self._with_host, rows))

    @property
    def follows_open_thread(self) -> bool:
        """It has rows that are there only while their thread is open."""
        return self._is_collapsed or not self._elsewhere.is_empty

    def retell(self, place: int, thread: Thread) -> bool:
        """Bring the thread's row up to date. False if the change may affect other rows too."""
        row = self.rows[place]
        if self._is_collapsed or thread.id in self._elsewhere.thread_ids or row.thread is None:
            return False
        if self._standing(thread) != self._standing(row.thread):
            return False
        if not self._in_full and self._find_recent() != self._recent:
            return False
        self.rows[place] = self._with_host(thread_row(self._project, thread, row.depth))
        return True

    def _standing(self, thread: Thread) -> tuple[object, ...]:
        """All that settles whether it has a row, where, and how tall, apart from its last use."""
        is_listed = self._in_full or thread.id in self._recent or self._matters(thread)
        return is_listed, thread.pinned, above(thread), thread.host, thread.foreign

    def _matters(self, thread: Thread) -> bool:
        return matters_now(thread, self._choices.open_thread)

    def _is_own(self, thread: Thread) -> bool:
        return thread.project == self._project.id and thread.id not in self._elsewhere.thread_ids

    def _find_recent(self) -> set[str]:
        threads = filter(self._is_own, self._overview.threads.last_used_first(self._project.id))
        return {thread.id for thread in islice(threads, RECENT_THREADS)}

    def _open_thread(self) -> list[Thread]:
        thread = self._overview.threads.get(self._choices.open_thread or "")
        return [thread] if thread and thread.project == self._project.id else []

    def _collapsed_rows(self) -> Iterator[Row]:
        project = self._project
        marked = self._overview.threads.marked(project.id)
        mark = most_urgent(each for each in marked if each.id != self._choices.open_thread)
        yield Row("project", project, project.name, mark=mark, collapsed=True)
        for thread in self._open_thread():
            yield replace(thread_row(project, thread, 0), title=self._overview.title_of(thread))

    def _expanded_rows(self) -> Iterator[Row]:
        project = self._project
        yield Row("project", project, project.name)
        threads = self._overview.threads.in_project(project.id)
        if self._in_full:
            yield from tree(project, list(filter(self._is_own, threads)))
            yield self._more
        else:
            current = self._current()
            yield from tree(project, current)
            if older := len(threads) - len(self._elsewhere.thread_ids) - len(current):
                yield replace(self._more, title=f"Show {older:,} older")
        if project.id in self._choices.elsewhere_open:
            yield from self._elsewhere.open_rows(self._choices.in_full)
        else:
            yield from self._elsewhere.closed_rows()

    def _current(self) -> list[Thread]:
        """The recent threads, any that matter now, and the parents of those."""
        threads = self._overview.threads
        wanted = [threads[each] for each in self._recent] + self._open_thread()
        wanted += filter(self._matters, threads.marked(self._project.id))
        current: dict[str, Thread] = {}
        while wanted:
            thread = wanted.pop()
            if thread.id not in current and self._is_own(thread):
                current[thread.id] = thread
                if parent := threads.get(above(thread)):
                    wanted.append(parent)
        return list(current.values())

    def _with_host(self, row: Row) -> Row:
        """A project on one host names it once. In any other, each remote thread names its own."""
        sources = row.project.sources
        only = sources[0].host if len(sources) == 1 else LOCAL_HOST
        shown = row.thread or row.foreign
        host = shown.host if shown else only if row.kind == "project" else LOCAL_HOST
        if host == LOCAL_HOST:
            return row
        row = replace(row, host=host, absence=self._overview.absence_of(host))
        if row.absence and row.mark == "working":
            row = replace(row, mark="out_of_reach")
        if host == only:
            return row
        return replace(row, caption=" · ".join(filter(None, [row.whereabouts, row.caption])))
