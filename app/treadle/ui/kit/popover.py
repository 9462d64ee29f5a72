"""A card that opens beside a button, to explain something or to offer choices."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QPoint, QSize, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QLayout, QWidget
from shiboken6 import isValid

from treadle.ui.kit.controls import SMALL, Button, ElidedLabel, Tone, frame, label
from treadle.ui.kit.layouts import STRETCH, Scroller, column, height_at, row
from treadle.ui.theme import theme

_GAP = 8
_PADDING = 4


class Popover(QWidget):
    """Covers the window, so that a click beside the card closes it."""

    def __init__(self, anchor: QWidget, name: str, width: int = 380) -> None:
        super().__init__(anchor.window())
        self._anchor = anchor
        self._width = width
        self._focus_before = self.window().focusWidget() or anchor
        self._content = QWidget()
        self._rows = column(on=self._content, spacing=0)
        self._scroller = Scroller(self._content)
        self._card = frame("popover")
        self._card.setParent(self)
        column(self._scroller, on=self._card, margins=(_PADDING,) * 4)
        self.setAccessibleName(name)

    def add_heading(self, text: str) -> None:
        self.add(row(label(text, "muted", scale=SMALL, strong=True, wrap=True)))

    def add_note(self, text: str, tone: Tone = "muted") -> None:
        self.add(row(label(text, tone, scale=SMALL, wrap=True)))

    def add_divider(self) -> None:
        divider = frame("divider")
        divider.setFixedHeight(1)
        self._rows.addLayout(column(divider, margins=(0, 4, 0, 4)))

    def add(self, layout: QLayout) -> None:
        layout.setContentsMargins(9, 6, 9, 6)
        self._rows.addLayout(layout)

    def add_option(
        self,
        title: str,
        choose: Callable[[], object],
        *,
        detail: str = "",
        aside: str = "",
        aside_tone: Tone = "muted",
        chosen: bool = False,
    ) -> None:
        option = Option(title, detail, aside, aside_tone, chosen)
        option.clicked.connect(self.dismiss)
        option.clicked.connect(lambda: choose())
        self._rows.addWidget(option)

    def open(self) -> None:
        self.window().installEventFilter(self)
        self._anchor.installEventFilter(self)
        self.show()
        self._place()
        options = self.findChildren(Option)
        first = next((option for option in options if option.chosen), None)
        self._focus(first or next(iter(self._stops()), self))

    def dismiss(self) -> None:
        if self.isAncestorOf(self.window().focusWidget()) and isValid(self._focus_before):
            self._focus_before.setFocus()
        self.hide()
        self.deleteLater()

    def _place(self) -> None:
        self.setGeometry(self.window().rect())
        corner = self._anchor.mapTo(self.window(), QPoint(0, 0))
        above = corner.y() - 2 * _GAP
        below = self.height() - corner.y() - self._anchor.height() - 2 * _GAP
        border = 2 * (_PADDING + 1)
        wanted = height_at(self._content, self._width - border) + border
        height = min(wanted, max(above, below))
        top = corner.y() + self._anchor.height() + 4 if below > above else corner.y() - 4 - height
        left = max(_GAP, min(corner.x(), self.width() - self._width - _GAP))
        self._card.setGeometry(left, top, self._width, height)

    def _stops(self) -> list[QWidget]:
        return [
            child
            for child in self._content.findChildren(QWidget)
            if child.focusPolicy() & Qt.FocusPolicy.TabFocus and child.isVisible()
        ]

    def _focus(self, widget: QWidget) -> None:
        widget.setFocus()
        self._scroller.ensureWidgetVisible(widget, 0, 0)

    def focusNextPrevChild(self, forward: bool) -> bool:
        if stops := self._stops():
            focused = self.focusWidget()
            place = stops.index(focused) if focused in stops else -1
            self._focus(stops[(place + (1 if forward else -1)) % len(stops)])
        return True

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.dismiss()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self._card.geometry().contains(event.position().toPoint()):
            self.dismiss()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # The card would be out of place, or its choices would be for something that has gone.
        if event.type() == (QEvent.Type.Hide if watched is self._anchor else QEvent.Type.Resize):
            self.dismiss()
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(0, 0, 0, 10 if theme().dark else 3))
            for spread in range(1, 9):
                shadow = self._card.geometry().adjusted(-spread, 3 - spread, spread, 3 + spread)
                painter.drawRoundedRect(shadow, 8 + spread, 8 + spread)


class Option(Button):
    def __init__(self, title: str, detail: str, aside: str, aside_tone: Tone, chosen: bool) -> None:
        super().__init__(name=title)
        self.chosen = chosen
        self.setProperty("role", "option")
        facts = ["Chosen" if chosen else "", aside, detail]
        self.setAccessibleDescription(". ".join(filter(None, facts)))
        heading = row(ElidedLabel(title, strong=chosen), spacing=6)
        if chosen:
            heading.addWidget(label("✓", "muted"))
        heading.addLayout(row(STRETCH, label(aside, aside_tone, scale=SMALL)), 1)
        self._lines = column(heading, on=self, spacing=2, margins=(9, 6, 9, 6))
        if detail:
            self._lines.addWidget(label(detail, "muted", scale=SMALL, wrap=True))

    def sizeHint(self) -> QSize:
        return self._lines.sizeHint()

    def minimumSizeHint(self) -> QSize:
        return self._lines.minimumSize()
