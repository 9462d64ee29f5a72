"""A word that something was done, with the way back. It never takes the focus."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QPoint, QTimer
from PySide6.QtGui import QAccessible, QAccessibleEvent
from PySide6.QtWidgets import QFrame, QWidget

from treadle.ui.kit.controls import SMALL, Button, ElidedLabel, label
from treadle.ui.kit.layouts import column, height_at, row

_WIDTH = 400
_FROM_TOP = 56


class UndoToast(QFrame):
    def __init__(
        self, over: QWidget, text: str, detail: str, undo: Callable[[], object], seconds: int
    ) -> None:
        window = over.window()
        for earlier in window.findChildren(UndoToast):
            earlier.dismiss()
        super().__init__(window)
        self._over = over
        self.setProperty("role", "popover")
        self.setAccessibleName(f"{text} {detail}".strip())
        close = Button("×", self.dismiss, "quiet", name="Dismiss")
        top = row(ElidedLabel(text), Button("Undo", undo, "link"), close, spacing=2)
        top.setStretch(0, 1)
        lines = column(top, on=self, spacing=0, margins=(12, 6, 6, 10 if detail else 6))
        if detail:
            lines.addWidget(label(detail, "muted", scale=SMALL, wrap=True))
        self.show()
        self._place()
        over.installEventFilter(self)
        QAccessible.updateAccessibility(QAccessibleEvent(self, QAccessible.Event.Alert))
        QTimer.singleShot(seconds * 1000, self, self.dismiss)

    def dismiss(self) -> None:
        self.hide()
        self.deleteLater()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False

    def _place(self) -> None:
        """Below the headers, whose tabs and buttons stay within reach."""
        corner = QPoint((self._over.width() - _WIDTH) // 2, _FROM_TOP)
        self.move(self._over.mapTo(self.window(), corner))
        self.resize(_WIDTH, height_at(self, _WIDTH))
