"""Where cells are, in the theme's monospace font, and how they are painted."""

import math
from collections.abc import Iterator
from itertools import groupby

from PySide6.QtCore import QPointF, QRectF, QSize
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter
from pyte.screens import Char

from treadle.ui.terminal import colours
from treadle.ui.terminal.rows import BLANK, Row
from treadle.ui.theme import theme
from treadle_engine.contracts.terminals import TerminalSize

PADDING = 8
_MOST_ROWS, _MOST_COLUMNS = 1000, 2000
# The top and the height of each, as shares of a cell. A font's own leave seams in a QR code.
_BLOCKS = {"█": (0.0, 1.0), "▀": (0.0, 0.5), "▄": (0.5, 0.5)}


class Grid:
    """Rows here are counted from the top of the view."""

    def __init__(self) -> None:
        self.font = theme().mono_font()
        self.font.setKerning(False)
        for ligatures in ("liga", "calt"):
            self.font.setFeature(QFont.Tag(ligatures), 0)
        metrics = QFontMetricsF(self.font)
        self.cell_width = metrics.horizontalAdvance("M")
        # No roomier than the font, or the lines of a drawn box would not meet.
        self.cell_height = math.ceil(metrics.height())
        self._ascent = metrics.ascent()

    def cells_in(self, size: QSize) -> TerminalSize:
        rows = (size.height() - 2 * PADDING) // self.cell_height
        columns = int((size.width() - 2 * PADDING) / self.cell_width)
        return TerminalSize(
            rows=min(max(rows, 1), _MOST_ROWS), columns=min(max(columns, 2), _MOST_COLUMNS)
        )

    def pixels_for(self, size: TerminalSize) -> QSize:
        width = math.ceil(size.columns * self.cell_width)
        return QSize(width + 2 * PADDING, size.rows * self.cell_height + 2 * PADDING)

    def box(self, row: int, column: int, cells: int = 1) -> QRectF:
        left, top = PADDING + column * self.cell_width, PADDING + row * self.cell_height
        return QRectF(left, top, cells * self.cell_width, self.cell_height)

    def place_of(self, point: QPointF) -> tuple[int, float]:
        row = math.floor((point.y() - PADDING) / self.cell_height)
        return row, (point.x() - PADDING) / self.cell_width

    def paint_row(self, painter: QPainter, number: int, row: Row, selected: range) -> None:
        selection = theme().color("selection")
        runs = list(_runs(row, selected))
        for column, cells in runs:
            surface = QColor(colours.background(cells[0]))
            painter.fillRect(self.box(number, column, len(cells)), surface)
        if selected:
            painter.fillRect(self.box(number, selected.start, len(selected)), selection)
        for column, cells in runs:
            behind = selection.name() if column in selected else colours.background(cells[0])
            self.paint_text(painter, self.box(number, column, len(cells)), cells, behind)

    def paint_text(self, painter: QPainter, box: QRectF, cells: list[Char], behind: str) -> None:
        """The cells have one style."""
        style = cells[0]
        asked = colours.foreground(style)
        painter.setPen(QColor(colours.readable(asked, behind)))
        painter.setFont(self._font_for(style))
        baseline = box.top() + self._ascent
        text = "".join(cell.data for cell in cells)
        if text.isascii() and len(text) == len(cells):
            painter.drawText(QPointF(box.left(), baseline), text)
            return
        # Other characters may come from a font of another width, so each is put in its cell.
        for index, cell in enumerate(cells):
            left = box.left() + index * self.cell_width
            if cell.data in _BLOCKS:
                top, height = (share * self.cell_height for share in _BLOCKS[cell.data])
                block = QRectF(left, box.top() + top, self.cell_width, height)
                painter.fillRect(block, QColor(asked))
            else:
                painter.drawText(QPointF(left, baseline), str(cell.data))

    def paint_cursor(
        self, painter: QPainter, number: int, row: Row, column: int, focused: bool
    ) -> None:
        cell, following = (*row.cells[column : column + 2], BLANK, BLANK)[:2]
        box = self.box(number, column, 1 if following.data else 2)
        colour = theme().color("accent" if focused else "muted")
        if focused:
            painter.fillRect(box, colour)
            self.paint_text(painter, box, [Char(cell.data, reverse=True)], colour.name())
        else:
            painter.setPen(colour)
            painter.drawRect(box.adjusted(0, 0, -1, -1))

    def paint_composition(self, painter: QPainter, number: int, column: int, text: str) -> None:
        """What an input method has not committed yet."""
        box = self.box(number, column)
        box.setWidth(QFontMetricsF(self.font).horizontalAdvance(text))
        painter.fillRect(box, theme().color("selection"))
        painter.setFont(self._font_for(Char("", underscore=True)))
        painter.setPen(theme().color("text"))
        painter.drawText(QPointF(box.left(), box.top() + self._ascent), text)

    def paint_underline(self, painter: QPainter, number: int, columns: range) -> None:
        box = self.box(number, columns.start, len(columns))
        box.setTop(box.bottom() - 1)
        painter.fillRect(box, theme().color("accent"))

    def _font_for(self, style: Char) -> QFont:
        font = QFont(self.font)
        font.setBold(style.bold)
        font.setItalic(style.italics)
        font.setUnderline(style.underscore)
        font.setStrikeOut(style.strikethrough)
        return font


def _runs(row: Row, selected: range) -> Iterator[tuple[int, list[Char]]]:
    """Each stretch of cells that look alike, with its first column."""
    for _, run in groupby(enumerate(row.cells), lambda each: (each[1][1:], each[0] in selected)):
        columns, cells = zip(*run, strict=True)
        yield columns[0], list(cells)
