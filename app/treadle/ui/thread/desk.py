"""A thread with its evidence or its side chat beside it. Each window has one."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QApplication, QSplitter, QWidget

from treadle.ui import on_demand
from treadle.ui.composer.box import Composer
from treadle.ui.composer.drafts import Drafts
from treadle.ui.link import EngineLink
from treadle.ui.overview import Overview
from treadle.ui.thread.branching import side_chat_of
from treadle.ui.thread.page import ThreadPage
from treadle_engine.contracts.runs import Run
from treadle_engine.contracts.threads import Thread

if TYPE_CHECKING:
    from treadle.ui.evidence.pane import EvidencePane

_PANE_WIDTH = 440


class Desk(QSplitter):
    changed = Signal()
    """The thread, or what can be done with it."""
    pane_toggled = Signal()
    side_made = Signal()
    palette_requested = Signal()

    def __init__(self, link: EngineLink, overview: Overview, drafts: Drafts) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=1)
        self.thread_id: str | None = None
        self.side: ThreadPage | None = None
        """Made when the first side chat is shown."""
        self._make_side = partial(ThreadPage, link, overview, drafts, beside=True)
        self._overview = overview
        self.page = ThreadPage(link, overview, drafts)
        self._link = link
        self._evidence: EvidencePane | None = None
        self.addWidget(self.page)
        self.setStretchFactor(0, 1)
        self.page.narrative.review_requested.connect(self.show_changes)
        self.page.narrative.checks_requested.connect(self.show_checks)
        self.page.narrative.delivery_requested.connect(self.show_relay)
        self.page.header.evidence.clicked.connect(self.toggle_evidence)
        self.page.changed.connect(self.changed)
        self.page.header.side_chat.clicked.connect(self.toggle_side_chat)
        overview.changed.connect(self.changed)
        overview.gone.connect(self._leave_side_chat)
        self.changed.connect(self._offer_side_chat)
        self.changed.connect(self._follow_host)

    @property
    def evidence(self) -> "EvidencePane":
        """Made when it is first asked for."""
        return self._evidence or self._add_evidence()

    @property
    def open_thread(self) -> Thread | None:
        return self._overview.find(self.thread_id)

    @property
    def title(self) -> str:
        thread = self.open_thread
        return self._overview.title_of(thread) if thread else ""

    @property
    def side_chat_id(self) -> str | None:
        return self.side.thread_id if self.side else None

    @property
    def has_pane(self) -> bool:
        return bool(self.side_chat_id) or bool(self._evidence and not self._evidence.isHidden())

    @property
    def page_in_use(self) -> ThreadPage:
        """The side chat while the focus is there, so that Stop, Steer and Find act on that."""
        if self.side and self.side_chat_id and self.side.isAncestorOf(self.window().focusWidget()):
            return self.side
        return self.page

    @property
    def composer(self) -> Composer | None:
        return self.page_in_use.composer

    @property
    def last_run(self) -> Run | None:
        activity = self.page.dock.watch.activity if self.page.dock else None
        return activity.last if activity and activity.last and activity.last.number else None

    def page_of(self, thread_id: str) -> ThreadPage:
        return self.side if self.side and self.side_chat_id == thread_id else self.page

    def show_thread(self, thread_id: str | None) -> None:
        self.thread_id = thread_id
        self.hide_side_chat()
        if thread_id is None:
            self.hide_evidence()
        self._follow_host()
        if self._evidence:
            self._evidence.show_thread(thread_id)
        self.page.show_thread(thread_id)
        self.changed.emit()

    def focus_composer(self) -> None:
        if self.page.composer:
            self.page.composer.setFocus()

    def look_again(self) -> None:
        """The user is back, perhaps from signing in or editing instructions."""
        if self.page.dock:
            self.page.dock.watch.recheck()

    def show_side_chat(self, thread_id: str) -> None:
        side = self.side or self._add_side()
        if thread_id != self.side_chat_id:
            self.hide_evidence()
            side.show_thread(thread_id)
            side.show()
            self.pane_toggled.emit()
            width = min(_PANE_WIDTH, self.width() // 2)
            self._give_width(side, width)
            self.changed.emit()

    def focus_side_chat(self) -> None:
        if self.side and self.side.composer:
            self.side.composer.setFocus()

    def hide_side_chat(self) -> None:
        if self.side and self.side_chat_id:
            if self.side.isAncestorOf(self.window().focusWidget()):
                self.page.setFocus()
            self.side.show_thread(None)
            self.side.hide()
            self.pane_toggled.emit()
            self.changed.emit()

    def toggle_side_chat(self) -> None:
        if self.side_chat_id:
            self.hide_side_chat()
            self.focus_composer()
        elif chat := side_chat_of(self._overview, self.thread_id or ""):
            self.show_side_chat(chat.id)
            self.focus_side_chat()

    def show_changes(self, run_id: str | None = None) -> None:
        self._show_evidence(partial(self.evidence.show_changes, run_id))

    def show_checks(self) -> None:
        self._show_evidence(self.evidence.show_checks)

    def show_relay(self, delivery: str | None = None) -> None:
        self._show_evidence(partial(self.evidence.show_relay, delivery))

    def show_terminal(self) -> None:
        self._show_evidence(self.evidence.show_terminal)
        self.evidence.focus_terminal()

    def hide_evidence(self) -> None:
        if evidence := self._evidence:
            if evidence.focusWidget() and evidence.focusWidget().hasFocus():
                self.focus_composer()
            evidence.hide()
        self.page.header.evidence.setChecked(False)
        self.pane_toggled.emit()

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
        self.hide_side_chat()
        self.page.header.evidence.setChecked(True)
        if self.evidence.isHidden():
            self.evidence.show()
            self.pane_toggled.emit()
            self._give_width(self.evidence, _PANE_WIDTH)

    def _give_width(self, pane: QWidget, width: int) -> None:
        beside = [width if self.widget(at) is pane else 0 for at in range(1, self.count())]
        self.setSizes([self.width() - width, *beside])

    def _add_evidence(self) -> "EvidencePane":
        self._evidence = evidence = on_demand.EvidencePane(self._link)
        evidence.hide()
        self.insertWidget(1, evidence)
        evidence.relay.send_requested.connect(self.page.send_to_thread)
        evidence.relay.thread_requested.connect(self._follow_delivery)
        evidence.close_requested.connect(self.hide_evidence)
        evidence.terminal.settled.connect(self.page.narrative.look_at_files)
        self._follow_host()
        evidence.show_thread(self.thread_id)
        return evidence

    def _add_side(self) -> ThreadPage:
        self.side = side = self._make_side()
        side.setAccessibleName("Side chat")
        self.addWidget(side)
        side.changed.connect(self.changed)
        side.header.leave.clicked.connect(self.toggle_side_chat)
        side.narrative.checks_requested.connect(self.show_checks)
        side.narrative.delivery_requested.connect(lambda: self.show_relay())
        cast(QApplication, QApplication.instance()).focusChanged.connect(self._follow_focus)
        self.side_made.emit()
        return side

    def _follow_delivery(self, thread_id: str, action: str | None) -> None:
        if thread_id != self.thread_id:
            self.page.thread_requested.emit(thread_id)
        item = next(
            (each.item for each in self._overview.needs if action and each.action == action), None
        )
        if item and thread_id == self.thread_id:
            self.page.show_item(item, focus=True)

    def _follow_focus(self, earlier: QWidget | None, focused: QWidget | None) -> None:
        if self.side_chat_id and focused:
            self.changed.emit()

    def _leave_side_chat(self, gone: str) -> None:
        if gone == self.side_chat_id:
            self.hide_side_chat()

    def _follow_host(self) -> None:
        thread = self.open_thread
        if self._evidence:
            self._evidence.show_absence(self._overview.absence_of(thread.host) if thread else None)

    def _offer_side_chat(self) -> None:
        button = self.page.header.side_chat
        button.setVisible(side_chat_of(self._overview, self.thread_id or "") is not None)
        button.setChecked(self.side_chat_id is not None)
