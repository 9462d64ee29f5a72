"""The line above a thread: where it is, how full its context is, and its menu."""

from PySide6.QtCore import QPoint, Signal
from PySide6.QtWidgets import QFrame

from treadle.ui.kit.controls import SMALL, Button, ElidedLabel, label, tooltip
from treadle.ui.kit.layouts import STRETCH, row
from treadle_engine.contracts.threads import Thread

HEADER_HEIGHT = 48


class Header(QFrame):
    menu_requested = Signal(QPoint)
    """The menu's top right corner."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "header")
        self.setFixedHeight(HEADER_HEIGHT)
        self.project = ElidedLabel(tone="muted")
        self.project.setMaximumWidth(200)
        self.title = ElidedLabel(strong=True)
        self.context = label(tone="muted", scale=SMALL)
        self._more = Button("•••", self._request_menu, "quiet", name="Menu")
        row(
            self.project,
            label("›", "muted"),
            self.title,
            STRETCH,
            self.context,
            self._more,
            on=self,
            spacing=6,
            margins=(20, 0, 12, 0),
        )

    def show_thread(self, project_name: str, thread: Thread) -> None:
        self.project.setText(project_name)
        self.title.setText(thread.title)
        usage = thread.usage
        if usage and usage.context_used is not None and usage.context_size:
            self.context.setText(f"context {usage.context_used / usage.context_size:.0%}")
            tokens = f"{usage.context_used:,} of {usage.context_size:,} tokens"
            self.context.setToolTip(tooltip(tokens))
        else:
            self.context.clear()

    def _request_menu(self) -> None:
        self.menu_requested.emit(self._more.mapToGlobal(self._more.rect().bottomRight()))
