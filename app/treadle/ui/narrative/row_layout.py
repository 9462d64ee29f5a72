"""Where everything in one row goes at one width, and how it is painted."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, cast

from PySide6.QtCore import QPoint, QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QFontMetrics,
    QPainter,
    QTextCursor,
    QTextDocument,
)

from treadle.ui.narrative.documents import Typesetter, plain_text
from treadle.ui.narrative.rows import (
    INDENT,
    Box,
    BoxStyle,
    Form,
    Line,
    Patch,
    Prose,
    Row,
    Rule,
    Span,
    Table,
)
from treadle.ui.theme import theme

_BUTTON_GAP = 8
_BUBBLE_SHARE = 0.85
_LINE_PADDING = 2
_RADIUS = 8
_PATCH_SURFACES = {"+": "added_surface", "-": "removed_surface"}
_PICTURE_TILE = QSize(144, 96)
_FILE_TILE = QSize(184, 48)


class Tint(NamedTuple):
    """Characters that are painted in other colours."""

    start: int
    end: int
    surface: str
    color: str | None = None


class _Look(NamedTuple):
    above: int
    below: int
    padding_x: int
    padding_y: int
    fill: str
    border: str


_LOOKS: dict[BoxStyle, _Look] = {
    "bubble": _Look(16, 4, 12, 8, "selected", "selected"),
    "card": _Look(8, 4, 12, 8, "raised", "border"),
    "attention": _Look(8, 4, 12, 12, "warning_surface", "warning_border"),
    "panel": _Look(4, 6, 12, 4, "raised", "border"),
    "inset": _Look(8, 4, 10, 2, "canvas", "border"),
    "quote": _Look(0, 0, 12, 0, "border", "border"),
}


class RowLayout:
    """All measures are from the row's top left corner."""

    def __init__(
        self,
        row: Row,
        width: int,
        typesetter: Typesetter,
        form_height: Callable[[Form, int], int],
    ) -> None:
        self.row = row
        self.width = width
        self._typesetter = typesetter
        self.document: QTextDocument | None = None
        self.button_rects: list[QRect] = []
        self.tile_rects: list[QRect] = []
        self._matches: tuple[str, list[tuple[int, int]]] = ("", [])
        self._frames: list[tuple[Box, QRect]] = []
        left, top, right = self._open_boxes()
        top += row.above
        self._marker_left = left
        marker = math.ceil(typesetter.width_of(row.marker)) + 4 if row.marker else 0
        left += INDENT if row.fold else max(typesetter.scaled(row.gutter), marker)
        self.origin = QPoint(left, top)
        if row.form:
            height = form_height(row.form, right - left)
        elif row.attachments:
            height = self._flow_tiles(left, top, right)
        elif row.body:
            height = self._place_body(left, top, right)
        else:
            height = self._flow_buttons(left, top, right)
        self.content = QRect(self._marker_left, top, right - self._marker_left, height)
        self.height = self._close_boxes(top + height + row.below)
        self._fit_bubble()

    def _open_boxes(self) -> tuple[int, int, int]:
        left, top, right = self.row.indent, 0, self.width
        for box in self.row.boxes:
            look = _LOOKS[box.style]
            if box.style == "bubble":
                left = right - round(right * _BUBBLE_SHARE)
            # An edge that belongs to another row lies outside this one's clip.
            edge = top + look.above if box.first else -2 * _RADIUS
            self._frames.append((box, QRect(left, edge, right - left, 0)))
            top = edge + look.padding_y if box.first else top
            left += look.padding_x + box.indent
            right -= 0 if box.style == "quote" else look.padding_x
        return left, top, right

    def _close_boxes(self, bottom: int) -> int:
        for box, rect in reversed(self._frames):
            look = _LOOKS[box.style]
            edge = bottom + (look.padding_y if box.last else 4 * _RADIUS)
            rect.setBottom(edge - 1)
            bottom = edge + look.below if box.last else bottom
        return bottom

    def _fit_bubble(self) -> None:
        if self.document and self._frames and self._frames[0][0] == Box("bubble", True, True):
            spare = max(0, self.content.width() - math.ceil(self.document.idealWidth()))
            if self.document.firstBlock().textDirection() == Qt.LayoutDirection.RightToLeft:
                self.document.setTextWidth(self.content.width() - spare)
            self._frames[0][1].adjust(spare, 0, 0, 0)
            self.content.adjust(spare, 0, 0, 0)
            self.origin += QPoint(spare, 0)

    def _place_body(self, left: int, top: int, right: int) -> int:
        row, body = self.row, self.row.body
        if body is None or isinstance(body, Rule):
            return 1
        tall = self._typesetter.button_height
        padding = _LINE_PADDING if isinstance(body, Line) else 0
        first_line = self._typesetter.line_height + 2 * padding
        if any(not button.variant for button in row.buttons):
            padding, first_line = (tall - first_line) // 2 + padding, tall
        elif row.buttons:
            # These have no border, so their label lines up with the text above and below.
            right += 6
        for button_width in reversed(self._button_widths()):
            right -= button_width
            rect = QRect(right, top + (first_line - tall) // 2, button_width, tall)
            self.button_rects.insert(0, rect)
            right -= _BUTTON_GAP
        if isinstance(body, Line) and body.end:
            right -= round(self._typesetter.width_of(Span(body.end))) + 3 * _BUTTON_GAP
        self.document = self._typesetter.document(body, max(INDENT, right - left))
        # Qt sets text a little low in a line of fixed height.
        self.origin += QPoint(0, padding - 1)
        if isinstance(body, Line) and body.at_right:
            self.origin.setX(right - math.ceil(self.document.idealWidth()))
        return math.ceil(self.document.size().height()) + 2 * padding

    def _flow_buttons(self, left: int, top: int, right: int) -> int:
        x, y, tall = left, top, self._typesetter.button_height
        for width in self._button_widths():
            if x > left and x + width > right:
                x, y = left, y + tall + _BUTTON_GAP
            self.button_rects.append(QRect(x, y, min(width, right - left), tall))
            x += width + _BUTTON_GAP
        return y + tall - top

    def _flow_tiles(self, left: int, top: int, right: int) -> int:
        """Each line of them ends at the right edge, as their message does."""
        attachments, scaled = self.row.attachments, self._typesetter.scaled
        tile = _PICTURE_TILE if attachments[0].kind == "image" else _FILE_TILE
        size = QSize(min(scaled(tile.width()), right - left), scaled(tile.height()))
        across, down = size.width() + _BUTTON_GAP, size.height() + _BUTTON_GAP
        in_a_line = (right - left + _BUTTON_GAP) // across
        for number in range(len(attachments)):
            line, place = divmod(number, in_a_line)
            from_right = min(in_a_line, len(attachments) - line * in_a_line) - place
            corner = QPoint(right + _BUTTON_GAP - from_right * across, top + line * down)
            self.tile_rects.append(QRect(corner, size))
        return self.tile_rects[-1].bottom() + 1 - top

    def _button_widths(self) -> list[int]:
        metrics = QFontMetrics(self._typesetter.font)
        return [
            metrics.horizontalAdvance(button.label) + (16 if button.variant else 24)
            for button in self.row.buttons
        ]

    # Text under the pointer.

    @property
    def length(self) -> int:
        return self.document.characterCount() - 1 if self.document else 0

    @cached_property
    def whole_text(self) -> str:
        if self.document and isinstance(self.row.body, Prose):
            # The document spares parsing it again.
            return self.document.toRawText().replace("\u2029", "\n")
        return plain_text(self.row.body)

    def character_at(self, point: QPoint) -> int:
        local = QPointF(point - self.origin)
        if self.document is None or local.y() < 0:
            return 0
        if local.y() >= self.document.size().height():
            return self.length
        return max(0, self.document.documentLayout().hitTest(local, Qt.HitTestAccuracy.FuzzyHit))

    def is_text_at(self, point: QPoint) -> bool:
        if self.document is None:
            return False
        local = QPointF(point - self.origin)
        return self.document.documentLayout().hitTest(local, Qt.HitTestAccuracy.ExactHit) >= 0

    def link_at(self, point: QPoint) -> str:
        if self.document is None:
            return ""
        return self.document.documentLayout().anchorAt(QPointF(point - self.origin))

    def links(self) -> list[str]:
        formats = self.document.allFormats() if self.document else []
        return list(dict.fromkeys(filter(None, (f.toCharFormat().anchorHref() for f in formats))))

    def matches(self, text: str) -> list[tuple[int, int]]:
        if self.document is None or not text or self.row.decoration:
            return []
        if self._matches[0] != text:
            spans: list[tuple[int, int]] = []
            while not (found := self.document.find(text, spans[-1][1] if spans else 0)).isNull():
                spans.append((found.selectionStart(), found.selectionEnd()))
            self._matches = text, spans
        return self._matches[1]

    def top_of(self, character: int) -> int:
        """Of the line that holds this character."""
        assert self.document
        block = self.document.findBlock(character)
        top = self.document.documentLayout().blockBoundingRect(block).top()
        line = block.layout().lineForTextPosition(character - block.position())
        return self.origin.y() + round(top + line.y())

    def cursor(self, start: int, end: int) -> QTextCursor:
        assert self.document
        cursor = QTextCursor(self.document)
        cursor.setPosition(min(start, self.length))
        cursor.setPosition(min(end, self.length), QTextCursor.MoveMode.KeepAnchor)
        return cursor

    def text(self, start: int, end: int) -> str:
        if self.document is None or start >= min(end, self.length):
            return ""
        cursor = self.cursor(start, end)
        if start == 0 and end >= self.length:
            return plain_text(self.row.body)
        if isinstance(table := self.row.body, Table):
            # Qt selects the whole of a table as soon as one end is outside it.
            if start == 0 or end >= self.length:
                return plain_text(table)
            if cursor.hasComplexSelection():
                top, lines, left, columns = cast(tuple[int, ...], cursor.selectedTableCells())
                cells = (line[left : left + columns] for line in table.cells[top : top + lines])
                return plain_text(replace(table, cells=tuple(cells)))
        return cursor.selectedText().replace("\u2029", "\n")

    # Painting.

    def paint(self, painter: QPainter, tints: Sequence[Tint] = ()) -> None:
        painter.setClipRect(0, 0, self.width, self.height)
        for box, rect in self._frames:
            _paint_box(painter, box, rect)
        border = theme().color("border")
        if self.row.divided:
            frame = self._frames[-1][1]
            painter.fillRect(frame.left(), 0, frame.width(), 1, border)
        if isinstance(self.row.body, Rule):
            painter.fillRect(self.content, border)
        if marker := self.row.marker:
            self._paint_label(painter, marker, self._marker_left)
        if self.document is None:
            return
        if isinstance(self.row.body, Line) and self.row.body.end:
            rule = self.row.body.rule
            end = Span(self.row.body.end, "muted" if rule == "border" else rule)
            end_left = self.content.right() + 1 - round(self._typesetter.width_of(end))
            self._paint_label(painter, end, end_left)
            start = self.origin.x() + round(self.document.idealWidth()) + 8
            y = self.content.center().y() + 1
            painter.fillRect(start, y, end_left - 8 - start, 1, theme().color(rule))
        if isinstance(self.row.body, Patch):
            self._paint_changed_lines(painter, self.document, self.row.body)
        self._paint_document(painter, self.document, tints)

    def _paint_changed_lines(
        self, painter: QPainter, document: QTextDocument, patch: Patch
    ) -> None:
        frame = self._frames[-1][1]
        top, block = self.content.top(), document.firstBlock()
        for sign, _ in patch.lines:
            height = block.layout().lineCount() * self._typesetter.line_height
            if surface := _PATCH_SURFACES.get(sign):
                color = theme().color(surface)
                painter.fillRect(frame.left() + 1, top, frame.width() - 2, height, color)
            top, block = top + height, block.next()

    def _paint_label(self, painter: QPainter, label: Span, left: int) -> None:
        painter.setFont(self._typesetter.font)
        painter.setPen(theme().color(label.color))
        # Where Qt puts the baseline in a line of fixed height.
        baseline = self.origin.y() + self._typesetter.line_height * 0.8
        painter.drawText(QPointF(left, baseline), label.text)

    def _paint_document(
        self, painter: QPainter, document: QTextDocument, tints: Sequence[Tint]
    ) -> None:
        selections = []
        for tint in tints:
            selection = QAbstractTextDocumentLayout.Selection()
            selection.cursor = self.cursor(tint.start, tint.end)
            selection.format.setBackground(theme().color(tint.surface))
            if tint.color:
                selection.format.setForeground(theme().color(tint.color))
            selections.append(selection)
        context = QAbstractTextDocumentLayout.PaintContext()
        if selections:
            context.selections = selections
        painter.translate(self.origin)
        document.documentLayout().draw(painter, context)


def _paint_box(painter: QPainter, box: Box, rect: QRect) -> None:
    look = _LOOKS[box.style]
    if box.style == "quote":
        painter.fillRect(rect.left(), rect.top(), 2, rect.height(), theme().color(look.fill))
        return
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(theme().color(look.border))
    painter.setBrush(theme().color(look.fill))
    painter.drawRoundedRect(QRectF(rect).adjusted(0.5, 0.5, -0.5, -0.5), _RADIUS, _RADIUS)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
