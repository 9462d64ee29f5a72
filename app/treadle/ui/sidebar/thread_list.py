"""The list of projects and threads, and how its rows are painted."""

import time

from PySide6.QtCore import QModelIndex, QPoint, QPointF, QRect, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from treadle.ui import wording
from treadle.ui.kit.controls import SMALL, font, one_line
from treadle.ui.overview import Overview
from treadle.ui.sidebar.rows import Index, Row, Rows
from treadle.ui.theme import theme
from treadle_engine.contracts.threads import Thread

ROW_HEIGHT = 28
_PROJECT_GAP = 12
_INDENT = 16
_DEEPEST_INDENT = 4
_SPIN_MILLISECONDS = 100
_DOT_TOKENS = {"needs_you": "warning", "failed": "danger"}
_MIDDLE = Qt.AlignmentFlag.AlignVCenter


class ThreadList(QListView):
    thread_chosen = Signal(str)
    thread_entered = Signal()
    """The user is done with the list, and wants to write."""
    new_thread_requested = Signal(str)
    menu_requested = Signal(Row, QPoint)

    def __init__(self, overview: Overview) -> None:
        super().__init__()
        self.rows = Rows(overview, self)
        self.open_thread: str | None = None
        self.spinner = QTimer(self, interval=_SPIN_MILLISECONDS)
        self.spinner.timeout.connect(self._spin)
        self._working: list[int] = []
        self.setAccessibleName("Projects and threads")
        self.setModel(self.rows)
        self.setItemDelegate(_RowPainter(self))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMouseTracking(True)
        self.setAutoScroll(False)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        overview.changed.connect(self._follow_overview)

    def mark_open(self, thread: str | None) -> None:
        self.open_thread = thread
        self.setCurrentIndex(self.rows.index_of(thread))
        self.scrollTo(self.currentIndex())
        self.viewport().update()

    def neighbour(self, step: int) -> str | None:
        threads = [row.id for row in self.rows.rows if row.thread]
        if self.open_thread not in threads:
            return next(iter(threads), None)
        return threads[(threads.index(self.open_thread) + step) % len(threads)]

    def keyPressEvent(self, event: QKeyEvent) -> None:
        row = self._row(self.currentIndex())
        enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if row and row.thread and enter:
            self.thread_entered.emit()
        elif row and not row.thread and (enter or event.key() == Qt.Key.Key_Plus):
            self.new_thread_requested.emit(row.id)
        else:
            super().keyPressEvent(event)
            self.scrollTo(self.currentIndex())
            if (reached := self._row(self.currentIndex())) and reached.thread:
                self.thread_chosen.emit(reached.id)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        row = self._row(self.indexAt(point))
        if row is None or event.button() != Qt.MouseButton.LeftButton:
            return
        if row.thread:
            self.thread_chosen.emit(row.id)
            self.thread_entered.emit()
        elif plus_rect(self.visualRect(self.indexAt(point))).contains(point):
            self.new_thread_requested.emit(row.id)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_mouse = event.reason() == QContextMenuEvent.Reason.Mouse
        if row := self._row(self.indexAt(event.pos()) if by_mouse else self.currentIndex()):
            self.menu_requested.emit(row, event.globalPos())

    def _row(self, index: QModelIndex) -> Row | None:
        return self.rows.rows[index.row()] if index.isValid() else None

    def _follow_overview(self) -> None:
        if not self.currentIndex().isValid():
            self.setCurrentIndex(self.rows.index_of(self.open_thread))
        self._working = [
            place
            for place, row in enumerate(self.rows.rows)
            if row.thread and row.thread.status == "working"
        ]
        if not self._working:
            self.spinner.stop()
        elif not self.spinner.isActive():
            self.spinner.start()

    def _spin(self) -> None:
        for place in self._working:
            self.update(self.rows.index(place))


def plus_rect(row: QRect) -> QRect:
    return QRect(row.right() - ROW_HEIGHT + 1, row.bottom() - ROW_HEIGHT + 1, *(ROW_HEIGHT,) * 2)


class _RowPainter(QStyledItemDelegate):
    def __init__(self, view: ThreadList) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        is_project = self._view.rows.rows[index.row()].thread is None
        return QSize(0, ROW_HEIGHT + _PROJECT_GAP * is_project)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row = self._view.rows.rows[index.row()]
        rect = QRect(option.rect)
        rect.setTop(rect.bottom() - ROW_HEIGHT + 1)
        hovered = bool(option.state & QStyle.StateFlag.State_MouseOver)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if row.thread:
            if hovered or row.id == self._view.open_thread:
                _paint_surface(painter, rect, 1 if row.id == self._view.open_thread else 0.5)
            _paint_thread(painter, rect, row.thread, min(row.depth, _DEEPEST_INDENT))
        else:
            _paint_project(painter, rect, row.title, hovered)
        if option.state & QStyle.StateFlag.State_HasFocus:
            painter.setPen(theme().color("accent"))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(QRectF(rect).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
        painter.restore()


def _paint_surface(painter: QPainter, rect: QRect, opacity: float) -> None:
    color = theme().color("selected")
    color.setAlphaF(opacity)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(color)
    painter.drawRoundedRect(rect, 6, 6)


def _paint_project(painter: QPainter, rect: QRect, name: str, hovered: bool) -> None:
    painter.setFont(font(strong=True))
    _paint_title(painter, rect.adjusted(8, 0, -ROW_HEIGHT, 0), name)
    if hovered:
        _paint_surface(painter, plus_rect(rect).adjusted(2, 2, -2, -2), 1)
    painter.setFont(font(1.1))
    painter.setPen(theme().color("muted"))
    painter.drawText(plus_rect(rect), Qt.AlignmentFlag.AlignCenter, "+")


def _paint_thread(painter: QPainter, rect: QRect, thread: Thread, depth: int) -> None:
    rest = rect.adjusted(28 + depth * _INDENT, 0, -8, 0)
    _paint_mark(painter, QPointF(rest.left() - 12, rect.top() + ROW_HEIGHT / 2), thread)
    asides = wording.line_counts(thread.added, thread.removed)
    if not asides and thread.runs:
        asides = [(wording.age(thread.updated_at), "muted")]
    painter.setFont(font(SMALL))
    for text, token in reversed(asides):
        painter.setPen(theme().color(token))
        painter.drawText(rest, _MIDDLE | Qt.AlignmentFlag.AlignRight, text)
        rest.setRight(rest.right() - painter.fontMetrics().horizontalAdvance(text) - 4)
    painter.setFont(font())
    _paint_title(painter, rest.adjusted(0, 0, -4, 0), thread.title)


def _paint_title(painter: QPainter, rect: QRect, title: str) -> None:
    metrics = painter.fontMetrics()
    painter.setPen(theme().color("text"))
    shown = metrics.elidedText(one_line(title), Qt.TextElideMode.ElideRight, rect.width())
    painter.drawText(rect, _MIDDLE, shown)


def _paint_mark(painter: QPainter, centre: QPointF, thread: Thread) -> None:
    circle = QRectF(centre.x() - 4, centre.y() - 4, 8, 8)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    if thread.status == "working":
        painter.setPen(QPen(theme().color("accent"), 1.5))
        degrees = int(time.monotonic() * 300) % 360
        painter.drawArc(circle.adjusted(-0.5, -0.5, 0.5, 0.5), -degrees * 16, 270 * 16)
    elif thread.status == "queued":
        painter.setPen(QPen(theme().color("muted"), 1.5))
        painter.drawEllipse(circle)
    elif thread.status in _DOT_TOKENS:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme().color(_DOT_TOKENS[thread.status]))
        painter.drawEllipse(circle)
    elif thread.pinned:
        painter.setPen(QPen(theme().color("muted"), 1.2))
        painter.setBrush(theme().color("muted"))
        painter.drawEllipse(centre + QPointF(1.5, -1.5), 2, 2)
        painter.drawLine(centre, centre + QPointF(-3.5, 3.5))
