"""A number that can be typed, or stepped down and up."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSpinBox, QWidget

from treadle.ui.kit.controls import Button
from treadle.ui.kit.layouts import row


class Stepper(QWidget):
    def __init__(self, name: str, least: int, most: int, *, step: int = 1, unit: str = "") -> None:
        super().__init__()
        self.number = QSpinBox(minimum=least, maximum=most, singleStep=step, suffix=unit)
        self.number.setAccessibleName(name)
        self.number.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.number.setAlignment(Qt.AlignmentFlag.AlignCenter)
        # Otherwise typing 150 would pass through 1 and 15.
        self.number.setKeyboardTracking(False)
        less = Button("−", self.number.stepDown, name=f"{name}: less")
        more = Button("+", self.number.stepUp, name=f"{name}: more")
        row(less, self.number, more, on=self, spacing=4)
