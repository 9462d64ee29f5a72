"""How the viewer's rows are measured and drawn."""

from typing import Literal, NamedTuple

from PySide6.QtCore import QPointF, QRect, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QTextCharFormat, QTextLayout, QTextOption

from treadle.ui import wording
from treadle.ui.evidence.colouring import Colouring, Stretch
from treadle.ui.evidence.files import DiffFile, Row
from treadle.ui.evidence.patch import Line
from treadle.ui.kit.controls import SMALL, font
from treadle.ui.theme import theme

GAP = 8
"""Above each heading, as part of its row."""
_PAD = 12
_BAR = 12
_LAYOUTS_KEPT = 400
_DIGITS_FOR_WORDS = 36
"""A narrower heading keeps its room for the path. The menu has the same acts."""
_MOST_GUESSED_LINES = 60
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_LONGEST_WORD = 32
_SURFACES = {"added": "added_surface", "removed": "removed_surface"}
_SIGNS = {"added": ("+", "success"), "removed": ("−", "danger")}

Act = Literal["open", "revert", "revert_hunk", "edit", "remove"]


class Spot(NamedTuple):
    """A word on a row that can be clicked."""

    act: Act
    title: str
    rect: QRect


class RowPainter:
    def __init__(self) -> None:
        self.acts: set[Act] = set()
        self.digits = 2
        self.scrolled = 0
        self.take_fonts()

    def take_fonts(self) -> None:
        self._mono, self._small, self._strong = theme().mono_font(), font(SMALL), font(strong=True)
        self._plain = font()
        self._layouts: dict[tuple[Colouring, int, range], QTextLayout] = {}
        self.line_height = theme().mono_line_height()
        self.digit = QFontMetrics(self._mono).horizontalAdvance("0")
        self.heading_height = QFontMetrics(self._strong).height() + 16
        self._option = QTextOption()
        self._option.setTabStopDistance(4 * self.digit)
        self._option.setTextDirection(Qt.LayoutDirection.LeftToRight)

    @property
    def gutter(self) -> int:
        return (self.digits + 4) * self.digit

    def height(self, row: Row, width: int) -> int:
        if row.kind == "lines":
            return self.line_height
        if row.kind == "fold":
            return self.line_height + 4
        if row.kind == "heading":
            return GAP + self.heading_height
        if row.kind == "loading" and row.file:
            changed = row.file.change.added + row.file.change.removed
            return min(changed + 2, _MOST_GUESSED_LINES) * self.line_height
        box = self._text_box(row, QRect(0, 0, width, 100))
        bounds = QFontMetrics(self._font_of(row)).boundingRect(box, _wrapping(row), row.text)
        return bounds.height() + (4 if row.kind == "aside" else 16)

    def spots(self, row: Row, rect: QRect) -> list[Spot]:
        """From the right."""
        offered: list[tuple[Act, str]] = []
        right = rect.right() - 6
        roomy = rect.width() >= _DIGITS_FOR_WORDS * self.digit
        if row.kind == "heading" and row.file and row.file.open and roomy:
            offered, right = [("revert", "Revert"), ("open", "Open")], right - 2 * self.digit
            if row.file.change.status == "deleted":
                offered.pop()
        elif row.hunk is not None:
            offered = [("revert_hunk", "Revert hunk")]
        elif row.comment:
            offered = [("remove", "×"), ("edit", "Edit")]
        spots = []
        height = min(rect.height(), self.heading_height)
        for act, title in offered:
            if act in self.acts:
                width = QFontMetrics(self._small).horizontalAdvance(title) + 12
                right -= width
                spots.append(Spot(act, title, QRect(right, rect.top(), width, height)))
        return spots

    def cell_rect(self, row: Row, rect: QRect, side: int) -> QRect:
        if len(row.cells) < 2:
            return rect
        half = rect.width() // 2
        return rect.adjusted(half, 0, 0, 0) if side else rect.adjusted(0, 0, half - rect.width(), 0)

    def width_of(self, line: Line) -> int:
        text = f"{line.shown}  {line.remark}".rstrip().expandtabs(4)
        return QFontMetrics(self._mono).horizontalAdvance(text)

    def column_at(self, line: Line, cell: QRect, x: int) -> int:
        layout = self._layout(line.shown, [])
        units = layout.lineAt(0).xToCursor(x - cell.left() - self.gutter + self.scrolled)
        column = len(line.shown.encode("utf-16-le")[: 2 * units].decode("utf-16-le", "ignore"))
        return len(line.text) if column >= len(line.shown) else column

    def paint(self, painter: QPainter, row: Row, rect: QRect, pointed: Act | None) -> None:
        """Any row but one of lines."""
        spots = self.spots(row, rect)
        if row.kind == "heading" and row.file:
            self._paint_heading(painter, row, row.file, rect, spots)
        elif row.kind in ("fold", "loading"):
            line = QRect(rect.left(), rect.top(), rect.width(), self.line_height + 4)
            if row.kind == "fold":
                painter.fillRect(rect, theme().color("raised"))
                _write(painter, line.adjusted(_PAD, 0, 0, 0), "⋯" * bool(row.fold), self._small)
            _write(painter, line.adjusted(self.gutter, 0, 0, 0), row.text, self._small)
        else:
            box = self._text_box(row, rect)
            if row.comment:
                bar = QRect(box.left() - _BAR, rect.top() + 6, 2, rect.height() - 12)
                painter.fillRect(bar, theme().color("accent"))
            token = "text" if row.kind in ("comment", "title") else "muted"
            if row.kind == "title":
                box.adjust(0, _PAD, 0, 0)
            _write(painter, box, row.text, self._font_of(row), token, _wrapping(row))
        for spot in spots:
            token = "accent" if spot.act == pointed else "muted"
            _write(painter, spot.rect, spot.title, self._small, token, Qt.AlignmentFlag.AlignCenter)

    def paint_line(
        self, painter: QPainter, row: Row, side: int, rect: QRect, selected: range, pointed: bool
    ) -> None:
        line, cell = row.cells[side], self.cell_rect(row, rect, side)
        if line is None or row.colouring is None:
            painter.fillRect(cell, theme().color("raised"))
            return
        if line.kind in _SURFACES:
            painter.fillRect(cell, theme().color(_SURFACES[line.kind]))
        number = line.old if len(row.cells) == 2 and side == 0 else line.number
        gutter = QRect(cell.left(), cell.top(), self.gutter - self.digit, cell.height())
        numbers = gutter.adjusted(0, 0, -2 * self.digit, 0)
        _write(painter, numbers, str(number), self._mono, "muted", _RIGHT)
        if pointed:
            plus = gutter.adjusted(numbers.width() + 2, 1, 3, -1)
            painter.fillRect(plus, theme().color("primary"))
            _write(painter, plus, "+", self._mono, "on_primary", Qt.AlignmentFlag.AlignCenter)
        elif line.kind in _SIGNS:
            sign, token = _SIGNS[line.kind]
            _write(painter, gutter, sign, self._mono, token, _RIGHT)

        layout = self._coloured(line, row.colouring, selected)
        top = cell.top() + (cell.height() - layout.lineAt(0).height()) / 2
        painter.save()
        painter.setClipRect(cell.adjusted(self.gutter, 0, -1, 0), Qt.ClipOperation.IntersectClip)
        painter.setPen(theme().color("text"))
        layout.draw(painter, QPointF(cell.left() + self.gutter - self.scrolled, top))
        painter.restore()

    def _coloured(self, line: Line, colouring: Colouring, selected: range) -> QTextLayout:
        key = (colouring, line.key, selected)
        if key in self._layouts:
            return self._layouts[key]
        if len(self._layouts) > _LAYOUTS_KEPT:
            self._layouts.clear()
        text = f"{line.shown}  {line.remark}" if line.remark else line.shown
        inks = [*colouring.syntax(line), Stretch(len(line.shown), len(text), "muted")]
        marks = [*colouring.words(line), Stretch(selected.start, selected.stop, "selection")]
        formats = [_format(text, ink, behind=False) for ink in inks if ink.end > ink.start]
        formats += [_format(text, mark, behind=True) for mark in marks if mark.end > mark.start]
        self._layouts[key] = self._layout(text, formats)
        return self._layouts[key]

    def _layout(self, text: str, formats: list[QTextLayout.FormatRange]) -> QTextLayout:
        layout = QTextLayout(text, self._mono)
        layout.setTextOption(self._option)
        layout.setFormats(formats)
        layout.beginLayout()
        layout.createLine()
        layout.endLayout()
        return layout

    def _paint_heading(
        self, painter: QPainter, row: Row, file: DiffFile, rect: QRect, spots: list[Spot]
    ) -> None:
        painter.fillRect(rect, theme().color("raised"))
        if file.open:
            painter.fillRect(rect.adjusted(0, rect.height() - 1, 0, 0), theme().color("border"))
        box = rect.adjusted(_PAD, 0, -_PAD, 0)
        _write(painter, box, "⌄" if file.open else "›", self._plain, "muted", _RIGHT)
        box.setRight(spots[-1].rect.left() - 4 if spots else box.right() - 2 * self.digit)
        for text, token in reversed(wording.line_counts(file.change.added, file.change.removed)):
            _write(painter, box, text, self._plain, token, _RIGHT)
            box.adjust(0, 0, -QFontMetrics(self._plain).horizontalAdvance(text) - 8, 0)
        flags = " · ".join(file.flags)
        strong, small = QFontMetrics(self._strong), QFontMetrics(self._small)
        room = box.width() - min(small.horizontalAdvance(flags) + 8, box.width() // 3)
        path = strong.elidedText(row.text, Qt.TextElideMode.ElideLeft, room)
        _write(painter, box, path, self._strong, "text")
        box.adjust(strong.horizontalAdvance(path) + 8, 0, 0, 0)
        flags = small.elidedText(flags, Qt.TextElideMode.ElideRight, box.width() + 2)
        _write(painter, box, flags, self._small, "warning" if file.change.line_endings else "muted")

    def _text_box(self, row: Row, rect: QRect) -> QRect:
        if row.comment:
            spots = self.spots(row, rect)
            right = spots[-1].rect.left() - rect.right() if spots else -_PAD
            return rect.adjusted(2 * _PAD + _BAR, 0, right, 0)
        return rect.adjusted(_PAD, 0, -_PAD, 0) if row.file else rect.adjusted(2, 0, 0, 0)

    def _font_of(self, row: Row) -> QFont:
        return {"title": self._strong, "comment": self._plain}.get(row.kind, self._small)


def _wrapping(row: Row) -> int:
    long = any(len(word) > _LONGEST_WORD for word in row.text.split())
    return _LEFT | (Qt.TextFlag.TextWrapAnywhere if long else Qt.TextFlag.TextWordWrap)


def _write(
    painter: QPainter, box: QRect, text: str, face: QFont, token: str = "muted", flags: int = _LEFT
) -> None:
    painter.setFont(face)
    painter.setPen(theme().color(token))
    painter.drawText(box, flags, text)


def _format(text: str, stretch: Stretch, *, behind: bool) -> QTextLayout.FormatRange:
    look = QTextCharFormat()
    look.setForeground(theme().color("text" if behind else stretch.token))
    if behind:
        look.setBackground(theme().color(stretch.token))
    made = QTextLayout.FormatRange()
    made.start = _units(text[: stretch.start])
    made.length = _units(text[stretch.start : stretch.end])
    made.format = look
    return made


def _units(text: str) -> int:
    """Qt counts text in UTF-16."""
    return len(text.encode("utf-16-le")) // 2
