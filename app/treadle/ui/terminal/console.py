"""A display that takes keys, pastes and input methods."""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import (
    QClipboard,
    QContextMenuEvent,
    QInputMethodEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractSlider, QApplication, QMenu, QWidget

from treadle.ui.terminal.display import Display
from treadle.ui.terminal.keys import key_text, pasted_text

_Scroll = QAbstractSlider.SliderAction
_WHEEL_UNITS_PER_ROW = 40


class _Command(NamedTuple):
    label: str | None
    """In the context menu."""
    keys: list[str]
    run: Callable[[], object]


class Console(Display):
    typed = Signal(str)
    reading_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._wheel_units = 0
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled)
        self.setInputMethodHints(
            Qt.InputMethodHint.ImhNoAutoUppercase | Qt.InputMethodHint.ImhNoPredictiveText
        )

    def copy(self) -> None:
        if text := self.selected_text():
            QApplication.clipboard().setText(text)

    def paste(self, source: QClipboard.Mode = QClipboard.Mode.Clipboard) -> None:
        self._type(
            pasted_text(QApplication.clipboard().text(source), self.contents.bracketed_paste)
        )

    def event(self, event: QEvent) -> bool:
        """Takes its keys before the window's shortcuts, and before Tab moves the focus."""
        if event.type() in (QEvent.Type.ShortcutOverride, QEvent.Type.KeyPress):
            action = self._action_for(cast(QKeyEvent, event))
            if action:
                event.accept()
                if event.type() == QEvent.Type.KeyPress:
                    action()
                return True
        elif event.type() in (QEvent.Type.FocusIn, QEvent.Type.FocusOut):
            self.viewport().update()
        return super().event(event)

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        self.composition = event.preeditString()
        self._type(pasted_text(event.commitString(), bracketed=False))
        self.viewport().update()

    def inputMethodQuery(self, query: Qt.InputMethodQuery) -> Any:
        if query == Qt.InputMethodQuery.ImCursorRectangle:
            row, column = self.contents.cursor_at
            return self.grid.box(row - self.top, column).toRect()
        return super().inputMethodQuery(query)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.MiddleButton:
            self.paste(QClipboard.Mode.Selection)
        else:
            super().mousePressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """A full-screen program has no scrollback, so the wheel presses its arrow keys."""
        if not self.contents.alternate:
            super().wheelEvent(event)
            return
        self._wheel_units += event.angleDelta().y()
        rows = int(self._wheel_units / _WHEEL_UNITS_PER_ROW)
        self._wheel_units -= rows * _WHEEL_UNITS_PER_ROW
        start = "\x1bO" if self.contents.application_cursor else "\x1b["
        self._type((start + ("A" if rows > 0 else "B")) * abs(rows))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if link := self.link_under(QPointF(event.pos())):
            menu.addAction("Open link", lambda: self.open_link(link.address))
            menu.addAction("Copy link", lambda: QApplication.clipboard().setText(link.address))
            menu.addSeparator()
        for label, keys, run in self._commands():
            if label:
                action = menu.addAction(f"{label}\t{keys[0]}", run)
                action.setEnabled(run != self.copy or bool(self.selected_text()))
        menu.popup(event.globalPos())

    def _commands(self) -> list[_Command]:
        scroll = self.verticalScrollBar().triggerAction
        return [
            _Command("Copy", ["Ctrl+Shift+C", "Ctrl+Ins"], self.copy),
            _Command("Paste", ["Ctrl+Shift+V", "Shift+Ins"], lambda: self.paste()),
            _Command("Select all", ["Ctrl+Shift+A"], self.select_all),
            _Command("Read as text", ["Ctrl+Shift+R"], lambda: self.reading_requested.emit()),
            _Command("Leave the terminal", ["Ctrl+Tab"], lambda: self._leave(forwards=True)),
            _Command(
                None, ["Ctrl+Shift+Backtab", "Ctrl+Shift+Tab"], lambda: self._leave(forwards=False)
            ),
            _Command(None, ["Shift+PgUp"], lambda: scroll(_Scroll.SliderPageStepSub)),
            _Command(None, ["Shift+PgDown"], lambda: scroll(_Scroll.SliderPageStepAdd)),
            _Command(None, ["Ctrl+Shift+Home"], lambda: scroll(_Scroll.SliderToMinimum)),
            _Command(None, ["Ctrl+Shift+End"], lambda: scroll(_Scroll.SliderToMaximum)),
        ]

    def _action_for(self, event: QKeyEvent) -> Callable[[], object] | None:
        pressed = QKeySequence(event.keyCombination())
        for command in self._commands():
            if pressed in map(QKeySequence, command.keys):
                return command.run
        if self.live and (text := key_text(event, self.contents.application_cursor)):
            return lambda: self._type(text)
        return None

    def _leave(self, *, forwards: bool) -> None:
        QWidget.focusNextPrevChild(self, forwards)

    def _type(self, text: str) -> None:
        if text and self.live:
            self.show_latest()
            self.typed.emit(text)
