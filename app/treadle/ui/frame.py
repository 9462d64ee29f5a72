"""The top-level window. It can paint, and say what is wrong, with no engine behind it."""

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QFrame, QMainWindow, QWidget

from treadle.ui.kit.controls import Button, frame, paragraph
from treadle.ui.kit.layouts import clear, column, row
from treadle.ui.kit.placard import Placard

SIDEBAR_WIDTH = 264
_BANNER_CHARS = 600


class Banner(QFrame):
    """A sentence across the top of the window, which stays until it is dismissed.

    One with a `remedy` has that button instead, and stays for as long as it is true.
    """

    def __init__(self, remedy: Button | None = None) -> None:
        super().__init__()
        self.setProperty("role", "banner")
        self.message = paragraph()
        button = remedy or Button("Dismiss", self.hide)
        line = row(self.message, button, on=self, margins=(16, 8, 16, 8))
        line.setStretch(0, 1)
        self.hide()

    def say(self, message: str) -> None:
        self.message.setText(message[:_BANNER_CHARS])
        self.show()

    def take_back(self, message: str) -> None:
        if self.message.text() == message[:_BANNER_CHARS]:
            self.hide()


class Frame(QMainWindow):
    close_requested = Signal()
    activated = Signal()
    retry_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("Treadle")
        self.setMinimumSize(900, 600)
        self.resize(self.screen().availableSize().boundedTo(self.minimumSize() * 1.5))
        self.banner = Banner()
        self.stopped_banner = Banner(Button("Start", self.retry_requested.emit, "primary"))
        self._content = column()
        centre = QWidget()
        column(self.stopped_banner, self.banner, self._content, on=centre, spacing=0).setStretch(
            2, 1
        )
        self.setCentralWidget(centre)
        self.show_starting()

    def show_content(self, content: QWidget) -> None:
        clear(self._content)
        self._content.addWidget(content)

    def show_starting(self) -> None:
        sidebar = frame("sidebar")
        sidebar.setFixedWidth(SIDEBAR_WIDTH)
        outline = QWidget()
        row(sidebar, Placard(detail="Starting…"), on=outline)
        self.show_content(outline)

    def name_after(self, subject: str) -> None:
        # Qt reads "[*]" as the place for a modified mark, unless it is doubled.
        subject = subject.replace("[*]", "[*][*]")
        self.setWindowTitle(f"{subject} · Treadle" if subject else "Treadle")

    def come_forward(self) -> None:
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.activated.emit()
        super().changeEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        event.ignore()
        self.close_requested.emit()
