from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent
from PySide6.QtWidgets import QApplication, QWidget

from treadle.ui.kit.drops import FolderDrop
from treadle.ui.kit.sheet import Sheet


def test_escape_asks_once_before_it_discards_typed_text(qtbot, link):
    qtbot.addWidget(parent := QWidget())
    sheet = Sheet(link, parent, "Instructions")
    editor = sheet.add_text("Text", "")
    sheet.open()
    qtbot.keyClicks(editor, "Use tabs")
    qtbot.keyClick(editor, Qt.Key.Key_Escape)
    assert sheet.isVisible() and "not saved" in sheet.problem.text()
    with qtbot.waitSignal(sheet.rejected):
        qtbot.keyClick(editor, Qt.Key.Key_Escape)


def test_a_dropped_folder_is_never_taken_as_a_move(qtbot, tmp_path):
    qtbot.addWidget(target := QWidget())
    FolderDrop(target)
    offer = QMimeData()
    offer.setUrls([QUrl.fromLocalFile(str(tmp_path))])
    either = Qt.DropAction.CopyAction | Qt.DropAction.MoveAction
    shift = Qt.KeyboardModifier.ShiftModifier
    event = QDragEnterEvent(QPointF(9, 9), either, offer, Qt.MouseButton.LeftButton, shift)
    assert event.proposedAction() == Qt.DropAction.MoveAction
    QApplication.sendEvent(target, event)
    assert event.isAccepted() and event.dropAction() == Qt.DropAction.CopyAction
