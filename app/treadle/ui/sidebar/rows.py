"""The sidebar's model: the rows of every project, kept current from the overview."""

from collections.abc import Collection

from PySide6.QtCore import QAbstractListModel, QModelIndex, QObject, QPersistentModelIndex, Qt

from treadle.ui.kit.controls import tooltip
from treadle.ui.overview import Overview
from treadle.ui.saved_state import saved_state
from treadle.ui.sidebar.row import Row
from treadle.ui.sidebar.section import Choices, Section
from treadle_engine.contracts.agents import ChangeAgent
from treadle_engine.contracts.relay import SourceProblem
from treadle_engine.contracts.threads import Thread

Index = QModelIndex | QPersistentModelIndex

_TOP = QModelIndex()
_COLLAPSED_KEY = "sidebar/collapsed"


class Rows(QAbstractListModel):
    def __init__(self, overview: Overview, parent: QObject) -> None:
        super().__init__(parent)
        self.rows: list[Row] = []
        self._overview = overview
        self._choices = Choices(set(str(saved_state().value(_COLLAPSED_KEY, "")).split()))
        self._sections: dict[str, Section] = {}
        self._places: dict[str, int] = {}
        overview.threads_changed.connect(self._follow_threads)
        for signal in (overview.reloaded, overview.foreign.changed, overview.hosts.changed):
            signal.connect(self._arrange_all)

    @property
    def open_thread(self) -> str | None:
        return self._choices.open_thread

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
        return self.index(self._places.get(row_id or "", -1))

    def mark_open(self, thread_id: str | None) -> None:
        """The open thread always has a row, even in a collapsed project."""
        self._choices.open_thread = thread_id
        projects = {key for key, each in self._sections.items() if each.follows_open_thread}
        if thread_id not in self._places and (thread := self._overview.find(thread_id)):
            projects.add(thread.project)
        self._arrange(projects)

    def collapse(self, project: str, collapsed: bool) -> None:
        _include(self._choices.collapsed, project, collapsed)
        saved_state().setValue(_COLLAPSED_KEY, " ".join(sorted(self._choices.collapsed)))
        self._arrange([project])

    def open_elsewhere(self, project: str, is_open: bool) -> None:
        """Opening it, or asking for that again, lists the threads anew."""
        _include(self._choices.elsewhere_open, project, is_open)
        if is_open:
            self._overview.foreign.load(project)
        self._arrange([project])

    def revalidate(self, project: str, problem: SourceProblem) -> None:
        request = ChangeAgent(agent=problem.agent, host=problem.host)
        self._overview.foreign.load(project, revalidating=request)

    def show_more_or_fewer(self, row: Row) -> None:
        self._choices.in_full ^= {row.id}
        self._arrange([row.project.id])

    def _follow_threads(self, changed: list[Thread]) -> None:
        self._arrange({each.project for each in changed if not self._retell(each.id)})

    def _retell(self, thread_id: str) -> bool:
        """False unless the change concerned only the thread's own row."""
        thread, place = self._overview.threads.get(thread_id), self._places.get(thread_id)
        if thread is None or place is None:
            return False
        section, within = self._sections[thread.project], place - self._places[thread.project]
        if not section.retell(within, thread):
            return False
        self._put(place, section.rows[within])
        return True

    def _put(self, place: int, row: Row) -> None:
        if row != self.rows[place]:
            self.rows[place] = row
            self.dataChanged.emit(self.index(place), self.index(place))

    def _arrange_all(self) -> None:
        self._arrange(self._overview.projects)

    def _arrange(self, projects: Collection[str]) -> None:
        before, known = self._sections, self._overview.projects
        renewed = {
            key: Section(self._overview, project, self._choices)
            for key, project in known.items()
            if key in projects or key not in before
        }
        self._sections = {key: renewed.get(key) or before[key] for key in known}
        if list(known) != list(before) or any(
            _shapes(section) != _shapes(before[key]) for key, section in renewed.items()
        ):
            self._reset()
            return
        for key, section in renewed.items():
            for place, row in enumerate(section.rows, self._places[key]):
                self._put(place, row)

    def _reset(self) -> None:
        self.beginResetModel()
        self.rows = [row for section in self._sections.values() for row in section.rows]
        self._places = {row.id: place for place, row in enumerate(self.rows)}
        self.endResetModel()


def _include(members: set[str], member: str, included: bool) -> None:
    if included:
        members.add(member)
    else:
        members.discard(member)


def _shapes(section: Section) -> list[tuple[str, bool]]:
    return [(row.id, bool(row.caption)) for row in section.rows]
