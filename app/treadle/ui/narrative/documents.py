"""Writes a row's body into a text document, in the theme's fonts and colours."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import (
    QFont,
    QFontMetricsF,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFrameFormat,
    QTextOption,
    QTextTableCellFormat,
    QTextTableFormat,
)

from treadle.ui.kit.controls import SMALL
from treadle.ui.narrative.code_colors import highlighted
from treadle.ui.narrative.markdown import inline_spans
from treadle.ui.narrative.rows import Body, Code, Line, Patch, Prose, Span, Table, Text
from treadle.ui.theme import theme

_LINE_SPACING = 1.25
_USUAL_LINE_HEIGHT = 20
_HEADING_SCALES = {1: 1.3, 2: 1.15, 3: 1.05}
_ALIGNMENTS = {
    "left": Qt.AlignmentFlag.AlignLeft,
    "center": Qt.AlignmentFlag.AlignHCenter,
    "right": Qt.AlignmentFlag.AlignRight,
}


def plain_text(body: Body | None) -> str:
    """The text that the body shows, with no layout."""
    match body:
        case Text() | Line():
            return _joined(body.spans)
        case Prose():
            return _joined(inline_spans(body))
        case Code():
            return body.source
        case Patch():
            return "\n".join(_joined(spans) for _, spans in body.lines)
        case Table():
            return "\n".join("\t".join(map(plain_text, line)) for line in body.cells)
    return ""


def _joined(spans: Sequence[Span]) -> str:
    return "".join(span.text for span in spans)


class Typesetter:
    """Make a new one when the theme or the workspace changes."""

    def __init__(self, workspace: str = "") -> None:
        self.workspace = workspace
        self.font = theme().ui_font()
        self._mono = theme().mono_font()
        prose_line = round(QFontMetricsF(self.font).height() * _LINE_SPACING)
        self.line_height = max(prose_line, theme().mono_line_height())
        self.button_height = max(28, self.line_height + 8)
        self._formats: dict[tuple[object, ...], QTextCharFormat] = {}
        self._option = QTextOption()
        self._option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self._option.setTabStopDistance(4 * QFontMetricsF(self._mono).horizontalAdvance(" "))

    def document(self, body: Body, width: int) -> QTextDocument:
        document = QTextDocument()
        document.setUndoRedoEnabled(False)
        document.setDocumentMargin(0)
        document.setDefaultFont(self.font)
        document.setDefaultTextOption(self._option)
        cursor = QTextCursor(document)
        cursor.beginEditBlock()
        match body:
            case Text():
                self._write(cursor, body.spans)
            case Line():
                self._write(cursor, self._elided(body.spans, width))
            case Prose():
                scale = _HEADING_SCALES.get(body.heading, 1)
                self._write(cursor, inline_spans(body, self.workspace), scale)
            case Code():
                self._write(cursor, highlighted(body))
            case Patch():
                self._write_patch(cursor, body)
            case Table():
                self._write_table(cursor, body)
        cursor.endEditBlock()
        document.setTextWidth(-1 if isinstance(body, Line) else width)
        return document

    def scaled(self, pixels: int) -> int:
        """A measure that holds text, for the size of font that the user has."""
        return round(pixels * self.line_height / _USUAL_LINE_HEIGHT)

    def width_of(self, span: Span) -> float:
        return QFontMetricsF(self._format(span).font()).horizontalAdvance(span.text)

    def _elided(self, spans: Sequence[Span], width: int) -> list[Span]:
        room = width - sum(self.width_of(span) for span in spans if not span.elides)
        fitted = []
        for span in spans:
            if span.elides:
                metrics = QFontMetricsF(self._format(span).font())
                text = metrics.elidedText(span.text, Qt.TextElideMode.ElideRight, room)
                span = replace(span, text=text)
                room -= metrics.horizontalAdvance(text)
            fitted.append(span)
        return fitted

    def _write(
        self,
        cursor: QTextCursor,
        spans: Sequence[Span],
        scale: float = 1,
        block: QTextBlockFormat | None = None,
    ) -> None:
        block = block or QTextBlockFormat()
        fixed = QTextBlockFormat.LineHeightTypes.FixedHeight.value
        block.setLineHeight(round(self.line_height * scale), fixed)
        if spans and spans[0].mono:
            block.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
        cursor.setBlockFormat(block)
        for span in spans:
            cursor.insertText(span.text, self._format(span, scale))

    def _write_patch(self, cursor: QTextCursor, patch: Patch) -> None:
        for number, (_, spans) in enumerate(patch.lines):
            if number:
                cursor.insertBlock()
            self._write(cursor, spans)

    def _write_table(self, cursor: QTextCursor, body: Table) -> None:
        # A document keeps an empty block on either side of a table.
        flat = QTextBlockFormat()
        flat.setLineHeight(0, QTextBlockFormat.LineHeightTypes.FixedHeight.value)
        cursor.setBlockFormat(flat)
        look = QTextTableFormat()
        look.setBorder(0)
        look.setCellSpacing(0)
        look.setBorderCollapse(True)
        table = cursor.insertTable(len(body.cells), len(body.alignments), look)
        cell_look = QTextTableCellFormat()
        cell_look.setPadding(4)
        cell_look.setLeftPadding(0)
        cell_look.setRightPadding(20)
        cell_look.setBottomBorder(1)
        cell_look.setBottomBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
        cell_look.setBottomBorderBrush(theme().color("border"))
        for row, line in enumerate(body.cells):
            for column, (prose, alignment) in enumerate(zip(line, body.alignments, strict=True)):
                spans = inline_spans(prose, self.workspace)
                if row == 0:
                    spans = [replace(span, bold=True) for span in spans]
                block = QTextBlockFormat()
                block.setAlignment(_ALIGNMENTS[alignment])
                cell = table.cellAt(row, column)
                cell.setFormat(cell_look)
                self._write(cell.firstCursorPosition(), spans, block=block)

    def _format(self, span: Span, scale: float = 1) -> QTextCharFormat:
        scale *= SMALL if span.small else 1
        style = (span.color, span.mono, span.bold, span.italic, span.struck, span.surface, scale)
        if (look := self._formats.get(style)) is None:
            font = QFont(self._mono if span.mono else self.font)
            font.setPointSizeF(font.pointSizeF() * scale)
            font.setWeight(QFont.Weight.DemiBold if span.bold else QFont.Weight.Normal)
            font.setItalic(span.italic)
            font.setStrikeOut(span.struck)
            look = self._formats[style] = QTextCharFormat()
            look.setFont(font)
            look.setForeground(theme().color(span.color))
            if span.surface:
                look.setBackground(theme().color(span.surface))
        if span.link:
            look = QTextCharFormat(look)
            look.setAnchor(True)
            look.setAnchorHref(span.link)
        return look
