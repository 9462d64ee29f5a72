"""The choices and the free-text field of one question."""

from functools import partial
from string import Template

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QButtonGroup,
    QLabel,
    QLineEdit,
    QRadioButton,
    QVBoxLayout,
    QWidget,
)

from treadle.ui.kit.inert import spelled_out
from treadle.ui.narrative.text import first_line
from treadle.ui.theme import theme
from treadle_engine.contracts.actions import Question

_NAME_CHARS = 60
# The stock indicator all but vanishes on a dark card.
_RADIO_STYLE = Template("""
    QRadioButton { spacing: 8px; outline: none; }
    QRadioButton:focus { color: $accent; }
    QRadioButton::indicator {
        width: 12px; height: 12px; background: $canvas;
        border: 1px solid $muted; border-radius: 7px;
    }
    QRadioButton::indicator:checked { width: 6px; height: 6px; border: 4px solid $accent; }
""")


class QuestionForm(QWidget):
    answered = Signal(str)
    """A choice's id or free text. It is empty when the answer was withdrawn."""
    submitted = Signal()

    def __init__(self, question: Question, answer: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.setCursor(Qt.CursorShape.ArrowCursor)
        self._restyle()
        theme().changed.connect(self._restyle)
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(6)
        self._choices = QButtonGroup(self)
        self._field: QLineEdit | None = None
        self.tab_stops: list[QWidget] = []
        for choice in question.choices:
            radio = self._add_choice(choice.name, choice.description)
            radio.setChecked(choice.id == answer)
            radio.clicked.connect(partial(self._choose, choice.id))
        if question.takes_text:
            self._field = field = QLineEdit("" if self._choices.checkedButton() else answer, self)
            field.setPlaceholderText(
                "Or answer in your own words" if question.choices else "Answer"
            )
            field.setAccessibleName(first_line(question.text))
            field.textEdited.connect(self._type)
            field.returnPressed.connect(self.submitted)
            self._layout.addWidget(field)
            self.tab_stops.append(field)

    def height_at(self, width: int) -> int:
        self.ensurePolished()
        return max(self.heightForWidth(width), 0) or self.sizeHint().height()

    def _restyle(self) -> None:
        colors = {token: theme().color(token).name() for token in ("canvas", "muted", "accent")}
        self.setStyleSheet(_RADIO_STYLE.substitute(colors))

    def _add_choice(self, name: str, description: str) -> QRadioButton:
        label = first_line(name)
        # A radio button cannot wrap, so a long name is given in full beneath it.
        if len(label) > _NAME_CHARS or "\n" in name:
            label, description = f"{label[:_NAME_CHARS]}…", f"{name}\n{description}".strip()
        radio = QRadioButton(label.replace("&", "&&"), self)
        radio.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._choices.addButton(radio)
        self._layout.addWidget(radio)
        self.tab_stops.append(radio)
        if description:
            note = QLabel(self, textFormat=Qt.TextFormat.PlainText, wordWrap=True, indent=22)
            note.setText(spelled_out(description))
            note.setProperty("tone", "muted")
            self._layout.addWidget(note)
        return radio

    def _choose(self, choice: str, *_: object) -> None:
        if self._field:
            self._field.clear()
        self.answered.emit(choice)

    def _type(self, text: str) -> None:
        if checked := self._choices.checkedButton():
            self._choices.setExclusive(False)
            checked.setChecked(False)
            self._choices.setExclusive(True)
        self.answered.emit(text.strip())
