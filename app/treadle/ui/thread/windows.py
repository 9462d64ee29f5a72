"""Threads in windows of their own, which come back at the next launch."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QWidget

from treadle.ui.desktop.geometry import remember_geometry
from treadle.ui.frame import Frame, window_title
from treadle.ui.frame_body import Banner
from treadle.ui.kit.controls import Button, one_line
from treadle.ui.kit.layouts import column
from treadle.ui.saved_state import saved_state
from treadle.ui.thread.desk import Desk

_OPEN_KEY = "thread_windows"


class ThreadWindow(QWidget):
    closed = Signal(str)

    def __init__(self, desk: Desk, thread_id: str, main: Frame) -> None:
        super().__init__()
        self.desk = desk
        self.banner = Banner()
        self._thread_id = thread_id
        self.stopped_banner = Banner(Button("Start", main.retry_requested.emit, "primary"))
        self._main_banner = main.stopped_banner
        self._main_banner.installEventFilter(self)
        self._follow_main_banner()
        column(self.stopped_banner, self.banner, desk, on=self, spacing=0).setStretch(2, 1)
        self.setMinimumSize(640, 480)
        self.resize(840, min(860, self.screen().availableSize().height()))
        remember_geometry(self, thread_id)
        desk.changed.connect(self._name_after_thread)
        desk.show_thread(thread_id)
        desk.focus_composer()

    def come_forward(self) -> None:
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()

    def say_if_active(self, message: str) -> None:
        if self.isActiveWindow():
            self.banner.say(message)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.ShowToParent, QEvent.Type.HideToParent):
            self._follow_main_banner()
        return False

    def _follow_main_banner(self) -> None:
        if self._main_banner.isHidden():
            self.stopped_banner.hide()
        else:
            self.stopped_banner.say(self._main_banner.message.text())

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.desk.look_again()
        super().changeEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        """Quitting closes no window, so only one that the user closes is forgotten."""
        self.desk.hide_side_chat()
        if self.desk.composer:
            self.desk.composer.draft.save_now()
        self.closed.emit(self._thread_id)
        self.deleteLater()

    def _name_after_thread(self) -> None:
        if title := self.desk.title:
            self.setWindowTitle(window_title(one_line(title)))


class ThreadWindows(QObject):
    """At most one for each thread. They have no parent, so that each stacks by itself."""

    opened = Signal(ThreadWindow)

    def __init__(self, make_desk: Callable[[], Desk], main: Frame, parent: QObject) -> None:
        super().__init__(parent)
        self.by_thread: dict[str, ThreadWindow] = {}
        self._main = main
        self._make_desk = make_desk

    def open(self, thread_id: str) -> None:
        if thread_id not in self.by_thread:
            self.by_thread[thread_id] = window = ThreadWindow(
                self._make_desk(), thread_id, self._main
            )
            window.closed.connect(self._forget)
            self.destroyed.connect(window.deleteLater)
            self.opened.emit(window)
            self._remember()
        self.by_thread[thread_id].come_forward()

    def close(self, thread_id: str) -> None:
        if window := self.by_thread.get(thread_id):
            window.close()

    def reopen(self, exists: Callable[[str], bool]) -> None:
        for thread_id in filter(exists, str(saved_state().value(_OPEN_KEY, "")).split()):
            self.open(thread_id)

    def _forget(self, thread_id: str) -> None:
        self.by_thread.pop(thread_id, None)
        self._remember()

    def _remember(self) -> None:
        saved_state().setValue(_OPEN_KEY, " ".join(self.by_thread))
