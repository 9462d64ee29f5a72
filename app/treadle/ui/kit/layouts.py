"""Rows, columns and a line that wraps."""

from PySide6.QtCore import QEvent, QObject, QRect, QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QLayoutItem,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

STRETCH = None
Part = QWidget | QLayout | None
Margins = tuple[int, int, int, int]


def row(
    *parts: Part, on: QWidget | None = None, spacing: int = 8, margins: Margins = (0, 0, 0, 0)
) -> QBoxLayout:
    return _fill(QHBoxLayout(), parts, on, spacing, margins)


def column(
    *parts: Part, on: QWidget | None = None, spacing: int = 8, margins: Margins = (0, 0, 0, 0)
) -> QBoxLayout:
    return _fill(QVBoxLayout(), parts, on, spacing, margins)


def _fill(
    layout: QBoxLayout, parts: tuple[Part, ...], on: QWidget | None, spacing: int, margins: Margins
) -> QBoxLayout:
    layout.setSpacing(spacing)
    layout.setContentsMargins(*margins)
    if on is not None:
        on.setLayout(layout)
    for part in parts:
        if part is STRETCH:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout


def centred(widget: QWidget, width: int, *, margins: Margins = (20, 0, 20, 0)) -> QBoxLayout:
    """A row in which the widget takes all the room there is, up to `width`."""
    widget.setMaximumWidth(width)
    layout = row(spacing=0, margins=margins)
    layout.addStretch(0)
    layout.addWidget(widget, 1)
    layout.addStretch(0)
    return layout


def clear(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear(inner)


class Scroller(QScrollArea):
    """Scrolls its content up and down. With `up_to`, it is only as tall as the content."""

    def __init__(self, content: QWidget, *, up_to: int | None = None) -> None:
        super().__init__()
        self._content = content
        self._up_to = up_to
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setWidgetResizable(True)
        self.setWidget(content)
        content.setAutoFillBackground(False)
        self.viewport().setAutoFillBackground(False)
        if up_to is not None:
            self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)

    def sizeHint(self) -> QSize:
        if self._up_to is None:
            return super().sizeHint()
        return QSize(0, min(height_at(self._content, self.width()), self._up_to))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._offer_bar()
        super().resizeEvent(event)

    def _offer_bar(self) -> None:
        # Left to itself the bar would narrow the text, which would then need it.
        fits = height_at(self._content, self.width()) <= self.height()
        bar = Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(bar.ScrollBarAlwaysOff if fits else bar.ScrollBarAsNeeded)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, min(self.sizeHint().height(), 40))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # A scroll area filters its content's events, but does not pass on its new size.
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize):
            self.updateGeometry()
            self._offer_bar()
        return super().eventFilter(watched, event)


def height_at(widget: QWidget, width: int) -> int:
    if widget.hasHeightForWidth():
        return widget.heightForWidth(width)
    return widget.sizeHint().height()


class WrappingRow(QLayout):
    """Places its widgets left to right, and starts a new line when the next does not fit."""

    _sizes: list[tuple[QLayoutItem, int, int]] | None = None
    """Of those that show. Qt asks for them many times over in one pass."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._items: list[QLayoutItem] = []
        self.setContentsMargins(0, 0, 0, 0)

    def addItem(self, item: QLayoutItem) -> None:
        self._items.append(item)
        self._sizes = None

    def count(self) -> int:
        return len(self._items)

    def itemAt(self, index: int) -> QLayoutItem | None:
        return self._items[index] if index < len(self._items) else None

    def takeAt(self, index: int) -> QLayoutItem | None:
        self._sizes = None
        return self._items.pop(index) if index < len(self._items) else None

    def invalidate(self) -> None:
        self._sizes = None
        super().invalidate()

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        return max((y + height for _, (_, y, _, height) in self._places(width)), default=0)

    def sizeHint(self) -> QSize:
        return QSize(0, self._line_height())

    def setGeometry(self, rect: QRect) -> None:
        super().setGeometry(rect)
        for item, place in self._places(rect.width()):
            item.setGeometry(QRect(*place).translated(rect.topLeft()))

    def _measured(self) -> list[tuple[QLayoutItem, int, int]]:
        if self._sizes is None:
            hints = [(item, item.sizeHint()) for item in self._items if not item.isEmpty()]
            self._sizes = [(item, hint.width(), hint.height()) for item, hint in hints]
        return self._sizes

    def _line_height(self) -> int:
        return max((height for *_, height in self._measured()), default=0)

    def _places(self, room: int) -> list[tuple[QLayoutItem, tuple[int, int, int, int]]]:
        places = []
        x, y, height = 0, 0, self._line_height()
        for item, wanted, _ in self._measured():
            width = min(wanted, room)
            if x + width > room:
                x, y = 0, y + height
            places.append((item, (x, y, width, height)))
            x += width
        return places
