"""Dialogs. None runs an event loop of its own, which would strand the window's tasks."""

import asyncio
from collections.abc import Awaitable, Callable

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QApplication,
    QBoxLayout,
    QDialog,
    QLayout,
    QLineEdit,
    QPlainTextEdit,
    QWidget,
)

from treadle.ui.failures import explain
from treadle.ui.kit.controls import SMALL, Button, label, paragraph
from treadle.ui.kit.layouts import STRETCH, Part, column, height_at, row
from treadle.ui.link import EngineLink
from treadle.ui.theme import theme
from treadle_engine.contracts import limits

_UNSAVED = "What you typed is not saved. Press Esc again to discard it."


class Sheet(QDialog):
    """A title, an explanation, fields and buttons. A refusal shows inside it and loses nothing."""

    def __init__(
        self,
        link: EngineLink,
        parent: QWidget,
        title: str,
        explanation: str = "",
        *,
        dismiss: str = "Cancel",
        width: int = 520,
        snug: bool = False,
    ) -> None:
        """A `snug` one is always just as tall as what it holds."""
        self._snug = snug
        super().__init__(parent.window())
        self._link = link
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(width)
        self.body = column(label(title, scale=1.15, strong=True, wrap=True), spacing=12)
        if explanation:
            self.body.addWidget(paragraph(explanation, "muted"))
        self.problem = paragraph(tone="danger")
        self.problem.hide()
        self.dismiss_button = Button(dismiss, self.reject)
        self._buttons = row(STRETCH, self.dismiss_button)
        column(self.body, self.problem, self._buttons, on=self, spacing=16, margins=(20,) * 4)

    def add_line(self, name: str, text: str = "", placeholder: str = "") -> QLineEdit:
        line = QLineEdit(text, placeholderText=placeholder)
        line.selectAll()
        line.setAccessibleName(name)
        self.body.addLayout(captioned(name, line))
        self._focus_if_first(line)
        return line

    def add_text(self, name: str, text: str, *, read_only: bool = False) -> QPlainTextEdit:
        editor = QPlainTextEdit(text, readOnly=read_only, tabChangesFocus=True)
        editor.setAccessibleName(name)
        self.body.addWidget(editor, 1)
        self._focus_if_first(editor)
        return editor

    def add_code(self, name: str, text: str) -> QPlainTextEdit:
        code = self.add_text(name, text, read_only=True)
        code.setFont(theme().mono_font())
        return code

    def add_section(self, name: str, content: QLayout) -> None:
        self.body.addLayout(column(label(name, strong=True), content, margins=(0, 8, 0, 0)))

    def add_button(self, button: Button) -> None:
        self._buttons.addWidget(button)

    def add_submit(self, text: str, submit: Callable[[], Awaitable[object]]) -> Button:
        """The primary button. The sheet closes once `submit` has succeeded.

        Enter breaks the line in an editor, so after one was added Ctrl+Enter presses it too.
        """
        button = Button(text, lambda: self.attempt(submit, button, close=True), "primary")
        self.add_button(button)
        button.setDefault(True)
        if any(not each.isReadOnly() for each in self.findChildren(QPlainTextEdit)):
            QShortcut(QKeySequence("Ctrl+Return"), self, button.click)
        return button

    def show_problem(self, text: str) -> None:
        self.problem.setText(text)
        self.problem.show()

    def attempt(
        self, work: Callable[[], Awaitable[object]], button: Button, *, close: bool = False
    ) -> None:
        async def run() -> None:
            try:
                await work()
            except Exception as error:
                self.show_problem(explain(error))
                self.resize(self.width(), max(self.height(), height_at(self, self.width())))
            else:
                if close and self.isVisible():
                    self.accept()
            button.setEnabled(True)

        self.problem.hide()
        button.setEnabled(False)
        self._link.spawn(run(), button)

    def open(self) -> None:
        self.resize(self.minimumWidth(), height_at(self, self.minimumWidth()))
        super().open()

    def event(self, event: QEvent) -> bool:
        handled = super().event(event)
        # Wrapped text keeps Qt from fitting the sheet to parts that come and go.
        if self._snug and event.type() == QEvent.Type.LayoutRequest:
            self.resize(self.width(), height_at(self, self.width()))
        return handled

    def keyPressEvent(self, event: QKeyEvent) -> None:
        editors = self.findChildren(QPlainTextEdit)
        is_edited = any(each.document().isModified() and not each.isReadOnly() for each in editors)
        if event.key() == Qt.Key.Key_Escape and is_edited and self.problem.text() != _UNSAVED:
            self.show_problem(_UNSAVED)
        else:
            super().keyPressEvent(event)

    def _focus_if_first(self, field: QWidget) -> None:
        if self.focusWidget() is None:
            field.setFocus()


def captioned(name: str, *parts: Part, on: QWidget | None = None) -> QBoxLayout:
    """A field beneath its name."""
    return column(label(name, "muted", scale=SMALL), *parts, on=on, spacing=4)


def ask_for_name(
    link: EngineLink,
    parent: QWidget,
    title: str,
    current: str,
    save: Callable[[str], Awaitable[object]],
) -> None:
    sheet = Sheet(link, parent, title, width=420)
    line = sheet.add_line("Name", current)
    line.setMaxLength(limits.NAME_CHARS)
    sheet.add_submit("Save", lambda: save(line.text()))
    sheet.open()


async def dialogs_closed() -> None:
    """Wait, so that the thread behind an open dialog does not change under it."""
    while isinstance(dialog := QApplication.activeModalWidget(), QDialog):
        closed = asyncio.Event()
        dialog.finished.connect(closed.set)
        await closed.wait()
