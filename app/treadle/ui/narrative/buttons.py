"""The narrative's real buttons. A click never gives one the focus: only Tab does."""

import time
from collections.abc import Callable

from PySide6.QtCore import QMargins, QPointF, QRect, QRectF, Qt, QTimer
from PySide6.QtGui import QCursor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QPushButton, QWidget

from treadle.ui.kit.controls import restyle
from treadle.ui.narrative.intents import Intent
from treadle.ui.narrative.rows import Button
from treadle.ui.theme import theme

REACTION_SECONDS = 0.6
_NEAR = QMargins(48, 48, 48, 48)
_CONFIRMATION_MILLISECONDS = 1500


class IntentButton(QPushButton):
    def __init__(self, intent: Intent, perform: Callable[[Intent], None], parent: QWidget) -> None:
        super().__init__(parent)
        self.intent = intent
        self._perform = perform
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        # Outside a dialog this only lets Enter press the button that has the focus.
        self.setAutoDefault(True)
        self.clicked.connect(self._on_click)

    def _on_click(self) -> None:
        self._perform(self.intent)


class RowButton(IntentButton):
    def __init__(self, button: Button, perform: Callable[[Intent], None], parent: QWidget) -> None:
        super().__init__(button.intent, perform, parent)
        self._label = button.label.replace("&", "&&")
        self._armed_at = 0.0
        self._rect = QRect()
        self.setText(self._label)
        self.setProperty("variant", button.variant)
        self.setAccessibleDescription(button.about)

    @property
    def armed(self) -> bool:
        return time.monotonic() >= self._armed_at

    def place(self, rect: QRect, *, unforeseen: bool) -> None:
        """A button that comes to the pointer unforeseen ignores a click already on its way."""
        is_new_here = self.isHidden() or rect != self._rect
        self._rect = rect
        self._show_text(self.text())
        if unforeseen and is_new_here and self._is_near_pointer():
            self._armed_at = time.monotonic() + REACTION_SECONDS
            self.setDown(False)

    def _is_near_pointer(self) -> bool:
        pointer = self.mapFromGlobal(QCursor.pos())
        return self.isDown() or self.rect().marginsAdded(_NEAR).contains(pointer)

    def confirm(self, text: str) -> None:
        self._show_text(text)
        QTimer.singleShot(_CONFIRMATION_MILLISECONDS, self, self._restore_label)

    def _restore_label(self) -> None:
        self._show_text(self._label)

    def _show_text(self, text: str) -> None:
        """It grows to the left for a text that is longer than its label."""
        width_of = self.fontMetrics().horizontalAdvance
        self.setText(text)
        self.setGeometry(
            self._rect.adjusted(min(0, width_of(self._label) - width_of(text)), 0, 0, 0)
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.armed:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.armed:
            super().mouseMoveEvent(event)


class Disclosure(IntentButton):
    """Lies over a whole line and opens or closes it. It paints only the chevron."""

    is_open = False

    def __init__(self, intent: Intent, perform: Callable[[Intent], None], parent: QWidget) -> None:
        super().__init__(intent, perform, parent)
        self.setProperty("role", "disclosure")
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.hasFocus():
                painter.setPen(theme().color("accent"))
                painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
            pen = QPen(theme().color("text" if self.underMouse() else "muted"), 1.3)
            pen.setCapStyle(Qt.PenCapStyle.RoundCap)
            painter.setPen(pen)
            painter.translate(8, self.height() / 2)
            painter.rotate(90 if self.is_open else 0)
            painter.drawPolyline([QPointF(-1.5, -3.5), QPointF(2, 0), QPointF(-1.5, 3.5)])


class JumpButton(QPushButton):
    """Floats over the bottom of the view while the latest item, or a decision, is out of sight."""

    def __init__(self, view: QWidget) -> None:
        super().__init__(view)
        self._view = view
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAutoDefault(True)
        self.hide()

    def offer(self, label: str, *, urgent: bool) -> None:
        if self.text() != label:
            self.setText(label)
            restyle(self, "variant", "primary" if urgent else "")
            self.adjustSize()
        self.move(
            (self._view.width() - self.width()) // 2, self._view.height() - self.height() - 12
        )
        self.show()

    def withdraw(self) -> None:
        if self.hasFocus():
            self._view.setFocus()
        self.hide()
