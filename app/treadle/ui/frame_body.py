"""What the top-level window holds: its banners, and beneath them one page."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame, QWidget

from treadle.ui.kit.controls import Button, frame, paragraph
from treadle.ui.kit.layouts import clear, column, row
from treadle.ui.kit.placard import Placard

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


class FrameBody(QWidget):
    def __init__(self, retry: Callable[[], object]) -> None:
        super().__init__()
        self.banner = Banner()
        self.stopped_banner = Banner(Button("Start", retry, "primary"))
        self._content = column()
        column(self.stopped_banner, self.banner, self._content, on=self, spacing=0).setStretch(2, 1)

    def show_content(self, content: QWidget) -> None:
        clear(self._content)
        self._content.addWidget(content)

    def show_starting(self, sidebar_width: int) -> None:
        sidebar = frame("sidebar")
        sidebar.setFixedWidth(sidebar_width)
        outline = QWidget()
        row(sidebar, Placard(detail="Starting…"), on=outline)
        self.show_content(outline)
