"""The folders in a folder, with git repositories marked."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSize, Qt, Signal
from PySide6.QtGui import QFontMetrics, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from treadle.ui.kit.controls import SMALL, font, one_line
from treadle.ui.kit.elide import elided
from treadle.ui.kit.inert import without_controls
from treadle.ui.theme import theme
from treadle_engine.contracts.hosts import Folder

_MARK = Qt.ItemDataRole.AccessibleDescriptionRole
_MIDDLE = Qt.AlignmentFlag.AlignVCenter


class FolderList(QListWidget):
    opened = Signal(str)
    left = Signal()
    """For the folder above."""

    def __init__(self) -> None:
        super().__init__()
        self._folders: list[Folder] = []
        self._placeholder = ""
        self.setAccessibleName("Folders")
        self.setProperty("role", "folders")
        self.setItemDelegate(_FolderPainter(self))
        self.setUniformItemSizes(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.doubleClicked.connect(self._open_selected)

    @property
    def selected(self) -> Folder | None:
        return next((self._folders[index.row()] for index in self.selectedIndexes()), None)

    def present(self, folders: list[Folder], placeholder: str = "", select: str = "") -> None:
        self.clear()
        self._folders, self._placeholder = folders, placeholder
        for folder in folders:
            item = QListWidgetItem(one_line(without_controls(folder.name)))
            item.setData(_MARK, "git repository" if folder.is_repository else "")
            self.addItem(item)
            if folder.path == select:
                self.setCurrentItem(item)
        self.viewport().update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Right):
            self._open_selected()
        elif event.key() in (Qt.Key.Key_Backspace, Qt.Key.Key_Left):
            self.left.emit()
        elif event.key() == Qt.Key.Key_Down and self.selected is None:
            self.setCurrentIndex(QModelIndex())
            self.setCurrentRow(0)
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._folders:
            with QPainter(self.viewport()) as painter:
                painter.setPen(theme().color("muted"))
                centre = Qt.AlignmentFlag.AlignCenter
                painter.drawText(self.viewport().rect(), centre, self._placeholder)

    def _open_selected(self) -> None:
        if folder := self.selected:
            self.opened.emit(folder.path)


class _FolderPainter(QStyledItemDelegate):
    def sizeHint(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> QSize:
        return QSize(0, QFontMetrics(font()).height() + 12)

    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme().color("selected"))
            painter.drawRoundedRect(option.rect, 4, 4)
        line, mark = option.rect.adjusted(8, 0, -8, 0), index.data(_MARK)
        painter.setPen(theme().color("muted"))
        painter.setFont(font(SMALL))
        painter.drawText(line, _MIDDLE | Qt.AlignmentFlag.AlignRight, mark)
        room = line.width() - painter.fontMetrics().horizontalAdvance(mark) - 8
        painter.setPen(theme().color("text"))
        painter.setFont(font(strong=bool(mark)))
        painter.drawText(line, _MIDDLE, elided(index.data(), painter.fontMetrics(), room))
        painter.restore()
