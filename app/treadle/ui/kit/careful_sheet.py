"""A sheet for a choice that a stray Enter must not make."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

from treadle.ui.kit.sheet import Sheet


class CarefulSheet(Sheet):
    """Enter presses only the button that has the focus."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
