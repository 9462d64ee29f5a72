"""One file's diff, with line numbers and added and removed colours."""

from collections.abc import Iterator

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent, QSyntaxHighlighter
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from treadle.ui.evidence.patch import Line, read_patch
from treadle.ui.theme import theme

# A longer diff scrolls by itself, rather than as one very tall widget.
_TALLEST_LINES = 300
_SCROLLING_LINES = 30
_SURFACES = {"added": "added_surface", "removed": "removed_surface"}
_SIGNS = {"added": ("+", "success"), "removed": ("−", "danger")}


class DiffView(QPlainTextEdit):
    def __init__(self, path: str, patch: str) -> None:
        super().__init__()
        self.lines = list(read_patch(patch))
        self.setProperty("role", "bare")
        self.setAccessibleName(f"Changes to {path}")
        self.setReadOnly(True)
        self.setTabChangesFocus(True)
        self.setTextInteractionFlags(
            Qt.TextInteractionFlag.TextSelectableByMouse
            | Qt.TextInteractionFlag.TextSelectableByKeyboard
        )
        self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.setFont(theme().mono_font())
        digit = self.fontMetrics().horizontalAdvance("0")
        self.setTabStopDistance(4 * digit)
        self.setPlainText("\n".join(line.text for line in self.lines))
        self._notes = _MutedNotes(self)

        highest = max((line.number or 0 for line in self.lines), default=0)
        self._gutter = _Gutter(self)
        self._gutter.setFixedWidth((max(len(str(highest)), 2) + 3) * digit + 4)
        self.setViewportMargins(self._gutter.width(), 0, 0, 0)
        self.updateRequest.connect(self._repaint_gutter)
        shown = len(self.lines) if len(self.lines) <= _TALLEST_LINES else _SCROLLING_LINES
        line_height = self.blockBoundingRect(self.document().firstBlock()).height()
        if len(self.lines) == 1:
            line_height -= self.document().documentMargin()
        self.setFixedHeight(int(shown * line_height) + 20)

    def visible_lines(self) -> Iterator[tuple[Line, QRectF]]:
        block = self.firstVisibleBlock()
        top = self.blockBoundingGeometry(block).translated(self.contentOffset()).top()
        while block.isValid() and top < self.viewport().height():
            # Asking for the block's bounds lays it out.
            self.blockBoundingRect(block)
            height = block.layout().boundingRect().height()
            yield self.lines[block.blockNumber()], QRectF(0, top, self.width(), height)
            top += height
            block = block.next()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            for line, rect in self.visible_lines():
                _paint_surface(painter, line, rect)
        super().paintEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._gutter.setFixedHeight(self.viewport().height())

    def _repaint_gutter(self) -> None:
        self._gutter.update()


class _Gutter(QWidget):
    def __init__(self, view: DiffView) -> None:
        super().__init__(view)
        self._view = view

    def paintEvent(self, event: QPaintEvent) -> None:
        right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        with QPainter(self) as painter:
            painter.setFont(self._view.font())
            digit = painter.fontMetrics().horizontalAdvance("0")
            for line, rect in self._view.visible_lines():
                _paint_surface(painter, line, rect)
                rect.setWidth(self.width())
                painter.setPen(theme().color("muted"))
                painter.drawText(rect.adjusted(0, 0, -2 * digit, 0), right, str(line.number or ""))
                if line.kind in _SIGNS:
                    sign, token = _SIGNS[line.kind]
                    painter.setPen(theme().color(token))
                    painter.drawText(rect, right, sign)


class _MutedNotes(QSyntaxHighlighter):
    def __init__(self, view: DiffView) -> None:
        super().__init__(view.document())
        self._lines = view.lines
        theme().changed.connect(self.rehighlight)

    def highlightBlock(self, text: str) -> None:
        if self._lines[self.currentBlock().blockNumber()].kind == "note":
            self.setFormat(0, len(text), theme().color("muted"))


def _paint_surface(painter: QPainter, line: Line, rect: QRectF) -> None:
    if line.kind in _SURFACES:
        painter.fillRect(rect, theme().color(_SURFACES[line.kind]))
