"""Labels, buttons and frames in the window's style. All of them show text as it is."""

import html
from collections.abc import Callable
from typing import Literal

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QFont, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QLabel, QPushButton, QWidget

from treadle.ui.kit.elide import elided
from treadle.ui.theme import theme

Tone = Literal["text", "muted", "success", "warning", "danger"]
Variant = Literal["bordered", "primary", "quiet", "link"]

SMALL = 0.92
TITLE = 1.5
_TOOLTIP_CHARS = 600


def font(scale: float = 1, *, strong: bool = False) -> QFont:
    scaled = theme().ui_font()
    scaled.setPointSizeF(scaled.pointSizeF() * scale)
    if strong:
        scaled.setWeight(QFont.Weight.DemiBold)
    return scaled


def label(
    text: str = "",
    tone: Tone = "text",
    *,
    scale: float = 1,
    strong: bool = False,
    wrap: bool = False,
) -> QLabel:
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setProperty("tone", tone)
    made.setFont(font(scale, strong=strong))
    if wrap:
        made.setWordWrap(True)
        # Otherwise one long word, such as a path, would widen the window.
        made.setMinimumWidth(1)
    return made


def paragraph(text: str = "", tone: Tone = "text", *, scale: float = 1) -> QLabel:
    """A wrapped label whose text can be copied."""
    made = label(text, tone, scale=scale, wrap=True)
    made.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return made


class ElidedLabel(QLabel):
    """One line that gives way when room is short. Its tooltip holds the rest."""

    def __init__(
        self,
        text: str = "",
        tone: Tone = "text",
        *,
        scale: float = 1,
        strong: bool = False,
        elide: Qt.TextElideMode = Qt.TextElideMode.ElideRight,
    ) -> None:
        super().__init__()
        self._elide = elide
        self._whole = ""
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("tone", tone)
        self.setFont(font(scale, strong=strong))
        self.setText(text)

    def setText(self, text: str) -> None:
        if text != self._whole:
            self._whole = text
            super().setText(one_line(text))
            self.setToolTip(tooltip(text))

    def sizeHint(self) -> QSize:
        return super().sizeHint() + QSize(2, 0)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        shown = elided(self.text(), self.fontMetrics(), self.width(), self._elide)
        with QPainter(self) as painter:
            painter.setPen(theme().color(self.property("tone")))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, shown)


class Button(QPushButton):
    """Takes focus from the keyboard only, so a click never pulls it out of the composer."""

    def __init__(
        self,
        text: str = "",
        on_click: Callable[[], object] | None = None,
        variant: Variant = "bordered",
        *,
        name: str = "",
    ) -> None:
        super().__init__(text.replace("&", "&&"))
        self.setProperty("variant", variant)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        # Enter presses the focused button.
        self.setAutoDefault(True)
        self.setAccessibleName(name)
        if on_click:
            self.clicked.connect(lambda: on_click())


def frame(role: str) -> QFrame:
    """A surface or a divider, styled by its role in the stylesheet."""
    made = QFrame()
    made.setProperty("role", role)
    return made


def restyle(widget: QWidget, name: str, value: str | bool) -> None:
    """Change a property that the stylesheet selects on."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)
        widget.update()


def tooltip(text: str) -> str:
    """Qt guesses whether a tooltip is HTML, so make it HTML that shows the text unchanged."""
    if not text:
        return ""
    shown = text if len(text) <= _TOOLTIP_CHARS else text[:_TOOLTIP_CHARS] + "…"
    return f'<p style="white-space: pre-wrap">{html.escape(shown)}</p>'


def one_line(text: str) -> str:
    return " ".join(text[:_TOOLTIP_CHARS].split())
