"""The top-level window. It can paint, and say what is wrong, with no engine behind it.

Its first paint is an outline in the theme's colours. That needs neither the kit nor the `Qt`
namespace, whose many enums PySide builds as soon as it is named.
"""

from functools import cached_property
from typing import TYPE_CHECKING

from PySide6 import QtCore
from PySide6.QtCore import QEvent, Signal
from PySide6.QtGui import QCloseEvent, QPaintEvent
from PySide6.QtWidgets import QMainWindow, QWidget

from treadle.ui.tokens import colors, last_mode

if TYPE_CHECKING:
    from treadle.ui.frame_body import Banner, FrameBody

SIDEBAR_WIDTH = 264


class Frame(QMainWindow):
    close_requested = Signal()
    activated = Signal()
    retry_requested = Signal()
    painted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("Treadle")
        self.setMinimumSize(900, 600)
        # The desktop adds a title bar and borders.
        room = self.screen().availableSize() * 0.92
        self.resize(room.boundedTo(self.minimumSize() * 1.5))
        self.setCentralWidget(_outline())

    @cached_property
    def _body(self) -> "FrameBody":
        from treadle.ui.frame_body import FrameBody

        body = FrameBody(self.retry_requested.emit)
        self.setCentralWidget(body)
        return body

    @property
    def banner(self) -> "Banner":
        return self._body.banner

    @property
    def stopped_banner(self) -> "Banner":
        return self._body.stopped_banner

    def show_content(self, content: QWidget) -> None:
        self._body.show_content(content)

    def show_starting(self) -> None:
        self._body.show_starting(SIDEBAR_WIDTH)

    def name_after(self, subject: str) -> None:
        self.setWindowTitle(window_title(subject))

    def come_forward(self) -> None:
        self.setWindowState(self.windowState() & ~QtCore.Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()

    def paintEvent(self, event: QPaintEvent) -> None:
        self.painted.emit()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.activated.emit()
        super().changeEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        event.ignore()
        self.close_requested.emit()


def window_title(subject: str) -> str:
    # Qt reads "[*]" as the place for a modified mark, unless it is doubled.
    return f"{subject.replace('[*]', '[*][*]')} · Treadle" if subject else "Treadle"


def _outline() -> QWidget:
    outline, mode = QWidget(), last_mode()
    desktop_is_dark = outline.palette().window().color().lightnessF() < 0.5
    color = colors(dark=desktop_is_dark if mode == "system" else mode == "dark")
    outline.setStyleSheet(
        f"background: {color['canvas']}; border-left: {SIDEBAR_WIDTH}px solid {color['sidebar']}"
    )
    return outline
