"""The sidebar's rows: each project, then its threads with their children."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from PySide6.QtCore import QAbstractListModel, QModelIndex, QObject, QPersistentModelIndex, Qt

from treadle.ui import wording
from treadle.ui.kit.controls import tooltip
from treadle.ui.overview import Overview
from treadle_engine.contracts.projects import Project
from treadle_engine.contracts.threads import Thread

Index = QModelIndex | QPersistentModelIndex
_TOP = QModelIndex()


@dataclass(frozen=True)
class Row:
    project: Project
    thread: Thread | None = None
    depth: int = 0

    @property
    def id(self) -> str:
        return self.thread.id if self.thread else self.project.id

    @property
    def title(self) -> str:
        return self.thread.title if self.thread else self.project.name

    @property
    def description(self) -> str:
        if self.thread is None:
            return f"{wording.short_path(self.project.path)}\nPress + or Enter for a new thread."
        counts = wording.line_counts(self.thread.added, self.thread.removed)
        facts = [
            wording.THREAD_STATUSES[self.thread.status],
            "Pinned" if self.thread.pinned else "",
            " ".join(text for text, _ in counts),
        ]
        return " · ".join(filter(None, facts))


class Rows(QAbstractListModel):
    def __init__(self, overview: Overview, parent: QObject) -> None:
        super().__init__(parent)
        self.rows: list[Row] = []
        self._overview = overview
        overview.changed.connect(self._rebuild)

    def rowCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        row = self.rows[index.row()]
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole):
            return row.title
        if role == Qt.ItemDataRole.AccessibleDescriptionRole:
            return row.description
        if role == Qt.ItemDataRole.ToolTipRole:
            return tooltip(f"{row.title}\n{row.description}".strip())
        return None

    def index_of(self, row_id: str | None) -> QModelIndex:
        places = (place for place, row in enumerate(self.rows) if row.id == row_id)
        return self.index(next(places, -1))

    def _rebuild(self) -> None:
        rows = list(arrange(self._overview))
        if [row.id for row in rows] != [row.id for row in self.rows]:
            self.beginResetModel()
            self.rows = rows
            self.endResetModel()
            return
        before, self.rows = self.rows, rows
        for place, (old, new) in enumerate(zip(before, rows, strict=True)):
            if old.thread is not new.thread or old.project is not new.project:
                self.dataChanged.emit(self.index(place), self.index(place))


def arrange(overview: Overview) -> Iterator[Row]:
    """Pinned threads come first, then the newest. Activity moves nothing under the pointer."""
    under: dict[str, list[Thread]] = defaultdict(list)
    threads = overview.threads
    for thread in sorted(threads.values(), key=lambda each: (each.pinned, each.created_at)):
        if not thread.archived:
            parent = threads.get(thread.parent or "")
            nested = parent and not parent.archived and parent.project == thread.project
            under[parent.id if parent and nested else thread.project].append(thread)

    for project in overview.projects.values():
        yield Row(project)
        stack = [(thread, 0) for thread in under[project.id]]
        while stack:
            thread, depth = stack.pop()
            yield Row(project, thread, depth)
            stack += [(child, depth + 1) for child in under[thread.id]]
