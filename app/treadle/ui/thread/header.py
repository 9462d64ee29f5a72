"""The line above a thread: where it is, what it has used, and its menu."""

from PySide6.QtCore import QPoint, Signal
from PySide6.QtWidgets import QFrame

from treadle.ui.kit.controls import SMALL, Button, ElidedLabel, font, label
from treadle.ui.kit.layouts import STRETCH, row
from treadle.ui.thread import usage
from treadle_engine.contracts.evidence import Usage
from treadle_engine.contracts.threads import Thread

HEADER_HEIGHT = 48


class Header(QFrame):
    menu_requested = Signal(QPoint)
    """The menu's top right corner."""

    def __init__(self, *, beside: bool = False) -> None:
        """That of a side chat `beside` its thread has a way to close it, and no evidence."""
        super().__init__()
        self._beside = beside
        self._usage: Usage | None = None
        self.setProperty("role", "header")
        self.setFixedHeight(HEADER_HEIGHT)
        self.project = ElidedLabel(tone="muted")
        self.project.setMaximumWidth(200)
        self.title = ElidedLabel(strong=True)
        self.usage = Button("", self.explain_usage, "quiet", name="Usage")
        self.usage.setFont(font(SMALL))
        self.race = Button("Compare", variant="link", name="Compare the race")
        self.evidence = Button("Evidence", variant="quiet")
        self.evidence.setCheckable(True)
        self.evidence.setToolTip("Changes, checks, a terminal and relayed messages")
        self._archived = label("Archived", "warning", scale=SMALL)
        self._manager = label("Manager", "muted", scale=SMALL)
        self._manager.setToolTip("It proposes child threads and reads their results")
        self.side_chat = Button("Side chat", variant="quiet")
        self.side_chat.setCheckable(True)
        self.leave = Button("×", variant="quiet", name="Close the side chat")
        arrow = label("›", "muted")
        unused = (self.project, arrow, self.evidence) if beside else (self.leave,)
        for sometimes in (self.race, self._archived, self._manager, self.side_chat, *unused):
            sometimes.hide()
        self._more = Button("•••", self._request_menu, "quiet", name="Menu")
        buttons = (self.usage, self.race, self.side_chat, self.evidence, self._more, self.leave)
        row(
            self.project,
            arrow,
            self.title,
            self._manager,
            self._archived,
            STRETCH,
            row(*buttons, spacing=2),
            on=self,
            spacing=6,
            margins=(20, 0, 12, 0),
        )

    def show_thread(self, project_name: str, title: str, thread: Thread) -> None:
        self.project.setText(project_name)
        self.title.setText(title)
        self.race.setVisible(thread.race is not None)
        self._archived.setVisible(thread.archived)
        self._manager.setVisible(thread.manager)
        self._usage = thread.usage
        summary = usage.summary(thread.usage)
        self.usage.setText(summary.replace("&", "&&"))
        self.usage.setAccessibleDescription(summary)
        self.usage.setVisible(bool(summary) and not self._beside)

    def explain_usage(self) -> None:
        usage.explain_usage(self._more, self._usage)

    def _request_menu(self) -> None:
        self.menu_requested.emit(self._more.mapToGlobal(self._more.rect().bottomRight()))
