"""Settings: a list of pages, beside the one that is open."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QButtonGroup, QStackedWidget, QWidget

from treadle.ui.hosts.listing import HostsPage
from treadle.ui.hosts.nodes import NodesPage
from treadle.ui.kit.careful_sheet import CarefulSheet
from treadle.ui.kit.controls import Button
from treadle.ui.kit.layouts import STRETCH, Scroller, column, row
from treadle.ui.link import EngineLink
from treadle.ui.overview import Overview
from treadle.ui.settings.agents import AgentsPage
from treadle.ui.settings.approvals import approvals_page
from treadle.ui.settings.clients import clients_page
from treadle.ui.settings.pairs import pairs_page
from treadle.ui.settings.preferences import Preferences
from treadle.ui.settings.routes import routes_page

_TITLES = {"pairs": "Project pairs"}


class SettingsSheet(CarefulSheet):
    def __init__(
        self,
        link: EngineLink,
        overview: Overview,
        parent: QWidget,
        page: str | None = None,
        project: str = "",
    ) -> None:
        """`project` is the one that the page of pairs offers first."""
        super().__init__(link, parent, "Settings", dismiss="Close", width=820)
        preferences = Preferences(link, self)
        preferences.failed.connect(self.show_problem)
        # A page is made when it is first opened, since some ask the keyring or the desktop.
        self._makers: dict[str, Callable[[], QWidget]] = {
            "agents": partial(AgentsPage, link),
            "routes": partial(routes_page, link),
            "hosts": partial(HostsPage, link),
            "approvals": partial(approvals_page, link, overview),
            "clients": partial(clients_page, link, overview),
            "nodes": partial(NodesPage, link, overview),
            "pairs": partial(pairs_page, link, overview, project),
            "appearance": preferences.appearance_page,
            "sending": preferences.sending_page,
            "editor": preferences.editor_page,
            "notifications": preferences.notifications_page,
        }
        self._pages: dict[str, QWidget] = {}
        self._stack = QStackedWidget()
        self._stack.setMinimumHeight(440)
        self._tabs = {name: self._tab(name) for name in self._makers}
        self._group = QButtonGroup(self)
        for tab in self._tabs.values():
            self._group.addButton(tab)
        tabs = column(*self._tabs.values(), STRETCH, spacing=2)
        self.body.addLayout(row(tabs, self._stack, spacing=20), 1)
        first = self._tabs[page or "agents"]
        first.setChecked(True)
        first.setFocus()

    def _tab(self, name: str) -> Button:
        tab = Button(_TITLES.get(name, name.capitalize()), variant="quiet")
        tab.setProperty("role", "page")
        tab.setCheckable(True)
        tab.setAutoExclusive(True)
        tab.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        tab.toggled.connect(lambda on: self._show_page(name) if on else None)
        return tab

    def _show_page(self, name: str) -> None:
        if name not in self._pages:
            self._pages[name] = Scroller(self._makers[name]())
            self._stack.addWidget(self._pages[name])
        self._stack.setCurrentWidget(self._pages[name])
        self.problem.hide()
