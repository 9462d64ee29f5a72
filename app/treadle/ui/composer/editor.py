"""The text field of the composer."""

import re
from collections.abc import Callable

from PySide6.QtCore import QEvent, QMimeData, Qt, Signal
from PySide6.QtGui import (
    QDragEnterEvent,
    QFocusEvent,
    QGuiApplication,
    QInputMethodEvent,
    QKeyEvent,
    QTextCursor,
)
from PySide6.QtWidgets import QPlainTextEdit

from treadle.ui.attachments.offers import is_attachable
from treadle_engine.contracts import limits
from treadle_engine.contracts.system import SendKey

_FEWEST_LINES = 2
_MOST_LINES = 10
_CONTROL = Qt.KeyboardModifier.ControlModifier
_SHIFT = Qt.KeyboardModifier.ShiftModifier


class Editor(QPlainTextEdit):
    """Grows with its text. The send key submits, and Shift+Enter always breaks the line."""

    submitted = Signal()
    typed = Signal()
    """The text was changed from the keyboard."""
    focus_changed = Signal(bool)
    paste_refused = Signal(str)
    """The reason, as a sentence."""

    def __init__(self, take: Callable[[QMimeData], bool]) -> None:
        """`take` is offered what is pasted, and says whether it has dealt with it."""
        super().__init__()
        self.send_key: SendKey = "enter"
        self.composing = False
        """An input method has text that is not confirmed yet."""
        self._take = take
        self.setProperty("role", "bare")
        self.setAccessibleName("Message")
        self.setTabChangesFocus(True)
        self.document().setDocumentMargin(2)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self._fit()

    def text(self) -> str:
        # `toPlainText` would turn no-break spaces into ordinary ones.
        return self.document().toRawText().replace("\N{PARAGRAPH SEPARATOR}", "\n")

    def show_text(self, text: str) -> None:
        self.setPlainText(text)
        self.moveCursor(QTextCursor.MoveOperation.End)

    def invite(self, placeholder: str) -> None:
        if placeholder != self.placeholderText():
            self.setPlaceholderText(placeholder)
            # Qt would repaint only the caret's strip.
            self.viewport().update()

    def insert_words(self, words: str) -> None:
        """At the cursor, set off from what is around them."""
        before = self.document().characterAt(self.textCursor().selectionStart() - 1)
        self.insertPlainText(f" {words} " if before.strip("\0").strip() else f"{words} ")

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return is_attachable(source) or super().canInsertFromMimeData(source)

    def insertFromMimeData(self, source: QMimeData) -> None:
        if not self._take(source):
            self._paste(source.text())

    def _paste(self, text: str) -> None:
        # Qt shapes the whole of a line again for each key that is typed in it.
        longest = max(map(len, re.split("[\r\n]", text)))
        if longest > limits.PASTED_LINE_CHARS:
            self.paste_refused.emit(
                f"Not pasted. A line here holds up to {limits.PASTED_LINE_CHARS:,} characters, "
                f"and one of these has {longest:,}. Save the text as a file, and drop that here."
            )
        elif text:
            self.insertPlainText(text)
            self.ensureCursorVisible()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if is_attachable(event.mimeData()):
            # The whole thread takes these.
            event.ignore()
        else:
            super().dragEnterEvent(event)

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        self.composing = bool(event.preeditString())
        super().inputMethodEvent(event)
        if event.commitString():
            self.typed.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._press_enter(event)
        elif event.key() == Qt.Key.Key_V and event.modifiers() == _CONTROL | _SHIFT:
            self._paste(QGuiApplication.clipboard().text())
        else:
            revision = self.document().revision()
            super().keyPressEvent(event)
            if self.document().revision() != revision and not event.modifiers() & _CONTROL:
                self.typed.emit()

    def _press_enter(self, event: QKeyEvent) -> None:
        if self.composing:
            return
        sends = self.send_key == "enter" or event.modifiers() & _CONTROL
        if event.modifiers() & _SHIFT or not sends:
            self.insertPlainText("\n")
            self.ensureCursorVisible()
        elif not event.isAutoRepeat():
            # A held key may have begun in the input method or in the list of suggestions.
            self.submitted.emit()

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self.focus_changed.emit(True)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.composing = False
        self.focus_changed.emit(False)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self._fit()

    def _fit(self) -> None:
        # A plain-text document measures its height in lines.
        height = self.document().documentLayout().documentSize().height()
        lines = min(max(int(height), _FEWEST_LINES), _MOST_LINES)
        self.setFixedHeight(lines * (self.fontMetrics().lineSpacing() + 1) + 6)
