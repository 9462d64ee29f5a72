"""The list of projects and threads, and what the mouse and the keys do in it."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QHideEvent,
    QKeyEvent,
    QMouseEvent,
    QPaintEvent,
    QShowEvent,
)
from PySide6.QtWidgets import QAbstractItemView, QListView

from treadle.ui.overview import Overview
from treadle.ui.sidebar.row import Row
from treadle.ui.sidebar.row_painter import RowPainter, mark_area, plus_rect
from treadle.ui.sidebar.rows import Index, Rows
from treadle.ui.theme import theme

_SPIN_MILLISECONDS = 100
_PRESS_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space)


class ThreadList(QListView):
    thread_chosen = Signal(str)
    """A thread's id, or the locator of a foreign thread that has no stand-in."""
    thread_entered = Signal()
    """The user is done with the list, and wants to write."""
    window_requested = Signal(str)
    new_thread_requested = Signal(str)
    menu_requested = Signal(Row, QPoint)

    def __init__(self, overview: Overview) -> None:
        super().__init__()
        self.rows = Rows(overview, self)
        self.spinner = QTimer(self, interval=_SPIN_MILLISECONDS)
        self.spinner.timeout.connect(self._spin)
        self._painter = RowPainter(self.rows, self)
        self._working: set[int] = set()
        self._current_before_reset: str | None = None
        self.setAccessibleName("Projects and threads")
        self.setModel(self.rows)
        self.setItemDelegate(self._painter)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMouseTracking(True)
        self.setAutoScroll(False)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.rows.modelAboutToBeReset.connect(self._note_current)
        self.rows.modelReset.connect(self._restore_current)
        self.rows.modelReset.connect(self._find_working)
        theme().changed.connect(self._restyle)

    def mark_open(self, thread: str | None) -> None:
        self.update(self.rows.index_of(self.rows.open_thread))
        self.rows.mark_open(thread)
        self._go_to(thread)
        self.update(self.currentIndex())

    def dataChanged(self, first: Index, last: Index, roles: Sequence[int] = ()) -> None:
        # QListView would measure every row again. The model resets when a height changes.
        QAbstractItemView.dataChanged(self, first, last, roles)
        for place in range(first.row(), last.row() + 1):
            self._working.discard(place)
            if self.rows.rows[place].mark == "working":
                self._working.add(place)
        self._run_spinner()

    def paintEvent(self, event: QPaintEvent) -> None:
        self._painter.exposed = event.region()
        super().paintEvent(event)

    def neighbour(self, step: int) -> str | None:
        threads = [row.id for row in self.rows.rows if row.kind == "thread"]
        if self.rows.open_thread not in threads:
            return next(iter(threads), None)
        return threads[(threads.index(self.rows.open_thread) + step) % len(threads)]

    def keyPressEvent(self, event: QKeyEvent) -> None:
        row, key = self._row(self.currentIndex()), event.key()
        if row and key in _PRESS_KEYS:
            self._press(row)
        elif row and key == Qt.Key.Key_Plus:
            self.new_thread_requested.emit(row.project.id)
        elif row and key == Qt.Key.Key_F5:
            self.rows.open_elsewhere(row.project.id, True)
        elif row and key in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            if row.kind == "project":
                self.rows.collapse(row.id, key == Qt.Key.Key_Left)
            elif row.kind == "elsewhere" and row.collapsed == (key == Qt.Key.Key_Right):
                self._press(row)
            elif key == Qt.Key.Key_Left:
                self._go_to(row.project.id)
        else:
            super().keyPressEvent(event)
            reached = self._row(self.currentIndex())
            if reached and reached is not row:
                self.scrollTo(self.currentIndex())
                if reached.kind == "thread":
                    self.thread_chosen.emit(reached.id)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        if (row := self._row(self.indexAt(point))) is None:
            return
        on_plus = plus_rect(self.visualRect(self.indexAt(point))).contains(point)
        if event.button() == Qt.MouseButton.MiddleButton and row.thread:
            self.window_requested.emit(row.id)
        elif event.button() == Qt.MouseButton.LeftButton:
            if row.kind == "project" and on_plus:
                self.new_thread_requested.emit(row.id)
            elif row.kind == "elsewhere" and on_plus:
                self.rows.open_elsewhere(row.project.id, True)
            else:
                self._press(row)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """The first click has acted, and may have moved another row under the pointer."""

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_mouse = event.reason() == QContextMenuEvent.Reason.Mouse
        index = self.indexAt(event.pos()) if by_mouse else self.currentIndex()
        if row := self._row(index):
            beside = self.viewport().mapToGlobal(self.visualRect(index).center())
            self.menu_requested.emit(row, event.globalPos() if by_mouse else beside)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._run_spinner()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self.spinner.stop()

    def _press(self, row: Row) -> None:
        if row.kind == "thread":
            self.thread_chosen.emit(row.id)
            self.thread_entered.emit()
        elif row.kind == "project":
            self.rows.collapse(row.id, not row.collapsed)
        elif row.kind == "elsewhere":
            self.rows.open_elsewhere(row.project.id, row.collapsed)
        elif row.revalidates:
            self.rows.revalidate(row.project.id, row.revalidates)
        elif row.kind == "more":
            place = self.rows.index_of(row.id).row()
            self.rows.show_more_or_fewer(row)
            # Stay where the list grew, or follow it back to where it now ends.
            moved = self.rows.index_of(row.id)
            self._go_to(
                self.rows.rows[min(place, moved.row())].id if moved.isValid() else row.project.id
            )

    def _go_to(self, row_id: str | None) -> None:
        self.setCurrentIndex(self.rows.index_of(row_id))
        self.scrollTo(self.currentIndex())

    def _row(self, index: QModelIndex) -> Row | None:
        return self.rows.rows[index.row()] if index.isValid() else None

    def _note_current(self) -> None:
        row = self._row(self.currentIndex())
        self._current_before_reset = row.id if row else None

    def _restore_current(self) -> None:
        index = self.rows.index_of(self._current_before_reset)
        self.setCurrentIndex(
            index if index.isValid() else self.rows.index_of(self.rows.open_thread)
        )

    def _find_working(self) -> None:
        rows = enumerate(self.rows.rows)
        self._working = {place for place, row in rows if row.mark == "working"}
        self._run_spinner()

    def _run_spinner(self) -> None:
        if not self._working or not self.isVisible() or self.window().isMinimized():
            self.spinner.stop()
        elif not self.spinner.isActive():
            self.spinner.start()

    def _spin(self) -> None:
        for place in self._working:
            rect = self.visualRect(self.rows.index(place))
            self.viewport().update(mark_area(rect, self.rows.rows[place]))

    def _restyle(self) -> None:
        self._painter.measure()
        self.scheduleDelayedItemsLayout()
