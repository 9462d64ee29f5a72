"""The sidebar's rows: each project, then its threads with their children."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from PySide6.QtCore import QAbstractListModel, QModelIndex, QObject, QPersistentModelIndex, Qt

from treadle.ui import wording
from treadle.ui.kit.controls import tooltip
from treadle.ui.overview import Overview
from treadle.ui.saved_state import saved_state
from treadle_engine.contracts.projects import Project
from treadle_engine.contracts.threads import Thread

Index = QModelIndex | QPersistentModelIndex
Mark = Literal["needs_you", "working", "failed", "collides", "unread", "queued", "pinned"]

RECENT_THREADS = 10
"""How many quiet threads a project shows at first, so that none buries the others."""

_TOP = QModelIndex()
_COLLAPSED_KEY = "sidebar/collapsed"
_MOST_URGENT_FIRST: tuple[Mark, ...] = ("needs_you", "working", "failed", "collides", "unread")


@dataclass(frozen=True)
class Row:
    kind: Literal["project", "thread", "more"]
    project: Project
    title: str
    thread: Thread | None = None
    depth: int = 0
    mark: Mark | None = None
    collapsed: bool = False

    @property
    def id(self) -> str:
        if self.kind == "more":
            return f"{self.project.id}/more"
        return self.thread.id if self.thread else self.project.id

    @property
    def description(self) -> str:
        if self.kind == "project":
            path = wording.short_path(self.project.path)
            return f"{path}\n{'Collapsed' if self.collapsed else 'Expanded'}. + starts a thread."
        if self.thread is None:
            return ""
        counts = wording.line_counts(self.thread.added, self.thread.removed)
        facts = [
            wording.THREAD_STATUSES[self.thread.status],
            "In conflict" if self.thread.collides else "",
            "Unread" if self.thread.unread else "",
            "Pinned" if self.thread.pinned else "",
            " ".join(text for text, _ in counts),
        ]
        return " · ".join(filter(None, facts))


class Rows(QAbstractListModel):
    def __init__(self, overview: Overview, parent: QObject) -> None:
        super().__init__(parent)
        self.rows: list[Row] = []
        self.open_thread: str | None = None
        self._overview = overview
        self._collapsed = set(str(saved_state().value(_COLLAPSED_KEY, "")).split())
        self._shown_in_full: set[str] = set()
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
        if not self.index_of(thread).isValid() or self._collapsed:
            self._rebuild()

    def collapse(self, project: str, collapsed: bool) -> None:
        self._collapsed = self._collapsed | {project} if collapsed else self._collapsed - {project}
        saved_state().setValue(_COLLAPSED_KEY, " ".join(sorted(self._collapsed)))
        self._rebuild()

    def show_more_or_fewer(self, project: str) -> None:
        self._shown_in_full ^= {project}
        self._rebuild()

    def _rebuild(self) -> None:
        rows = list(self._arrange())
        if [row.id for row in rows] != [row.id for row in self.rows]:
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
            if project.id in self._collapsed:
                yield from self._collapsed_rows(project, threads)
            else:
                yield from self._expanded_rows(project, threads)

    def _collapsed_rows(self, project: Project, threads: list[Thread]) -> Iterator[Row]:
        marks = {mark_of(each) for each in threads if each.id != self.open_thread}
        mark = next((each for each in _MOST_URGENT_FIRST if each in marks), None)
        yield Row("project", project, project.name, mark=mark, collapsed=True)
        yield from _tree(project, [each for each in threads if each.id == self.open_thread])

    def _expanded_rows(self, project: Project, threads: list[Thread]) -> Iterator[Row]:
        yield Row("project", project, project.name)
        current = self._current(threads)
        in_full = project.id in self._shown_in_full
        yield from _tree(project, threads if in_full else current)
        if older := len(threads) - len(current):
            yield Row("more", project, "Show fewer" if in_full else f"Show {older:,} older")

    def _current(self, threads: list[Thread]) -> list[Thread]:
        """The recent threads, any that matter now, and the parents of those."""
        by_id = {thread.id: thread for thread in threads}
        by_use = sorted(threads, key=lambda each: each.updated_at, reverse=True)
        wanted = by_use[:RECENT_THREADS] + [each for each in threads if self._matters_now(each)]
        current: dict[str, Thread] = {}
        while wanted:
            thread = wanted.pop()
            if thread.id not in current and (above := _above(thread)) in by_id:
                wanted.append(by_id[above])
            current[thread.id] = thread
        return list(current.values())

    def _matters_now(self, thread: Thread) -> bool:
        busy = thread.status not in ("idle", "failed")
        is_marked = thread.unread or thread.pinned or thread.collides
        return busy or is_marked or thread.id == self.open_thread


def mark_of(thread: Thread) -> Mark | None:
    if thread.status != "idle":
        return thread.status
    if thread.collides:
        return "collides"
    if thread.unread:
        return "unread"
    return "pinned" if thread.pinned else None


def _above(thread: Thread) -> str:
    """The thread that it is listed under, if any."""
    return (thread.source if thread.side_chat else thread.parent) or ""


def _tree(project: Project, threads: list[Thread]) -> Iterator[Row]:
    """Pinned threads come first, then the newest. Activity moves nothing under the pointer."""
    shown = {thread.id for thread in threads}
    under: dict[str | None, list[Thread]] = defaultdict(list)
    for thread in sorted(threads, key=lambda each: (each.pinned, each.created_at)):
        under[_above(thread) if _above(thread) in shown else None].append(thread)
    stack = [(thread, 0) for thread in under[None]]
    while stack:
        thread, depth = stack.pop()
        yield Row("thread", project, thread.title, thread, depth, mark_of(thread))
        stack += [(child, depth + 1) for child in under.get(thread.id, ())]
