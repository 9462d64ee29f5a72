"""How the sidebar's rows look."""

import time
from collections.abc import Sequence

from PySide6.QtCore import QObject, QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QPen, QRegion
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from treadle.ui import wording
from treadle.ui.kit.controls import SMALL, font, one_line
from treadle.ui.kit.elide import elided
from treadle.ui.sidebar.row import Mark, Row
from treadle.ui.sidebar.rows import Index, Rows
from treadle.ui.theme import theme

_ROW_HEIGHT = 28
_PLUS_WIDTH = 28
_PROJECT_GAP = 12
_TITLE_LEFT = 28
_INDENT = 16
_DEEPEST_INDENT = 4
_WIDEST_HOST = 116
_DOT_TOKENS = {"needs_you": "warning", "failed": "danger", "unread": "accent"}
_MIDDLE = Qt.AlignmentFlag.AlignVCenter


def plus_rect(row: QRect) -> QRect:
    """Where a row has its button: for a new thread, or to refresh a group."""
    left, top = row.right() - _PLUS_WIDTH + 1, row.bottom() - _ROW_HEIGHT + 1
    return QRect(left, top, _PLUS_WIDTH, _ROW_HEIGHT)


def mark_area(rect: QRect, row: Row) -> QRect:
    """The part of a row that has its mark, for a thread without any of its words."""
    width = _indented(rect, row).left() - rect.left() if row.kind == "thread" else rect.width()
    return QRect(rect.left(), rect.top(), width, rect.height())


class RowPainter(QStyledItemDelegate):
    def __init__(self, rows: Rows, parent: QObject) -> None:
        super().__init__(parent)
        self._rows = rows
        self.exposed = QRegion()
        """What is being painted. Qt hands over every row between its first and its last."""
        self.measure()

    def measure(self) -> None:
        self._height = max(_ROW_HEIGHT, QFontMetrics(font()).height() + 8)
        self._caption_height = QFontMetrics(font(SMALL)).height()

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        row = self._rows.rows[index.row()]
        return QSize(0, self._height_of(row) + _PROJECT_GAP * (row.kind == "project"))

    def _height_of(self, row: Row) -> int:
        return self._height + self._caption_height * bool(row.caption)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row = self._rows.rows[index.row()]
        rect = QRect(option.rect)
        if not self.exposed.intersects(rect):
            return
        rect.setTop(rect.bottom() - self._height_of(row) + 1)
        hovered = bool(option.state & QStyle.StateFlag.State_MouseOver)
        is_open = row.id == self._rows.open_thread
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if is_open or (hovered and (row.kind != "remark" or row.revalidates)):
            _paint_surface(painter, rect, 1 if is_open else 0.5)
        if row.kind == "thread" and not self.exposed.intersects(_indented(rect, row)):
            middle = rect.top() + self._height / 2
            _paint_mark(painter, QPointF(_indented(rect, row).left() - 12, middle), row.mark)
        elif row.caption:
            _paint_thread(painter, rect.adjusted(0, 0, 0, -self._caption_height), row)
            painter.setFont(font(SMALL))
            below = _indented(rect, row).adjusted(0, self._height - 6, 0, -4)
            _paint_title(painter, below, row.caption, _host_token(row))
        elif row.kind == "thread":
            _paint_thread(painter, rect, row)
        elif row.kind == "elsewhere":
            _paint_group(painter, rect, row, hovered)
        elif row.kind == "project":
            _paint_project(painter, rect, row, hovered)
        else:
            painter.setFont(font(SMALL))
            rest = _paint_asides(painter, _indented(rect, row), [(row.aside, "accent")])
            _paint_title(painter, rest, row.title, "muted")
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


def _paint_project(painter: QPainter, rect: QRect, row: Row, hovered: bool) -> None:
    middle = QRectF(rect).center().y()
    rest = rect.adjusted(8, 0, -_PLUS_WIDTH - 16 * bool(row.mark or not row.host), 0)
    if row.host:
        rest = _paint_host(painter, rest, row)
    painter.setFont(font(strong=True))
    end = _paint_title(painter, rest.adjusted(0, 0, -20, 0), row.title)
    if hovered or row.collapsed:
        _paint_chevron(painter, QPointF(end + 10, middle), row.collapsed)
    _paint_mark(painter, QPointF(rect.right() - _PLUS_WIDTH - 6, middle), row.mark)
    painter.setFont(font(1.1))
    painter.setPen(theme().color("text" if hovered else "muted"))
    plus = QRect(plus_rect(rect).left(), rect.top(), _PLUS_WIDTH, rect.height())
    painter.drawText(plus, Qt.AlignmentFlag.AlignCenter, "+")


def _paint_host(painter: QPainter, rect: QRect, row: Row) -> QRect:
    """Returns the room that is left. A long name gives way to the state."""
    painter.setFont(font(SMALL))
    metrics = painter.fontMetrics()
    before, after = ("", f" · {row.absence.state}") if row.absence else ("on ", "")
    room = _WIDEST_HOST - metrics.horizontalAdvance(before + after)
    text = before + elided(row.host, metrics, room) + after
    painter.setPen(theme().color(_host_token(row)))
    painter.drawText(rect, _MIDDLE | Qt.AlignmentFlag.AlignRight, text)
    return rect.adjusted(0, 0, -metrics.horizontalAdvance(text), 0)


def _host_token(row: Row) -> str:
    return row.absence.tone if row.absence else "muted"


def _paint_chevron(painter: QPainter, centre: QPointF, collapsed: bool) -> None:
    corners = [(-3.5, -1.5), (0, 2), (3.5, -1.5)]
    painter.setPen(QPen(theme().color("muted"), 1.3))
    painter.drawPolyline(
        [centre + (QPointF(y, x) if collapsed else QPointF(x, y)) for x, y in corners]
    )


def _paint_group(painter: QPainter, rect: QRect, row: Row, hovered: bool) -> None:
    middle, rest = QRectF(rect).center().y(), _indented(rect, row)
    _paint_mark(painter, QPointF(rest.left() - 12, middle), row.mark)
    painter.setFont(font())
    end = _paint_title(painter, rest.adjusted(0, 0, -_PLUS_WIDTH - 12, 0), row.title, "muted")
    _paint_chevron(painter, QPointF(end + 10, middle), row.collapsed)
    if row.collapsed:
        painter.setFont(font(SMALL))
        _paint_asides(painter, rest, [(row.aside, "muted")])
    else:
        centre = QPointF(QRectF(plus_rect(rect)).center().x(), middle)
        _paint_refresh(painter, centre, "text" if hovered else "muted")


def _paint_refresh(painter: QPainter, centre: QPointF, token: str) -> None:
    painter.setPen(QPen(theme().color(token), 1.2))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawArc(QRectF(centre.x() - 4.5, centre.y() - 4.5, 9, 9), 30 * 16, 310 * 16)
    painter.drawPolyline([centre + QPointF(x, y) for x, y in ((4.5, -5.5), (4.5, -1.8), (1, -1.8))])


def _paint_thread(painter: QPainter, rect: QRect, row: Row) -> None:
    rest = _indented(rect, row)
    _paint_mark(painter, QPointF(rest.left() - 12, QRectF(rect).center().y()), row.mark)
    painter.setFont(font(SMALL))
    rest = _paint_asides(painter, rest, _asides(row))
    painter.setFont(font(strong=row.thread is not None and row.thread.unread))
    _paint_title(painter, rest, row.title)


def _asides(row: Row) -> Sequence[tuple[str, str]]:
    if (thread := row.thread) is None:
        return []
    counts = wording.line_counts(thread.added, thread.removed)
    if row.absence and not row.caption and thread.status not in ("idle", "failed"):
        return [(row.absence.state, row.absence.tone)]
    if thread.manager:
        return [("manager", "muted"), *counts]
    if counts or (row.caption and not row.host) or not thread.runs:
        return counts
    return [(wording.age(thread.updated_at), "muted")]


def _indented(rect: QRect, row: Row) -> QRect:
    return rect.adjusted(_TITLE_LEFT + min(row.depth, _DEEPEST_INDENT) * _INDENT, 0, -8, 0)


def _paint_asides(painter: QPainter, rect: QRect, asides: Sequence[tuple[str, str]]) -> QRect:
    """Returns the room that is left for the title."""
    rest, metrics = QRect(rect), painter.fontMetrics()
    if metrics.horizontalAdvance(" ".join(text for text, _ in asides)) > rest.width() / 2:
        # The title matters more, and the tooltip has these.
        asides = []
    for text, token in reversed([each for each in asides if each[0]]):
        painter.setPen(theme().color(token))
        painter.drawText(rest, _MIDDLE | Qt.AlignmentFlag.AlignRight, text)
        rest.setRight(rest.right() - metrics.horizontalAdvance(text) - 4)
    return rest.adjusted(0, 0, -4, 0)


def _paint_title(painter: QPainter, rect: QRect, title: str, token: str = "text") -> int:
    """Returns where the text ends."""
    shown = elided(one_line(title), painter.fontMetrics(), rect.width())
    painter.setPen(theme().color(token))
    painter.drawText(rect, _MIDDLE, shown)
    return rect.left() + painter.fontMetrics().horizontalAdvance(shown)


def _paint_mark(painter: QPainter, centre: QPointF, mark: Mark | None) -> None:
    circle = QRectF(centre.x() - 4, centre.y() - 4, 8, 8)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    if mark == "working":
        painter.setPen(QPen(theme().color("accent"), 1.5))
        degrees = int(time.monotonic() * 300) % 360
        painter.drawArc(circle.adjusted(-0.5, -0.5, 0.5, 0.5), -degrees * 16, 270 * 16)
    elif mark == "out_of_reach":
        # It stands still, since nothing is known of the run just now.
        painter.setPen(QPen(theme().color("muted"), 1.5))
        painter.drawArc(circle.adjusted(-0.5, -0.5, 0.5, 0.5), 45 * 16, 270 * 16)
    elif mark == "queued":
        painter.setPen(QPen(theme().color("muted"), 1.5))
        painter.drawEllipse(circle)
    elif mark == "pinned":
        painter.setPen(QPen(theme().color("muted"), 1.2))
        painter.setBrush(theme().color("muted"))
        painter.drawEllipse(centre + QPointF(1.5, -1.5), 2, 2)
        painter.drawLine(centre, centre + QPointF(-3.5, 3.5))
    elif mark == "collides":
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme().color("warning"))
        painter.drawPolygon([centre + QPointF(x, y) for x, y in ((0, -4.5), (5, 4), (-5, 4))])
    elif mark:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme().color(_DOT_TOKENS[mark]))
        painter.drawEllipse(circle)
