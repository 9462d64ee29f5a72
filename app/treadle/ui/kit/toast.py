"""A brief word that something was done, when nothing else on screen shows it."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QAccessible, QAccessibleEvent
from PySide6.QtWidgets import QFrame, QWidget

from treadle.ui.kit.controls import ElidedLabel
from treadle.ui.kit.layouts import row

_SHOWN_MILLISECONDS = 5000
_FROM_TOP = 56


class Toast(QFrame):
    def __init__(self, over: QWidget, text: str) -> None:
        window = over.window()
        for earlier in window.findChildren(Toast):
            earlier.deleteLater()
        super().__init__(window)
        self.setProperty("role", "popover")
        self.setAccessibleName(text)
        row(ElidedLabel(text), on=self, margins=(12, 8, 12, 8))
        self.setMaximumWidth(window.width() - 32)
        self.adjustSize()
        self.move(window.width() - self.width() - 16, _FROM_TOP)
        self.show()
        QAccessible.updateAccessibility(QAccessibleEvent(self, QAccessible.Event.Alert))
        QTimer.singleShot(_SHOWN_MILLISECONDS, self, self.deleteLater)
