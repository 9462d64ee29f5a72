"""The sidebar: search, what needs the user, then every project and thread."""

from PySide6.QtCore import Qt, Signal, SignalInstance
from PySide6.QtWidgets import QFrame, QWidget

from treadle.ui.frame import SIDEBAR_WIDTH
from treadle.ui.kit.controls import SMALL, Button, ElidedLabel, label, restyle
from treadle.ui.kit.layouts import STRETCH, WrappingRow, column, row
from treadle.ui.overview import Overview
from treadle.ui.sidebar.needs import list_needs
from treadle.ui.sidebar.thread_list import ThreadList
from treadle_engine.contracts.attention import Need

_SEARCH = "Search or run a command"


class Sidebar(QFrame):
    search_requested = Signal()
    project_requested = Signal()
    archived_requested = Signal()
    worktrees_requested = Signal()
    settings_requested = Signal()
    need_chosen = Signal(Need)

    def __init__(self, overview: Overview) -> None:
        super().__init__()
        self._overview = overview
        self.setProperty("role", "sidebar")
        self.setFixedWidth(SIDEBAR_WIDTH)
        search = Button("", self.search_requested.emit, name=_SEARCH)
        search.setProperty("role", "search")
        shortcut = label("Ctrl K", "muted", scale=SMALL)
        row(
            ElidedLabel(_SEARCH, "muted"),
            STRETCH,
            shortcut,
            on=search,
            spacing=0,
            margins=(8, 0, 8, 0),
        )
        self.needs_you = _entry("Needs you")
        self.needs_you.clicked.connect(self.list_needs)
        self.count = label("", "warning", scale=SMALL, strong=True)
        self.count.setProperty("role", "badge")
        self.count.setAlignment(Qt.AlignmentFlag.AlignCenter)
        row(STRETCH, self.count, on=self.needs_you, margins=(0, 4, 4, 4))
        self.threads = ThreadList(overview)
        footer = QWidget()
        places = WrappingRow(footer)
        places.addWidget(_entry("Settings", self.settings_requested))
        places.addWidget(_entry("Worktrees", self.worktrees_requested))
        places.addWidget(_entry("Archived", self.archived_requested))
        column(
            column(search, self.needs_you),
            self.threads,
            _entry("Add a project…", self.project_requested),
            footer,
            on=self,
            spacing=0,
            margins=(8, 10, 8, 8),
        ).setStretch(1, 1)
        overview.changed.connect(self._count_needs)

    def list_needs(self) -> None:
        list_needs(self.needs_you, self._overview, self.need_chosen.emit)

    def _count_needs(self) -> None:
        count = len(self._overview.needs)
        self.count.setText(str(count))
        self.count.setVisible(count > 0)
        restyle(self.needs_you, "waiting", count > 0)
        self.needs_you.setAccessibleDescription(f"{count} waiting")


def _entry(text: str, pressed: SignalInstance | None = None) -> Button:
    button = Button(text, pressed.emit if pressed else None, "quiet")
    button.setProperty("role", "entry")
    return button
