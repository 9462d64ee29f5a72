"""The diff viewer: what the mouse and the keyboard do on the canvas."""

import re
from functools import partial

from PySide6.QtCore import QEvent, QPoint, Qt, Signal
from PySide6.QtGui import (
    QAccessible,
    QAccessibleAnnouncementEvent,
    QContextMenuEvent,
    QHelpEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
)
from PySide6.QtWidgets import QApplication, QMenu, QToolTip

from treadle.ui.evidence.diff_canvas import DiffCanvas
from treadle.ui.evidence.files import Row
from treadle.ui.evidence.row_painter import Act
from treadle.ui.evidence.selection import END, Place, Selection
from treadle.ui.kit.controls import tooltip
from treadle.ui.link import EngineLink

Key = Qt.Key
_KEYS: dict[int, Act] = {
    Key.Key_O: "open",
    Key.Key_R: "revert",
    Key.Key_H: "revert_hunk",
    Key.Key_Delete: "remove",
}
_MENU: dict[Act, str] = {
    "open": "Open file\tO",
    "revert": "Revert file…\tR",
    "revert_hunk": "Revert hunk…\tH",
    "edit": "Edit comment\tEnter",
    "remove": "Remove comment\tDel",
}


class DiffView(DiffCanvas):
    """It offers the acts in `looks.acts`. With `edit` among them, lines take comments."""

    open_requested = Signal(str)
    revert_requested = Signal(str, object)
    """The path, and the hunk or None."""
    comment_requested = Signal(str, object)
    """The path and the line."""
    edit_requested = Signal(object)
    remove_requested = Signal(object)

    def __init__(self, link: EngineLink, *, margin: int = 12) -> None:
        super().__init__(link, margin=margin)
        self._dragging = False
        self.setAccessibleName("Changed files")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.viewport().setMouseTracking(True)

    def copy(self) -> None:
        """The selection, or else what the cursor is on."""
        text = self.selection.text(self.rows) if self.selection else ""
        if not text and (row := self.cursor_row):
            line = row.line(self.side)
            text = line.text if line else row.text
        QApplication.clipboard().setText(text)

    def _acts_on(self, row: Row) -> list[Act]:
        if row.file is None:
            return []
        acts: list[Act] = ["edit", "remove"] if row.comment else []
        if row.file.change.status != "deleted":
            acts.append("open")
        if self._hunk_of(row) is not None:
            acts.append("revert_hunk")
        acts.append("revert")
        return [act for act in acts if act in self.looks.acts]

    def _hunk_of(self, row: Row) -> int | None:
        line = row.line(self.side)
        return line.hunk if line else row.hunk

    def _act(self, act: Act, row: Row) -> None:
        if row.file is None or act not in self._acts_on(row):
            return
        path = row.file.change.path
        match act:
            case "open":
                self.open_requested.emit(path)
            case "revert":
                self.revert_requested.emit(path, None)
            case "revert_hunk":
                self.revert_requested.emit(path, self._hunk_of(row))
            case "edit":
                self.edit_requested.emit(row.comment)
            case "remove":
                self.remove_requested.emit(row.comment)

    def _activate(self, row: Row) -> None:
        if row.file is None:
            return
        if row.kind == "heading":
            self.set_open(not row.file.open, row.file)
            self._move_to(row.file.rows[0])
        elif row.fold:
            self._link.spawn(self.unfold(row.file, row.fold), self)
        elif row.comment:
            self._act("edit", row)
        elif (line := row.line(self.side)) and "edit" in self.looks.acts:
            self.comment_requested.emit(row.file.change.path, line)

    def _move_to(self, row: Row, *, extend: bool = False) -> None:
        start = self.selection.anchor.row if self.selection else self.cursor_row
        self.selection = None
        if extend and start:
            if start.file is not row.file:
                row = self.cursor_row or start
            self._select_rows(start, row)
        self.cursor_row = row
        self.reveal(row)
        self.setAccessibleDescription(self._describe(row))
        if QAccessible.isActive():
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, self._describe(row)))

    def _select_rows(self, start: Row, end: Row) -> None:
        forward = start.index <= end.index
        anchor, head = Place(start, 0 if forward else END), Place(end, END if forward else 0)
        self.selection = Selection(anchor, head, self.side)
        self.viewport().update()

    def _describe(self, row: Row) -> str:
        if line := row.line(self.side):
            kind = "Line" if line.kind == "context" else f"{line.kind.capitalize()} line"
            return f"{kind} {line.number}: {line.shown}"
        if row.kind == "heading" and (file := row.file):
            return f"{file.summary}, {'expanded' if file.open else 'collapsed'}"
        return f"Comment: {row.text}" if row.comment else row.text

    def _destination(self, key: int, row: Row) -> Row | None:
        if key in (Key.Key_N, Key.Key_P):
            onward = (
                self.rows[row.index + 1 :] if key == Key.Key_N else self.rows[: row.index][::-1]
            )
            return next((each for each in onward if each.kind == "heading"), row)
        page = self.viewport().height() // self.looks.line_height - 2
        steps: dict[int, int] = {
            Key.Key_Up: -1,
            Key.Key_Down: 1,
            Key.Key_PageUp: -page,
            Key.Key_PageDown: page,
            Key.Key_Home: -len(self.rows),
            Key.Key_End: len(self.rows),
        }
        if key not in steps:
            return None
        return self.rows[min(max(row.index + steps[key], 0), len(self.rows) - 1)]

    def keyPressEvent(self, event: QKeyEvent) -> None:
        row, key = self.cursor_row, event.key()
        if row is None:
            event.ignore()
        elif event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif event.matches(QKeySequence.StandardKey.SelectAll) and row.file:
            self._select_rows(row.file.rows[0], row.file.rows[-1])
        elif event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            event.ignore()
        elif destination := self._destination(key, row):
            shift = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            self._move_to(destination, extend=shift)
        elif key in (Key.Key_Return, Key.Key_Enter, Key.Key_Space):
            self._activate(row)
        elif key in _KEYS:
            self._act(_KEYS[key], row)
        elif key == Key.Key_S and len(row.cells) == 2:
            self.side = -1 - self.side
            self._move_to(row)
        else:
            super().keyPressEvent(event)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusIn and self.cursor_row is None and self.rows:
            self.cursor_row = self.row_near(0)
        if event.type() in (QEvent.Type.FocusIn, QEvent.Type.FocusOut):
            self.viewport().update()
        return super().event(event)

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self.pointer = None
            self.viewport().update()
        elif isinstance(event, QHelpEvent):
            row = self.row_at(event.pos())
            text = row.file.summary if row and row.file and row.kind == "heading" else ""
            QToolTip.showText(event.globalPos(), tooltip(text), self)
            return True
        return super().viewportEvent(event)

    def _side_at(self, row: Row, point: QPoint) -> int:
        return 0 if len(row.cells) == 2 and point.x() < self.rect_of(row).center().x() else -1

    def _on_code(self, row: Row, point: QPoint) -> bool:
        cell = self.looks.cell_rect(row, self.rect_of(row), self._side_at(row, point))
        return bool(row.cells) and point.x() >= cell.left() + self.looks.gutter

    def _place_at(self, row: Row, point: QPoint) -> Place:
        line = row.cells[self.side] if row.cells else None
        cell = self.looks.cell_rect(row, self.rect_of(row), self.side)
        return Place(row, self.looks.column_at(line, cell, point.x()) if line else 0)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        row = self.row_at(point)
        if row is None or event.button() != Qt.MouseButton.LeftButton:
            return
        self.cursor_row = row
        self.viewport().update()
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier and self.selection:
            self._drag_to(point)
            return
        self.side, self.selection = self._side_at(row, point), None
        spots = [
            each for each in self.looks.spots(row, self.rect_of(row)) if each.rect.contains(point)
        ]
        if spots:
            self._act(spots[0].act, row)
        elif self._on_code(row, point):
            place = self._place_at(row, point)
            self.selection, self._dragging = Selection(place, place, self.side), True
        else:
            self._activate(row)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        row = self.row_at(event.position().toPoint())
        if row and row.cells and self.selection and (line := row.cells[self.side]):
            for word in re.finditer(r"\w+", line.shown):
                if word.start() <= self.selection.head.column <= word.end():
                    self.selection.anchor = Place(row, word.start())
                    self.selection.head = Place(row, word.end())
                    break
            self.viewport().update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        if self._dragging:
            self._drag_to(point)
            return
        self.pointer = point
        row = self.row_at(point)
        shape = Qt.CursorShape.ArrowCursor
        if row and self._on_code(row, point):
            shape = Qt.CursorShape.IBeamCursor
        elif row and (row.kind in ("heading", "lines", "comment") or row.fold):
            shape = Qt.CursorShape.PointingHandCursor
        self.viewport().setCursor(shape)
        self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._dragging = False

    def _drag_to(self, point: QPoint) -> None:
        if self.selection is None or (file := self.selection.anchor.row.file) is None:
            return
        row = self.row_near(point.y())
        if row.index > file.rows[-1].index:
            self.selection.head = Place(file.rows[-1], END)
        elif row.index < file.rows[0].index:
            self.selection.head = Place(file.rows[0], 0)
        else:
            self.selection.head = self._place_at(row, point)
        self.cursor_row = self.selection.head.row
        self.reveal(self.cursor_row)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_mouse = event.reason() == QContextMenuEvent.Reason.Mouse
        row = self.row_at(event.pos()) if by_mouse else self.cursor_row
        if row is None or (file := row.file) is None:
            return
        if by_mouse:
            self.cursor_row, self.side = row, self._side_at(row, event.pos())
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if row.cells and "edit" in self.looks.acts:
            menu.addAction("Comment on this line\tEnter", partial(self._activate, row))
        menu.addAction("Copy\tCtrl+C", self.copy)
        menu.addAction("Copy path", partial(QApplication.clipboard().setText, file.change.path))
        menu.addSeparator()
        for act in self._acts_on(row):
            menu.addAction(_MENU[act], partial(self._act, act, row))
        menu.addSeparator()
        menu.addAction("Expand all files", lambda: self.set_open(True, *self.files.values()))
        menu.addAction("Collapse all files", lambda: self.set_open(False, *self.files.values()))
        beside = self.viewport().mapToGlobal(self.rect_of(row).center())
        menu.popup(event.globalPos() if by_mouse else beside)
