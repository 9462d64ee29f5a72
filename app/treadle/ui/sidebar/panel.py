"""The sidebar: what needs the user, then every project and thread."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from treadle.ui.frame import SIDEBAR_WIDTH
from treadle.ui.kit.controls import SMALL, Button, label
from treadle.ui.kit.layouts import STRETCH, column, row
from treadle.ui.kit.popover import Popover
from treadle.ui.overview import Overview
from treadle.ui.sidebar.thread_list import ThreadList


class Sidebar(QFrame):
    def __init__(
        self,
        overview: Overview,
        add_project: Callable[[], object],
        open_settings: Callable[[], object],
    ) -> None:
        super().__init__()
        self._overview = overview
        self.setProperty("role", "sidebar")
        self.setFixedWidth(SIDEBAR_WIDTH)
        self.threads = ThreadList(overview)
        self.needs_you = _entry("Needs you", self.show_waiting)
        self.count = label("", "warning", scale=SMALL, strong=True)
        self.count.setProperty("role", "badge")
        self.count.setAlignment(Qt.AlignmentFlag.AlignCenter)
        row(STRETCH, self.count, on=self.needs_you, margins=(0, 4, 4, 4))
        column(
            self.needs_you,
            self.threads,
            _entry("Add a project…", add_project),
            _entry("Settings", open_settings),
            on=self,
            spacing=0,
            margins=(8, 10, 8, 8),
        )
        overview.changed.connect(self._count_waiting)

    def show_waiting(self) -> None:
        waiting = self._overview.waiting()
        if len(waiting) == 1:
            self.threads.thread_chosen.emit(waiting[0].id)
            return
        popover = Popover(self.needs_you, "Threads that need you", width=320)
        for thread in waiting:
            open_thread = partial(self.threads.thread_chosen.emit, thread.id)
            popover.add_option(self._overview.describe(thread), open_thread)
        if not waiting:
            popover.add_note("Nothing waits for you. Approvals and questions collect here.")
        popover.open()

    def _count_waiting(self) -> None:
        count = len(self._overview.waiting())
        self.count.setText(str(count))
        self.count.setVisible(count > 0)
        self.needs_you.setAccessibleDescription(f"{count} waiting")


def _entry(text: str, on_click: Callable[[], object]) -> Button:
    button = Button(text, on_click, "quiet")
    button.setProperty("role", "entry")
    return button
