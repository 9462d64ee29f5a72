"""The list above the composer. It never takes focus: typing goes on in the editor."""

from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent, QMouseEvent
from PySide6.QtWidgets import QFrame, QWidget

from treadle.ui.kit.controls import SMALL, ElidedLabel, restyle
from treadle.ui.kit.layouts import clear, column, row
from treadle_engine.contracts.threads import Thread

MOST = 8
_FRAME_HEIGHT = 16
_ROW_PADDING = 10


class Suggestion(NamedTuple):
    title: str
    detail: str
    text: str
    """What goes into the message."""
    thread: Thread | None = None
    """The one whose excerpt goes with it."""


class SuggestionList(QFrame):
    picked = Signal(object)

    def __init__(self, anchor: QWidget) -> None:
        super().__init__(anchor.window())
        self.suggestions: list[Suggestion] = []
        self._anchor = anchor
        self._rows: list[_Row] = []
        self._place = 0
        self.setProperty("role", "popover")
        self.setAccessibleName("Suggestions")
        self._column = column(on=self, spacing=0, margins=(4, 4, 4, 4))
        anchor.destroyed.connect(self.deleteLater)

    @property
    def current(self) -> Suggestion | None:
        return self.suggestions[self._place] if self.suggestions else None

    def offer(self, suggestions: list[Suggestion], note: str = "") -> None:
        corner = self._anchor.mapTo(self.window(), QPoint(0, 0))
        room = (corner.y() - _FRAME_HEIGHT) // (self.fontMetrics().height() + _ROW_PADDING)
        self.suggestions = suggestions = suggestions[: max(room, 1)]
        clear(self._column)
        self._rows = [_Row(each.title, each.detail) for each in suggestions]
        for each, made in zip(suggestions, self._rows, strict=True):
            made.pressed.connect(partial(self.picked.emit, each))
        for made in self._rows or [_Row("", note)]:
            self._column.addWidget(made)
            made.show()
        self._place = 0
        self.step(0)
        height = self.sizeHint().height()
        self.setGeometry(corner.x(), corner.y() - height - 4, self._anchor.width(), height)
        self.raise_()
        self.show()

    def step(self, by: int) -> None:
        if not self.suggestions:
            return
        self._place = (self._place + by) % len(self.suggestions)
        for place, each in enumerate(self._rows):
            restyle(each, "chosen", place == self._place)
        if QAccessible.isActive():
            title, detail = self.suggestions[self._place][:2]
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, f"{title} {detail}"))


class _Row(QFrame):
    pressed = Signal()

    def __init__(self, title: str, detail: str) -> None:
        super().__init__()
        self.setProperty("role", "suggestion")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        line = row(on=self, margins=(8, 4, 8, 4))
        if title:
            line.addWidget(ElidedLabel(title))
        line.addWidget(ElidedLabel(detail, "muted", scale=SMALL), 1)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.pressed.emit()
