"""What the keys do in the narrative. None of them decides anything: only a focused button can."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication

from treadle.ui.narrative.accessibility import announce, spoken
from treadle.ui.narrative.documents import plain_text
from treadle.ui.narrative.intents import Fold
from treadle.ui.narrative.links import linked_thread
from treadle.ui.narrative.scroller import Placed
from treadle.ui.narrative.surface import LINE_STEP, Surface

Key = Qt.Key
_PRESS = (Key.Key_Return, Key.Key_Enter, Key.Key_Space)


class Keyboard:
    def __init__(self, surface: Surface, fold: Callable[[Fold], None]) -> None:
        self._surface = surface
        self._cursor = surface.row_cursor
        self._fold = fold
        self._selecting_from: str | None = None

    def press(self, event: QKeyEvent) -> bool:
        """Returns whether the key means anything here."""
        surface, key = self._surface, event.keyCombination().key()
        if event.matches(QKeySequence.StandardKey.Copy):
            self._copy()
        elif event.matches(QKeySequence.StandardKey.SelectAll):
            surface.select_all()
        elif key in (Key.Key_Home, Key.Key_End):
            surface.end_requested.emit(key == Key.Key_End)
            self._keep_cursor(from_below=key == Key.Key_End)
        elif key in (Key.Key_PageUp, Key.Key_PageDown):
            page = max(LINE_STEP, surface.scroller.height - 2 * LINE_STEP)
            surface.scroll_by(page if key == Key.Key_PageDown else -page)
            self._keep_cursor(from_below=key == Key.Key_PageDown)
        elif key in (Key.Key_Up, Key.Key_Down):
            selects = Qt.KeyboardModifier.ShiftModifier in event.modifiers()
            self._move(1 if key == Key.Key_Down else -1, selects)
        elif key in (*_PRESS, Key.Key_Left, Key.Key_Right):
            self._open_or_close(key)
            if key in _PRESS:
                self._open_thread()
        else:
            return False
        return True

    @property
    def _has_cursor(self) -> bool:
        return self._surface.hasFocus() and not self._surface.is_pointed_at

    @property
    def _on_row(self) -> Placed | None:
        return self._cursor.placed if self._has_cursor else None

    def _keep_cursor(self, *, from_below: bool) -> None:
        if self._has_cursor:
            self._cursor.enter(from_below=from_below)

    def _move(self, direction: int, selects: bool) -> None:
        surface, cursor = self._surface, self._cursor
        if not self._has_cursor:
            surface.scroll_by(direction * LINE_STEP)
            return
        before = cursor.key
        cursor.move(direction)
        self._selecting_from = (self._selecting_from or before) if selects else None
        if self._selecting_from and cursor.key:
            surface.selection.select_rows(self._selecting_from, cursor.key)
        else:
            surface.selection.clear()
        surface.moved.emit(True)
        if cursor.key != before:
            self._say_row()

    def _open_or_close(self, key: Key) -> None:
        placed = self._on_row
        fold = placed.layout.row.fold if placed else None
        if fold and (key in _PRESS or fold.open == (key == Key.Key_Right)):
            self._fold(fold)
            self._say_row()

    def _open_thread(self) -> None:
        placed = self._on_row
        if placed and (link := next(filter(linked_thread, placed.layout.links()), None)):
            self._surface.link_activated.emit(link)

    def _copy(self) -> None:
        placed = self._on_row
        if placed and self._surface.selection.bounds() is None:
            QApplication.clipboard().setText(plain_text(placed.layout.row.body))
        else:
            self._surface.copy()

    def _say_row(self) -> None:
        if placed := self._cursor.placed:
            announce(self._surface, spoken(placed.layout.row))
