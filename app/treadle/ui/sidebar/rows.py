"""The sidebar's rows: each project, then its threads with their children."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from PySide6.QtCore import QAbstractListModel, QModelIndex, QObject, QPersistentModelIndex, Qt

from treadle.ui.kit.controls import tooltip
from treadle.ui.overview import Overview
from treadle.ui.saved_state import saved_state
from treadle.ui.sidebar.elsewhere import Elsewhere
from treadle.ui.sidebar.row import RECENT_THREADS, Row, above, matters_now, most_urgent, tree
from treadle_engine.contracts.agents import ChangeAgent
from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.projects import Project
from treadle_engine.contracts.relay import SourceProblem
from treadle_engine.contracts.threads import Thread

Index = QModelIndex | QPersistentModelIndex

_TOP = QModelIndex()
_COLLAPSED_KEY = "sidebar/collapsed"


class Rows(QAbstractListModel):
    def __init__(self, overview: Overview, parent: QObject) -> None:
        super().__init__(parent)
        self.rows: list[Row] = []
        self.open_thread: str | None = None
        self._overview = overview
        self._collapsed = set(str(saved_state().value(_COLLAPSED_KEY, "")).split())
        self._shown_in_full: set[str] = set()
        self._elsewhere_open: set[str] = set()
        """Never saved, since an open group starts agents."""
        overview.changed.connect(self._rebuild)

    def rowCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        row = self.rows[index.row()]
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole):
            return row.title
        if role == Qt.ItemDataRole.AccessibleDescriptionRole:
            return row.description
        if role == Qt.ItemDataRole.ToolTipRole and row.kind != "more":
            return tooltip(f"{row.title}\n{row.description}".strip())
        return None

    def index_of(self, row_id: str | None) -> QModelIndex:
        places = (place for place, row in enumerate(self.rows) if row.id == row_id)
        return self.index(next(places, -1))

    def mark_open(self, thread: str | None) -> None:
        """The open thread always has a row, even in a collapsed project."""
        self.open_thread = thread
        if not self.index_of(thread).isValid() or self._collapsed or self._has_foreign_rows:
            self._rebuild()

    @property
    def _has_foreign_rows(self) -> bool:
        return any(row.foreign or (row.thread and row.thread.foreign) for row in self.rows)

    def collapse(self, project: str, collapsed: bool) -> None:
        self._collapsed = self._collapsed | {project} if collapsed else self._collapsed - {project}
        saved_state().setValue(_COLLAPSED_KEY, " ".join(sorted(self._collapsed)))
        self._rebuild()

    def open_elsewhere(self, project: str, is_open: bool) -> None:
        """Opening it, or asking for that again, lists the threads anew."""
        if is_open:
            self._elsewhere_open.add(project)
            self._overview.foreign.load(project)
        else:
            self._elsewhere_open.discard(project)
        self._rebuild()

    def revalidate(self, project: str, problem: SourceProblem) -> None:
        request = ChangeAgent(agent=problem.agent, host=problem.host)
        self._overview.foreign.load(project, revalidating=request)

    def show_more_or_fewer(self, row_id: str) -> None:
        self._shown_in_full ^= {row_id}
        self._rebuild()

    def _rebuild(self) -> None:
        rows = list(self._arrange())
        if _shapes(rows) != _shapes(self.rows):
            self.beginResetModel()
            self.rows = rows
            self.endResetModel()
            return
        before, self.rows = self.rows, rows
        changed = [place for place, row in enumerate(rows) if row != before[place]]
        if changed:
            self.dataChanged.emit(self.index(changed[0]), self.index(changed[-1]))

    def _arrange(self) -> Iterator[Row]:
        by_project: dict[str, list[Thread]] = defaultdict(list)
        for thread in self._overview.threads.values():
            by_project[thread.project].append(thread)
        for project in self._overview.projects.values():
            threads = by_project[project.id]
            rows = self._collapsed_rows if project.id in self._collapsed else self._expanded_rows
            yield from map(self._with_host, rows(project, threads))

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

    def _collapsed_rows(self, project: Project, threads: list[Thread]) -> Iterator[Row]:
        mark = most_urgent([each for each in threads if each.id != self.open_thread])
        yield Row("project", project, project.name, mark=mark, collapsed=True)
        for row in tree(project, [each for each in threads if each.id == self.open_thread]):
            yield replace(row, title=self._overview.title_of(row.thread)) if row.thread else row

    def _expanded_rows(self, project: Project, threads: list[Thread]) -> Iterator[Row]:
        yield Row("project", project, project.name)
        elsewhere = Elsewhere(self._overview, project, threads, self.open_thread)
        threads = elsewhere.own_threads
        current = self._current(threads)
        in_full = f"{project.id}/more" in self._shown_in_full
        yield from tree(project, threads if in_full else current)
        if older := len(threads) - len(current):
            yield Row("more", project, "Show fewer" if in_full else f"Show {older:,} older")
        if project.id in self._elsewhere_open:
            in_full = f"{project.id}/more/elsewhere" in self._shown_in_full
            yield from elsewhere.open_rows(in_full=in_full)
        else:
            yield from elsewhere.closed_rows()

    def _current(self, threads: list[Thread]) -> list[Thread]:
        """The recent threads, any that matter now, and the parents of those."""
        by_id = {thread.id: thread for thread in threads}
        by_use = sorted(threads, key=lambda each: each.updated_at, reverse=True)
        wanted = by_use[:RECENT_THREADS] + [
            each for each in threads if matters_now(each, self.open_thread)
        ]
        current: dict[str, Thread] = {}
        while wanted:
            thread = wanted.pop()
            if thread.id not in current and (parent := above(thread)) in by_id:
                wanted.append(by_id[parent])
            current[thread.id] = thread
        return list(current.values())


def _shapes(rows: list[Row]) -> list[tuple[str, bool]]:
    return [(row.id, bool(row.caption)) for row in rows]
