"""First launch: a folder to choose, and the agents that were found."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from treadle.ui.hosts.enrolled import enrolled
from treadle.ui.hosts.sources import ask_for_remote_project
from treadle.ui.kit.controls import SMALL, TITLE, Button, label, paragraph
from treadle.ui.kit.layouts import STRETCH, Scroller, centred, column, row
from treadle.ui.link import EngineLink
from treadle.ui.preflight.add_agent import ask_for_agent
from treadle.ui.settings.agents import AgentList


class Welcome(QWidget):
    project_added = Signal(str)

    def __init__(self, link: EngineLink, choose_folder: Callable[[], object]) -> None:
        super().__init__()
        title = label("Which folder do you want to work in?", scale=TITLE, strong=True, wrap=True)
        detail = paragraph(
            "Choose one, or drop it here. Then say what should be different.", "muted"
        )
        for line in (title, detail):
            line.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        choose = Button("Choose a folder…", choose_folder, "primary")
        self.setFocusProxy(choose)
        self._enrolled = enrolled(link)
        self._elsewhere = Button(
            "On another host…",
            lambda: ask_for_remote_project(link, self, lambda new: self.project_added.emit(new.id)),
        )
        self.agents = AgentList(link, manage=False)
        add = Button(
            "Add another…",
            lambda: ask_for_agent(link, self, lambda _: self.agents.refresh()),
            "link",
            name="Add another agent",
        )
        heading = row(label("Agents", "muted", scale=SMALL, strong=True), STRETCH, add)
        heading.setContentsMargins(12, 0, 4, 0)
        words = QWidget()
        column(
            column(title, detail, row(STRETCH, choose, self._elsewhere, STRETCH), spacing=12),
            column(heading, self.agents, spacing=4),
            on=words,
            spacing=24,
        )
        content = QWidget()
        middle = centred(words, 560)
        column(STRETCH, middle, STRETCH, on=content, margins=(0, 20, 0, 20)).setStretch(2, 2)
        column(Scroller(content), on=self)
        self._enrolled.changed.connect(self._offer_hosts)
        self._offer_hosts()

    def _offer_hosts(self) -> None:
        self._elsewhere.setVisible(bool(self._enrolled.others))
