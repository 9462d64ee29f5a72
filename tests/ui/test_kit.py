from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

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
