"""The shape that every page of Settings has."""

from PySide6.QtWidgets import QWidget

from treadle.ui.kit.controls import SMALL, frame, label, paragraph
from treadle.ui.kit.layouts import STRETCH, column, row


def page(
    title: str,
    about: str,
    *parts: QWidget,
    action: QWidget | None = None,
    on: QWidget | None = None,
) -> QWidget:
    words = column(label(title, strong=True), paragraph(about, "muted"), spacing=2)
    heading = row(words, *filter(None, [action]), spacing=16)
    heading.setStretch(0, 1)
    made = on or QWidget()
    column(heading, *parts, STRETCH, on=made, spacing=12, margins=(0, 4, 4, 0))
    return made


def introduction(title: str, text: str) -> QWidget:
    """For a page with nothing on it yet."""
    made = frame("introduction")
    lines = label(title, strong=True, wrap=True), paragraph(text, "muted")
    column(*lines, on=made, spacing=4, margins=(16, 16, 16, 16))
    return made


def card(*settings: tuple[str, str, QWidget]) -> QWidget:
    """Each setting is a name, what it means, and its control."""
    made = frame("card")
    rows = column(on=made, spacing=0)
    for name, meaning, control in settings:
        if rows.count():
            rows.addWidget(frame("divider"))
        detail = paragraph(meaning, "muted", scale=SMALL)
        control.setAccessibleDescription(meaning)
        words = column(label(name, wrap=True), detail, spacing=2)
        line = row(words, control, spacing=16, margins=(12, 10, 12, 10))
        line.setStretch(0, 1)
        rows.addLayout(line)
    return made


class Caution(QWidget):
    """A warning in a box. It is hidden while there is nothing to say."""

    def __init__(self) -> None:
        super().__init__()
        self._words = paragraph()
        box = frame("caution")
        row(self._words, on=box, margins=(12, 8, 12, 8))
        row(box, on=self)
        self.hide()

    def say(self, text: str) -> None:
        self._words.setText(text)
        self.setVisible(bool(text))
