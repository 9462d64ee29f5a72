"""A thread with its evidence beside it. Each window has one."""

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
        self.page.changed.connect(self.changed)
        self.evidence.close_requested.connect(self.hide_changes)
        overview.changed.connect(self.changed)

    @property
    def open_thread(self) -> Thread | None:
        return self._overview.threads.get(self.thread_id or "")

    @property
    def composer(self) -> Composer | None:
        return self.page.composer

    @property
    def last_run(self) -> Run | None:
        activity = self.page.dock.watch.activity if self.page.dock else None
        return activity.last if activity and activity.last and activity.last.number else None

    def show_thread(self, thread_id: str) -> None:
        self.thread_id = thread_id
        self.hide_changes()
        self.page.show_thread(thread_id)
        self.changed.emit()

    def focus_composer(self) -> None:
        if self.composer:
            self.composer.setFocus()

    def look_again(self) -> None:
        """The user is back, perhaps from signing in or editing instructions."""
        if self.page.dock:
            self.page.dock.watch.recheck()

    def show_changes(self, run_id: str) -> None:
        self.evidence.show_run(run_id)
        if self.evidence.isHidden():
            self.evidence.show()
            self.evidence_toggled.emit()
            self.setSizes([self.width() - _EVIDENCE_WIDTH, _EVIDENCE_WIDTH])

    def hide_changes(self) -> None:
        if self.evidence.focusWidget() and self.evidence.focusWidget().hasFocus():
            self.focus_composer()
        self.evidence.hide()
        self.evidence.forget()
        self.evidence_toggled.emit()

    def toggle_changes(self) -> None:
        if self.evidence.isVisible():
            self.hide_changes()
        elif self.last_run:
            self.show_changes(self.last_run.id)
