"""The palette's list, and how its entries look."""

import re

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt, Signal
from PySide6.QtGui import QFontMetrics, QMouseEvent, QPainter
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from treadle.ui.kit.controls import SMALL, font, one_line
from treadle.ui.kit.elide import elided
from treadle.ui.palette.entries import Entry
from treadle.ui.theme import theme

_MIDDLE = Qt.AlignmentFlag.AlignVCenter
_PADDING = 7


class Results(QListWidget):
    chosen = Signal(Entry)

    def __init__(self) -> None:
        super().__init__()
        self.entries: list[Entry] = []
        self.setAccessibleName("Results")
        self.setProperty("role", "palette")
        self.setItemDelegate(_EntryPainter(self))
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMouseTracking(True)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    @property
    def current(self) -> Entry | None:
        return self.entries[self.currentRow()] if self.currentRow() >= 0 else None

    def show_entries(self, entries: list[Entry]) -> None:
        self.clear()
        self.entries = []
        self.extend(entries)
        self.scrollToTop()

    def extend(self, entries: list[Entry]) -> None:
        """Late entries go below, so that Enter still means what the user saw."""
        self.entries += entries
        for entry in entries:
            item = QListWidgetItem(entry.title)
            facts = ". ".join(filter(None, (entry.source, entry.aside)))
            item.setData(Qt.ItemDataRole.AccessibleDescriptionRole, facts)
            if entry.choose is None:
                item.setFlags(Qt.ItemFlag.NoItemFlags)
            self.addItem(item)
        if self.current is None:
            self.step(1)

    def drop_last(self) -> None:
        self.takeItem(self.count() - 1)
        self.entries.pop()

    def step(self, step: int) -> None:
        """A single step goes round at the ends, and a longer one stops there."""
        stops = [place for place, entry in enumerate(self.entries) if entry.choose]
        if not stops:
            return
        place = stops.index(self.currentRow()) + step if self.currentRow() in stops else 0
        place = place % len(stops) if abs(step) == 1 else max(0, min(place, len(stops) - 1))
        self.setCurrentRow(stops[place])
        if place == 0:
            self.scrollToTop()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        index = self.indexAt(event.position().toPoint())
        if index.isValid() and event.button() == Qt.MouseButton.LeftButton:
            self.chosen.emit(self.entries[index.row()])


class _EntryPainter(QStyledItemDelegate):
    def __init__(self, results: Results) -> None:
        super().__init__(results)
        self._results = results
        self._line = QFontMetrics(font()).height()

    def sizeHint(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> QSize:
        lines = 2 if self._results.entries[index.row()].source else 1
        return QSize(0, lines * (self._line + 2) + 2 * _PADDING - 2)

    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        entry = self._results.entries[index.row()]
        line = option.rect.adjusted(10, _PADDING, -10, 0)
        line.setHeight(self._line)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        is_current = index.row() == self._results.currentRow()
        if entry.choose and (is_current or option.state & QStyle.StateFlag.State_MouseOver):
            surface = theme().color("selected")
            surface.setAlphaF(1 if is_current else 0.5)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(surface)
            painter.drawRoundedRect(option.rect, 6, 6)
        painter.setPen(theme().color("muted"))
        painter.setFont(font(SMALL, strong=entry.choose is None))
        if entry.choose is None:
            painter.drawText(line.translated(0, 2), _MIDDLE, entry.title)
        else:
            _paint_entry(painter, line, entry)
        painter.restore()


def _paint_entry(painter: QPainter, line: QRect, entry: Entry) -> None:
    metrics = painter.fontMetrics()
    source = elided(one_line(entry.source), metrics, line.width())
    painter.drawText(line.translated(0, line.height() + 2), _MIDDLE, source)
    aside = elided(one_line(entry.aside), metrics, line.width() // 2)
    painter.drawText(line, _MIDDLE | Qt.AlignmentFlag.AlignRight, aside)
    rest = line.adjusted(0, 0, -metrics.horizontalAdvance(aside) - 16, 0)
    for text, marked in _pieces(entry):
        painter.setFont(font(strong=marked))
        painter.setPen(theme().color("accent" if marked else "text"))
        shown = elided(text, painter.fontMetrics(), rest.width())
        painter.drawText(rest, _MIDDLE, shown)
        if shown != text:
            break
        rest.setLeft(rest.left() + painter.fontMetrics().horizontalAdvance(shown))


def _pieces(entry: Entry) -> list[tuple[str, bool]]:
    """The title on one line, cut where a match starts or ends."""
    pieces, done = [], 0
    for start, end in entry.marks:
        pieces += [(entry.title[done:start], False), (entry.title[max(start, done) : end], True)]
        done = max(done, end)
    pieces.append((entry.title[done:], False))
    return [(re.sub(r"\s+", " ", text), marked) for text, marked in pieces if text]
