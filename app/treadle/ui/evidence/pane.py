"""The evidence pane, to the right of the thread."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QStackedWidget, QTabBar, QWidget

from treadle.ui.checks.tab import ChecksTab
from treadle.ui.evidence.changes import ChangesTab
from treadle.ui.evidence.terminal_tab import TerminalTab
from treadle.ui.kit.controls import Button, frame
from treadle.ui.kit.layouts import STRETCH, column, row
from treadle.ui.link import EngineLink
from treadle.ui.relay.tab import RelayTab
from treadle.ui.remote.absence import Absence
from treadle.ui.remote.notice import AbsenceNotice
from treadle.ui.theme import theme
from treadle.ui.thread.header import HEADER_HEIGHT

NARROWEST = 340


class EvidencePane(QFrame):
    close_requested = Signal()

    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self.thread_id: str | None = None
        self._absence: Absence | None = None
        self._notice: AbsenceNotice | None = None
        self._link = link
        self.setAccessibleName("Evidence")
        self._fit_text()
        theme().changed.connect(self._fit_text)
        self.tabs = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
        self.tabs.setProperty("role", "evidence")
        self.tabs.setAccessibleName("Kinds of evidence")
        header = frame("header")
        header.setFixedHeight(HEADER_HEIGHT)
        close = Button("×", self.close_requested.emit, "quiet", name="Close the evidence pane")
        bar = row(self.tabs, STRETCH, close, on=header, margins=(8, 0, 12, 0))
        bar.setAlignment(self.tabs, Qt.AlignmentFlag.AlignBottom)
        self._pages = QStackedWidget()
        column(header, self._pages, on=self, spacing=0)

        self.changes = ChangesTab(link)
        self.checks = ChecksTab(link)
        self.terminal = TerminalTab(link)
        self.relay = RelayTab(link)
        self._add_tab("Changes", self.changes)
        self._add_tab("Checks", self.checks)
        self._add_tab("Terminal", self.terminal)
        self._add_tab("Relay", self.relay)
        self.tabs.currentChanged.connect(self._show_page)
        self._on_the_host: dict[QWidget | None, str] = {
            self.changes: "The changes",
            self.checks: "The checks",
            self.terminal: "The terminal",
        }

    def _add_tab(self, title: str, widget: QWidget) -> None:
        self._pages.addWidget(widget)
        self.tabs.addTab(title)

    @property
    def current(self) -> QWidget | None:
        return self._pages.currentWidget()

    def show_thread(self, thread_id: str | None) -> None:
        if thread_id == self.thread_id:
            return
        self.thread_id = thread_id
        self.changes.show_thread(thread_id)
        self.terminal.show_thread(thread_id)
        self.checks.show_thread(thread_id)
        self.relay.show_thread(thread_id)

    def show_absence(self, absence: Absence | None) -> None:
        """It covers the tabs that need the host. Each reads again when it comes back into view."""
        if absence != self._absence:
            self._absence = absence
            self._show_page()

    def show_changes(self, run_id: str | None = None, path: str | None = None) -> None:
        """Those of one run, or without one those of the scope that was chosen last."""
        self.changes.go_to(run_id, path)
        self._select(self.changes)

    def show_checks(self) -> None:
        self._select(self.checks)

    def show_relay(self, delivery: str | None = None) -> None:
        if delivery:
            self.relay.go_to(delivery)
        self._select(self.relay)

    def show_terminal(self) -> None:
        self._select(self.terminal)
        self.focus_terminal()

    def focus_terminal(self) -> None:
        if not self._absence:
            self.terminal.take_focus()

    def _show_page(self) -> None:
        page = self._pages.widget(self.tabs.currentIndex())
        if self._absence and (what := self._on_the_host.get(page)):
            if self._notice is None:
                self._notice = AbsenceNotice(self._link)
                self._pages.addWidget(self._notice)
            self._notice.present(self._absence, what)
            # Keys that were meant for the terminal must not press the next button.
            if page and page.isAncestorOf(self.window().focusWidget()):
                self.tabs.setFocus()
            self._pages.setCurrentWidget(self._notice)
        else:
            self._pages.setCurrentIndex(self.tabs.currentIndex())

    def _fit_text(self) -> None:
        self.setMinimumWidth(round(NARROWEST * min(max(theme().text_percent / 100, 1), 1.5)))

    def _select(self, page: QWidget) -> None:
        self.tabs.setCurrentIndex(self._pages.indexOf(page))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.close_requested.emit()
        else:
            super().keyPressEvent(event)
