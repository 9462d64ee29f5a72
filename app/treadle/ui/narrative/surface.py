"""The scrolling column: it paints rows, and takes the pointer."""

import html
from functools import partial

from PySide6.QtCore import QElapsedTimer, QEvent, QPoint, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QClipboard,
    QContextMenuEvent,
    QFocusEvent,
    QHelpEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextCursor,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QApplication, QFrame, QMenu, QToolTip, QWidget

from treadle.ui.kit.lexers import lexers
from treadle.ui.narrative.highlights import Highlights
from treadle.ui.narrative.links import linked_thread
from treadle.ui.narrative.pictures import Pictures
from treadle.ui.narrative.row_cursor import RowCursor
from treadle.ui.narrative.row_layout import RowLayout, Tint
from treadle.ui.narrative.scroller import Placed, Scroller
from treadle.ui.narrative.selection import Selection
from treadle.ui.theme import theme

COLUMN_WIDTH = 760
_MARGIN = 20
LINE_STEP = 24
_DRAG_SCROLL_MILLISECONDS = 30
_LINK_CHARS = 60
_BY_KEYBOARD = (
    Qt.FocusReason.TabFocusReason,
    Qt.FocusReason.BacktabFocusReason,
    Qt.FocusReason.ShortcutFocusReason,
)


class Surface(QAbstractScrollArea):
    moved = Signal(bool)
    """The rows on screen were placed anew, and whether the user scrolled them there."""
    end_requested = Signal(bool)
    """True for the latest item, and False for the first."""
    link_activated = Signal(str)

    def __init__(self, scroller: Scroller, parent: QWidget | None) -> None:
        super().__init__(parent)
        self.scroller = scroller
        self.selection = Selection(scroller)
        self.highlights = Highlights(self.viewport())
        self.row_cursor = RowCursor(scroller)
        self.is_pointed_at = False
        """It was given the focus by a click, so the arrow keys scroll."""
        self.left = _MARGIN
        self._bar: QWidget | None = None
        self._pictures = Pictures()
        self._drawn: set[tuple[int, RowLayout]] = set()
        self._pressed_at: QPoint | None = None
        self._pointer = QPoint()
        self._wheel_remainder = 0.0
        self._since_double_click = QElapsedTimer()
        self._drag_scroll = QTimer(self, interval=_DRAG_SCROLL_MILLISECONDS)
        self._drag_scroll.timeout.connect(self._scroll_towards_pointer)
        # With click focus, Qt would also take it from the composer for a click on a button here.
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setMouseTracking(True)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self._measure()
        lexers().made.connect(self._colour_code)

    def repaint_rows(self, by_user: bool) -> None:
        """Most chunks of a reply change one row and move none, so only that is painted."""
        viewport = self.viewport()
        before, self._drawn = self._drawn, {(y, layout) for _, y, layout in self.scroller.visible}
        if by_user or self.hasFocus() or not before:
            viewport.update()
        elif changed := before ^ self._drawn:
            top = min(y for y, _ in changed)
            bottom = max(y + layout.height for y, layout in changed)
            viewport.update(0, top, viewport.width(), bottom - top)

    def scroll_by(self, pixels: int) -> None:
        self.scroller.scroll_by(pixels)
        self.moved.emit(True)

    def copy(self) -> None:
        if text := self.selection.text():
            QApplication.clipboard().setText(text)

    def select_all(self) -> None:
        self.selection.select_all()
        self.viewport().update()

    def show_bar(self, bar: QWidget | None) -> None:
        """A strip above the rows, or none."""
        if self._bar and self._bar is not bar:
            self._bar.hide()
        self._bar = bar
        self.setViewportMargins(0, bar.sizeHint().height() if bar else 0, 0, 0)
        if bar:
            self._measure()
            bar.show()

    def _measure(self) -> None:
        # From the whole width, so that the column stays put when the scroll bar appears.
        self.scroller.width = max(200, min(COLUMN_WIDTH, self.width() - 2 * _MARGIN))
        self.scroller.height = self.viewport().height()
        self.left = (self.width() - self.scroller.width) // 2
        if self._bar:
            self._bar.setGeometry(self.left, 0, self.scroller.width, self.viewportMargins().top())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._measure()
        self.scroller.settle()
        self.moved.emit(False)

    def _colour_code(self) -> None:
        self.scroller.forget_code()
        self.scroller.settle()
        self.moved.emit(False)

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        """The scroll bar only pictures the position, which the scroller holds."""

    def paintEvent(self, event: QPaintEvent) -> None:
        self._pictures.keep_only(each.layout for each in self.scroller.visible)
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), theme().color("canvas"))
            for number, y, layout in self.scroller.visible:
                if y <= event.rect().bottom() and y + layout.height > event.rect().top():
                    painter.save()
                    painter.translate(self.left, y)
                    self._paint_row(painter, number, layout)
                    painter.restore()
            if self.hasFocus() and not self.is_pointed_at:
                self._paint_focus(painter)

    def _paint_row(self, painter: QPainter, number: int, layout: RowLayout) -> None:
        tints = self.highlights.tints(layout)
        if selected := self.selection.within(number):
            tints.append(Tint(*selected, "selection"))
        if tints or layout.row.position == self.highlights.flashed:
            self.highlights.paint_behind(painter, layout)
            layout.paint(painter, tints)
        else:
            self._pictures.paint(painter, layout, self.devicePixelRatioF())

    def _paint_focus(self, painter: QPainter) -> None:
        painter.setPen(theme().color("accent"))
        if placed := self.row_cursor.placed:
            ring = QRectF(placed.layout.content.translated(self.left, placed.y))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.drawRoundedRect(ring.adjusted(-5.5, -0.5, 5.5, 0.5), 6, 6)
        else:
            painter.drawRect(self.viewport().rect().adjusted(0, 0, -1, -1))

    def focusInEvent(self, event: QFocusEvent) -> None:
        if event.reason() in _BY_KEYBOARD:
            self.is_pointed_at = False
            self.row_cursor.enter(from_below=True)
        self.viewport().update()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.viewport().update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        notches = event.angleDelta().y() / 120
        # X11 drivers report pixel deltas that are not pixels.
        exact = 0 if QApplication.platformName() == "xcb" else event.pixelDelta().y()
        self._wheel_remainder -= exact or notches * QApplication.wheelScrollLines() * LINE_STEP
        if pixels := int(self._wheel_remainder):
            self._wheel_remainder -= pixels
            self.scroll_by(pixels)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        self.is_pointed_at = True
        self.setFocus(Qt.FocusReason.MouseFocusReason)
        point = self._in_column(event.position().toPoint())
        clicks = self._since_double_click
        if clicks.isValid() and not clicks.hasExpired(QApplication.doubleClickInterval()):
            self.selection.select_unit(point, QTextCursor.SelectionType.BlockUnderCursor)
        else:
            self._pressed_at = point
            extend = Qt.KeyboardModifier.ShiftModifier in event.modifiers()
            self.selection.move_to(point, extend=extend)
        self.viewport().update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            point = self._in_column(event.position().toPoint())
            self.selection.select_unit(point, QTextCursor.SelectionType.WordUnderCursor)
            self._since_double_click.start()
            self.viewport().update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = self._in_column(event.position().toPoint())
        if self._pressed_at is None:
            self.viewport().setCursor(self._shape_at(self._pointer))
            return
        self.selection.move_to(self._pointer, extend=True)
        self.viewport().update()
        if not self._drag_scroll.isActive():
            self._drag_scroll.start()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        pressed_at, self._pressed_at = self._pressed_at, None
        self._drag_scroll.stop()
        if self.selection.bounds():
            if QApplication.clipboard().supportsSelection():
                QApplication.clipboard().setText(self.selection.text(), QClipboard.Mode.Selection)
        elif pressed_at is not None and (link := self._link_at(pressed_at)):
            self.link_activated.emit(link)

    @property
    def has_cursor(self) -> bool:
        """The keyboard is on a row. That lasts while a menu or the palette has the focus."""
        focused = self.window().focusWidget()
        return focused is self and not self.is_pointed_at

    @property
    def is_selecting(self) -> bool:
        return self._pressed_at is not None

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Copy", self.copy).setEnabled(self.selection.bounds() is not None)
        point, at = self._in_column(event.pos()), event.globalPos()
        placed = self._row_at(point)
        if event.reason() == QContextMenuEvent.Reason.Keyboard and self.row_cursor.placed:
            placed = self.row_cursor.placed
            corner = placed.layout.content.topLeft() + QPoint(self.left, max(0, placed.y))
            at = self.viewport().mapToGlobal(corner + QPoint(0, LINE_STEP))
            for link in placed.layout.links():
                name = "that thread" if linked_thread(link) else link[:_LINK_CHARS]
                label = f"Open {name}".replace("&", "&&")
                menu.addAction(label, partial(self.link_activated.emit, link))
        elif (link := self._link_at(point)) and not linked_thread(link):
            menu.addAction("Copy link", lambda: QApplication.clipboard().setText(link))
        self.extend_menu(menu, placed.layout.row.position if placed else None)
        menu.addAction("Select all", self.select_all)
        menu.popup(at)

    def extend_menu(self, menu: QMenu, position: int | None) -> None:
        """Add what can be done with the selection, or with the item at this position."""

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            # The label of a link can say anything, so its real target is one hover away.
            link = self._link_at(self._in_column(event.pos()))
            link = "Open that thread" if linked_thread(link) else link
            tip = f"<nobr>{html.escape(link[:300])}</nobr>" if link else ""
            QToolTip.showText(event.globalPos(), tip, self)
            return True
        return super().viewportEvent(event)

    def _scroll_towards_pointer(self) -> None:
        y = self._pointer.y()
        if beyond := min(0, y) or max(0, y - self.scroller.height):
            self.scroll_by(beyond)
            self.selection.move_to(self._pointer, extend=True)

    def _in_column(self, point: QPoint) -> QPoint:
        return point - QPoint(self.left, 0)

    def _row_at(self, point: QPoint) -> Placed | None:
        visible = self.scroller.visible
        return next(
            (each for each in visible if 0 <= point.y() - each.y < each.layout.height), None
        )

    def _link_at(self, point: QPoint) -> str:
        placed = self._row_at(point)
        return placed.layout.link_at(point - QPoint(0, placed.y)) if placed else ""

    def _shape_at(self, point: QPoint) -> Qt.CursorShape:
        if self._link_at(point):
            return Qt.CursorShape.PointingHandCursor
        placed = self._row_at(point)
        on_text = placed and placed.layout.is_text_at(point - QPoint(0, placed.y))
        return Qt.CursorShape.IBeamCursor if on_text else Qt.CursorShape.ArrowCursor
