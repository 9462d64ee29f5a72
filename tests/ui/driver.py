"""Works the window as a user does: by what is on screen, with the mouse and the keyboard."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QDialog,
    QFileDialog,
    QLabel,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
)

from treadle.ui.kit.popover import Popover
from treadle.ui.narrative.documents import plain_text
from treadle.ui.palette.view import Palette
from treadle.ui.sidebar.row_painter import plus_rect


class Driver:
    def __init__(self, qtbot, until, frame, bench):
        self.qtbot = qtbot
        self.until = until
        self.frame = frame
        self.bench = bench

    @property
    def dock(self):
        return self.bench.page.dock

    @property
    def composer(self):
        return self.bench.page.composer

    @property
    def activity(self):
        return self.dock.watch.activity

    def front(self):
        """The topmost dialog or popover, or else the window."""
        for kind in (QDialog, Popover, Palette):
            for found in reversed(self.frame.findChildren(kind)):
                if found.isVisible():
                    return found
        return self.frame

    def buttons(self, name):
        return [
            button
            for button in self.front().findChildren(QAbstractButton)
            if button.isVisible()
            and button.isEnabled()
            and name in (button.text(), button.accessibleName())
        ]

    def click(self, name, nth=0):
        button = self.until(lambda: self.buttons(name)[nth:])[0]
        # A card's button that has just come under the pointer ignores clicks for a moment.
        self.until(lambda: getattr(button, "armed", True))
        self.qtbot.mouseClick(button, Qt.MouseButton.LeftButton)

    def field(self, name):
        def find():
            fields = self.front().findChildren(QLineEdit) + self.front().findChildren(
                QPlainTextEdit
            )
            return [each for each in fields if each.isVisible() and each.accessibleName() == name]

        return self.until(find)[0]

    def text(self):
        front = self.front()
        labels = [each.text() for each in front.findChildren(QLabel) if each.isVisible()]
        on_thread = self.bench and front is self.frame
        rows = self.bench.page.narrative.visible_rows() if on_thread else []
        return "\n".join(labels + [plain_text(row.body) for row in rows])

    def see(self, text):
        self.until(lambda: text in self.text(), describe=lambda: f"{text!r} in {self.text()!r}")

    def fact(self, name):
        return getattr(self.dock.line, name).accessibleDescription()

    def wait_for_preflight(self, state="Ready"):
        self.until(lambda: self.dock and self.activity and self.fact("state").endswith(state))

    def press(self, key, modifier=Qt.KeyboardModifier.NoModifier):
        self.qtbot.keyClick(QApplication.focusWidget() or self.frame, key, modifier)

    def press_keys(self, text):
        for key in text:
            self.press(Qt.Key.Key_Return if key == "\n" else key)

    def type(self, text):
        self.composer.editor.insertPlainText(text)

    def send(self, text):
        self.type(text)
        self.until(self.composer.send_button.isEnabled)
        self.qtbot.keyClick(self.composer.editor, Qt.Key.Key_Return)
        self.until(lambda: not self.composer.draft.sending)

    def pick_folder(self, folder):
        self.until(lambda: isinstance(self.front(), QFileDialog))
        dialog = self.front()
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(folder))
        dialog.accept()

    def click_row(self, row_id):
        """A thread's row, or a project's plus."""
        threads = self.bench.sidebar.threads
        self.until(lambda: threads.rows.index_of(row_id).isValid())
        point = plus_rect(threads.visualRect(threads.rows.index_of(row_id))).center()
        self.qtbot.mouseClick(threads.viewport(), Qt.MouseButton.LeftButton, pos=point)

    def open_thread(self, thread, state="Ready"):
        self.click_row(thread.id)
        self.wait_for_preflight(state)

    def choose_from_menu(self, title):
        """From the menu that is open, or else the header's."""
        if not isinstance(QApplication.activePopupWidget(), QMenu):
            self.click("Menu")
        menu = self.until(QApplication.activePopupWidget)
        [action] = [each for each in menu.actions() if each.text().split("\t")[0] == title]
        centre = menu.actionGeometry(action).center()
        self.qtbot.mouseClick(menu, Qt.MouseButton.LeftButton, pos=centre)

    def pick(self, picker, title, nth=0):
        self.click(picker, nth)
        self.choose_from_menu(title)

    def command(self, title):
        """From the palette."""
        self.settle()
        self.press(Qt.Key.Key_K, Qt.KeyboardModifier.ControlModifier)
        palette = self.front()
        palette.field.setText(title)
        self.until(lambda: title in [entry.title for entry in palette.results.entries[:2]])
        self.press(Qt.Key.Key_Return)

    def settle(self):
        """Once the sheets have closed. No window manager hands the focus back here."""
        self.until(lambda: self.front() is self.frame)
        self.frame.come_forward()
        self.until(self.frame.isActiveWindow)

    def row_titles(self):
        return ["  " * row.depth + row.title for row in self.bench.sidebar.threads.rows.rows]
