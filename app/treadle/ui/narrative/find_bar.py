"""The strip above the narrative in which a text to find is typed."""

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QWidget

from treadle.ui.kit.controls import Button, Tone, label, restyle
from treadle.ui.kit.layouts import row
from treadle_engine.contracts import limits


class FindBar(QFrame):
    step_requested = Signal(bool)
    """True for backwards."""
    close_requested = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setProperty("role", "find")
        self.field = QLineEdit(maxLength=limits.QUERY_CHARS)
        self.field.setPlaceholderText("Find in this thread")
        self.field.setAccessibleName("Find in this thread")
        self.count = label(tone="muted")
        self._steps = [
            Button("↑", lambda: self.step_requested.emit(True), "quiet", name="Previous match"),
            Button("↓", lambda: self.step_requested.emit(False), "quiet", name="Next match"),
        ]
        for button, keys in zip(self._steps, ("Shift+Enter", "Enter"), strict=True):
            button.setToolTip(f"{button.accessibleName()} ({keys})")
        done = Button("Done", self.close_requested.emit, "quiet", name="Close find")
        row(self.field, self.count, *self._steps, done, on=self, margins=(0, 8, 0, 8))
        self.say("")
        self.hide()

    def say(self, text: str, tone: Tone = "muted", *, can_step: bool = False) -> None:
        self.count.setText(text)
        restyle(self.count, "tone", tone)
        for button in self._steps:
            button.setEnabled(can_step)

    def event(self, event: QEvent) -> bool:
        # Here Escape closes the bar, whatever else it does in the window.
        if (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.ShortcutOverride
            and event.key() == Qt.Key.Key_Escape
        ):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.close_requested.emit()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.step_requested.emit(Qt.KeyboardModifier.ShiftModifier in event.modifiers())
        else:
            event.ignore()
