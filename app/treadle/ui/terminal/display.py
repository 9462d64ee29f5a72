"""Paints a screen and its scrollback, and lets the mouse select text and open links."""

from collections.abc import Callable

from PySide6.QtCore import QElapsedTimer, QEvent, QPointF, QSize, Qt, QTimer, QUrl, Signal
from PySide6.QtGui import (
    QClipboard,
    QDesktopServices,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QApplication, QFrame

from treadle.ui.terminal.grid import Grid
from treadle.ui.terminal.rows import Position
from treadle.ui.terminal.screen import Screen
from treadle.ui.terminal.selection import (
    Link,
    Span,
    everything,
    line_at,
    link_at,
    text_of,
    word_at,
)
from treadle.ui.theme import theme
from treadle_engine.contracts.terminals import TerminalSize

_FRAME_MILLISECONDS = 16


class Display(QAbstractScrollArea):
    resized = Signal()
    refreshed = Signal()
    link_hovered = Signal(str)
    """Its address, or nothing once the mouse has left it."""
    troubled = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.grid = Grid()
        self.contents = Screen(TerminalSize().columns, TerminalSize().rows)
        self.live = False
        self.composition = ""
        self._held_top: int | None = None
        self._selection: Span | None = None
        self._anchor: Span | None = None
        self._unit: Callable[[Screen, Position], Span] | None = None
        self._hovered: Link | None = None
        self._double_clicked = QElapsedTimer()
        self._frame = QTimer(self, singleShot=True, interval=_FRAME_MILLISECONDS)
        self._frame.timeout.connect(self._refresh)
        self.setFrameShape(QFrame.Shape.NoFrame)
        # A bar that came and went would change the width, and so wrap every line again.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalScrollBar().setEnabled(False)
        self.viewport().setMouseTracking(True)
        self.viewport().setCursor(Qt.CursorShape.IBeamCursor)
        theme().changed.connect(self._follow_theme)

    @property
    def top(self) -> int:
        """The first row in view."""
        if self._held_top is None:
            return self.contents.top
        return min(max(self._held_top, self.contents.first), self.contents.top)

    def start_afresh(self) -> None:
        self.contents = Screen(self.contents.columns, self.contents.lines)
        self.show_latest()

    def show_changes(self) -> None:
        if not self._frame.isActive():
            self._frame.start()

    def show_latest(self) -> None:
        self._held_top = self._selection = None
        self.show_changes()

    def visible_text(self) -> str:
        stop = Position(self.top + self.contents.lines - 1, self.contents.columns)
        return text_of(self.contents, Span(Position(self.top, 0), stop)).rstrip()

    def selected_text(self) -> str:
        return text_of(self.contents, self._selection) if self._selection else ""

    def select_all(self) -> None:
        self._selection = everything(self.contents)
        self.viewport().update()

    def link_under(self, point: QPointF) -> Link | None:
        return link_at(self.contents, self._cell_at(point))

    def open_link(self, address: str) -> None:
        if not QDesktopServices.openUrl(QUrl(address)):
            self.troubled.emit("No browser could be opened. Right-click the link to copy it.")

    # Size, scrolling and painting.

    def sizeHint(self) -> QSize:
        bar = self.verticalScrollBar().sizeHint().width()
        return self.grid.pixels_for(TerminalSize()) + QSize(bar, 0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        bar = self.verticalScrollBar()
        at_end = bar.value() == bar.maximum()
        self._held_top = None if at_end else self.contents.first + bar.value()
        self.viewport().update()

    def paintEvent(self, event: QPaintEvent) -> None:
        screen, top = self.contents, self.top
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), theme().color("canvas"))
            for number in range(screen.lines):
                row = screen.row(top + number)
                self.grid.paint_row(painter, number, row, self._part(self._selection, number))
                if self._hovered:
                    self.grid.paint_underline(
                        painter, number, self._part(self._hovered.span, number)
                    )
            self._paint_cursor(painter)

    def _paint_cursor(self, painter: QPainter) -> None:
        row, column = self.contents.cursor_at
        number = row - self.top
        if number >= self.contents.lines:
            return
        if self.composition:
            self.grid.paint_composition(painter, number, column, self.composition)
        elif self.live and not self.contents.cursor.hidden:
            self.grid.paint_cursor(painter, number, self.contents.row(row), column, self.hasFocus())

    def _part(self, span: Span | None, number: int) -> range:
        return span.columns_in(self.top + number, self.contents.columns) if span else range(0)

    def _refresh(self) -> None:
        screen, bar = self.contents, self.verticalScrollBar()
        held = self._held_top
        top = self.top
        bar.setRange(0, screen.top - screen.first)
        bar.setEnabled(bar.maximum() > 0)
        bar.setPageStep(screen.lines)
        bar.setValue(top - screen.first)
        self._held_top = held if top < screen.top else None
        self.viewport().update()
        self.refreshed.emit()

    def _follow_theme(self) -> None:
        self.grid = Grid()
        self._fit()
        self.viewport().update()

    def _fit(self) -> None:
        size = self.grid.cells_in(self.viewport().size())
        if (size.rows, size.columns) != (self.contents.lines, self.contents.columns):
            self.contents.resize(size.rows, size.columns)
            self._selection = None
            self.show_changes()
            self.resized.emit()

    # The mouse.

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        modifiers = event.modifiers()
        link = self.link_under(event.position())
        clicked = self._double_clicked
        if link and modifiers & Qt.KeyboardModifier.ControlModifier:
            self._anchor = None
            self.open_link(link.address)
        elif self._anchor and modifiers & Qt.KeyboardModifier.ShiftModifier:
            self._select_to(event.position())
        elif clicked.isValid() and clicked.elapsed() < QApplication.doubleClickInterval():
            self._begin_selection(event.position(), line_at)
        else:
            self._begin_selection(event.position(), None)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and not event.modifiers():
            self._double_clicked.start()
            self._begin_selection(event.position(), word_at)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not event.buttons() & Qt.MouseButton.LeftButton:
            self._hover(self.link_under(event.position()))
            return
        row, _ = self.grid.place_of(event.position())
        beyond = row - min(max(row, 0), self.contents.lines - 1)
        self.verticalScrollBar().setValue(self.verticalScrollBar().value() + beyond)
        self._select_to(event.position())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        clipboard = QApplication.clipboard()
        selecting = event.button() == Qt.MouseButton.LeftButton
        if selecting and clipboard.supportsSelection() and (text := self.selected_text()):
            clipboard.setText(text, QClipboard.Mode.Selection)

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(None)

    def _hover(self, link: Link | None) -> None:
        if link != self._hovered:
            self._hovered = link
            shape = Qt.CursorShape.PointingHandCursor if link else Qt.CursorShape.IBeamCursor
            self.viewport().setCursor(shape)
            self.viewport().update()
            self.link_hovered.emit(link.address if link else "")

    def _begin_selection(
        self, point: QPointF, unit: Callable[[Screen, Position], Span] | None
    ) -> None:
        self._unit = unit
        self._anchor = self._span_at(point)
        self._select_to(point)

    def _select_to(self, point: QPointF) -> None:
        if self._anchor:
            span = self._anchor.joined(self._span_at(point))
            self._selection = span if span.start != span.stop else None
            self.viewport().update()

    def _span_at(self, point: QPointF) -> Span:
        if self._unit:
            return self._unit(self.contents, self._cell_at(point))
        edge = self._cell_at(point + QPointF(self.grid.cell_width / 2, 0))
        return Span(edge, edge)

    def _cell_at(self, point: QPointF) -> Position:
        row, column = self.grid.place_of(point)
        return Position(
            self.top + min(max(row, 0), self.contents.lines - 1),
            min(max(int(column), 0), self.contents.columns),
        )
