"""A thread with its evidence beside it. Each window has one."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSplitter

from treadle.ui.composer.box import Composer
from treadle.ui.composer.drafts import Drafts
from treadle.ui.evidence.pane import EvidencePane
from treadle.ui.link import EngineLink
from treadle.ui.overview import Overview
from treadle.ui.thread.page import ThreadPage
from treadle_engine.contracts.runs import Run
from treadle_engine.contracts.threads import Thread

_EVIDENCE_WIDTH = 440


class Desk(QSplitter):
    changed = Signal()
    """The thread, or what can be done with it."""
    evidence_toggled = Signal()
    palette_requested = Signal()

    def __init__(self, link: EngineLink, overview: Overview, drafts: Drafts) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=1)
        self.thread_id: str | None = None
        self._overview = overview
        self.page = ThreadPage(link, overview, drafts)
        self.evidence = EvidencePane(link)
        self.addWidget(self.page)
        self.addWidget(self.evidence)
        self.setStretchFactor(0, 1)
        self.evidence.hide()
        self.page.narrative.review_requested.connect(self.show_changes)
        self.page.narrative.checks_requested.connect(self.show_checks)
        self.page.header.evidence.clicked.connect(self.toggle_evidence)
        self.page.changed.connect(self.changed)
        self.evidence.close_requested.connect(self.hide_evidence)
        overview.changed.connect(self.changed)

    @property
    def open_thread(self) -> Thread | None:
        return self._overview.find(self.thread_id)

    @property
    def composer(self) -> Composer | None:
        return self.page.composer

    @property
    def last_run(self) -> Run | None:
        activity = self.page.dock.watch.activity if self.page.dock else None
        return activity.last if activity and activity.last and activity.last.number else None

    def show_thread(self, thread_id: str | None) -> None:
        self.thread_id = thread_id
        if thread_id is None:
            self.hide_evidence()
        self.evidence.show_thread(thread_id)
        self.page.show_thread(thread_id)
        self.changed.emit()

    def focus_composer(self) -> None:
        if self.composer:
            self.composer.setFocus()

    def look_again(self) -> None:
        """The user is back, perhaps from signing in or editing instructions."""
        if self.page.dock:
            self.page.dock.watch.recheck()

    def show_changes(self, run_id: str | None = None) -> None:
        self._show_evidence(partial(self.evidence.show_changes, run_id))

    def show_checks(self) -> None:
        self._show_evidence(self.evidence.show_checks)

    def show_terminal(self) -> None:
        self._show_evidence(self.evidence.show_terminal)
        self.evidence.terminal.take_focus()

    def hide_evidence(self) -> None:
        if self.evidence.focusWidget() and self.evidence.focusWidget().hasFocus():
            self.focus_composer()
        self.evidence.hide()
        self.page.header.evidence.setChecked(False)
        self.evidence_toggled.emit()

    def toggle_evidence(self) -> None:
        if self.evidence.isHidden():
            self._show_evidence(lambda: None)
        else:
            self.hide_evidence()

    def toggle_changes(self) -> None:
        if self.evidence.changes.isVisible():
            self.hide_evidence()
        else:
            self.show_changes()

    def _show_evidence(self, choose_tab: Callable[[], object]) -> None:
        # First, since a tab reads as soon as it is on screen.
        choose_tab()
        self.page.header.evidence.setChecked(True)
        if self.evidence.isHidden():
            self.evidence.show()
            self.evidence_toggled.emit()
            self.setSizes([self.width() - _EVIDENCE_WIDTH, _EVIDENCE_WIDTH])
