"""One thread on screen: its header, its narrative and its dock."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from treadle.ui import on_demand
from treadle.ui.attachments.drop import AttachmentDrop
from treadle.ui.composer.box import Composer
from treadle.ui.composer.drafts import Drafts
from treadle.ui.foreign.origin import Origin
from treadle.ui.kit.layouts import centred, clear, column
from treadle.ui.kit.placard import Placard
from treadle.ui.link import EngineLink
from treadle.ui.narrative.surface import COLUMN_WIDTH
from treadle.ui.narrative.view import NarrativeView
from treadle.ui.overview import Overview
from treadle.ui.thread.dock import Dock
from treadle.ui.thread.header import Header
from treadle.ui.thread.relations import Relations
from treadle_engine.contracts.agents import SHELL_AGENT
from treadle_engine.contracts.mail import name_of
from treadle_engine.contracts.threads import Thread


class ThreadPage(QWidget):
    changed = Signal()
    thread_created = Signal(str)
    thread_requested = Signal(str)
    race_requested = Signal()

    def __init__(
        self, link: EngineLink, overview: Overview, drafts: Drafts, *, beside: bool = False
    ) -> None:
        """One `beside` another is for that thread's side chat."""
        super().__init__()
        self._beside = beside
        self.dock: Dock | None = None
        self._link = link
        self._overview = overview
        self._drafts = drafts
        self._narrating = False
        self._wanted_item: tuple[str, str, bool] | None = None
        self.header = Header(beside=beside)
        self.relations = Relations(link, overview)
        self.origin = Origin(link, overview)
        self.origin.switched.connect(self._show_heading)
        self.narrative = NarrativeView(link)
        self.narrative.other_threads.follow(overview)
        self.narrative.send_again_requested.connect(self._offer_again)
        self.narrative.began.connect(self._show_heading)
        self.narrative.relay_requested.connect(self.send_to_thread)
        self.narrative.tell_requested.connect(self._tell)
        self.empty = Placard()
        self._body = QStackedWidget()
        self._body.addWidget(self.narrative)
        self._body.addWidget(self.empty)
        self._body.addWidget(self.origin.history)
        self._dock_place = column()
        parts = (self.header, self.relations, self.origin, self._body, self._dock_place)
        column(*parts, on=self, spacing=0).setStretch(3, 1)
        AttachmentDrop(self, lambda: self.composer)
        overview.changed.connect(self._show_heading)

    @property
    def thread_id(self) -> str | None:
        return self.dock.watch.thread_id if self.dock else None

    @property
    def composer(self) -> Composer | None:
        return self.dock.composer if self.dock else None

    def show_thread(self, thread_id: str | None) -> None:
        if self.dock:
            self.dock.composer.draft.save_now()
            self.dock.watch.blockSignals(True)
        clear(self._dock_place)
        if thread_id is None:
            self.dock, self._narrating = None, False
            self.narrative.show_thread(None)
            return
        self.dock = self._add_dock(thread_id)
        # Until the narrative is told that a thread holds commands, it would set them as Markdown.
        listed = self._overview.find(thread_id)
        self._narrating = listed is not None and listed.agent != SHELL_AGENT
        self._wanted_item = None
        self.narrative.show_thread(thread_id if self._narrating else None)
        self._show_heading()

    def show_item(self, item_id: str, word: str = "", *, focus: bool = False) -> None:
        self.origin.show_runs()
        if self._narrating:
            self.narrative.show_item(item_id, word, focus=focus)
        else:
            self._wanted_item = (item_id, word, focus)

    def send_to_thread(self, text: str = "") -> None:
        on_demand.ask_to_send(self._link, self._overview, self, self.thread_id, text)

    def _add_dock(self, thread_id: str) -> Dock:
        draft = self._drafts.of(thread_id)
        dock = Dock(self._link, self._overview, thread_id, draft, self)
        self._dock_place.addLayout(centred(dock, COLUMN_WIDTH))
        dock.show()
        dock.watch.activity_changed.connect(self._show_activity)
        dock.watch.preflight_changed.connect(self.changed)
        dock.choices.thread_created.connect(self.thread_created)
        dock.choices.forked.connect(self.origin.forked)
        self._overview.status_changed.connect(dock.watch.refresh_preflight)
        dock.composer.sent.connect(self.narrative.jump_to_latest)
        dock.composer.sent.connect(self.origin.show_runs)
        dock.gate.forked.connect(self.origin.forked)
        dock.composer.race_button.clicked.connect(self.race_requested)
        return dock

    def _tell(self, other: str, text: str) -> None:
        on_demand.ask_to_send(self._link, self._overview, self, self.thread_id, text, other)

    def _show_heading(self) -> None:
        if self.dock is None:
            return
        watch = self.dock.watch
        listed = self._overview.find(watch.thread_id)
        thread = watch.activity.thread if watch.activity else listed
        if thread is None or (project := self._overview.projects.get(thread.project)) is None:
            return
        self.header.show_thread(project.name, self._overview.title_of(thread), thread)
        self.origin.show_thread(thread)
        self.relations.show_thread(None if self._beside else thread)
        title, detail = _invitation(thread, project.name)
        self.empty.title.setText(title)
        self.empty.detail.setText(detail)
        started = thread.runs or (watch.activity and watch.activity.live)
        has_story = started or self.narrative.loaded_items
        own = self.narrative if has_story else self.empty
        self._body.setCurrentWidget(self.origin.history if self.origin.shows_history else own)

    def _show_activity(self) -> None:
        if self.dock and (activity := self.dock.watch.activity):
            self._narrating = True
            self.narrative.show_thread(activity.thread.id)
            self.narrative.set_activity(activity, activity.thread.agent == SHELL_AGENT)
            if self._wanted_item:
                (item_id, word, focus), self._wanted_item = self._wanted_item, None
                self.narrative.show_item(item_id, word, focus=focus)
        self._show_heading()
        self.changed.emit()

    def _offer_again(self, text: str) -> None:
        if self.dock:
            self.dock.composer.draft.put_first(text)
            self.dock.composer.setFocus()


def _invitation(thread: Thread, project: str) -> tuple[str, str]:
    """The title and the detail that stand in for a story which has not begun."""
    if thread.carried_by:
        return (
            f"{name_of(thread.carried_by)} carries this thread",
            "What you send waits until that client takes it up.",
        )
    if thread.agent == SHELL_AGENT:
        return (
            f"What should run in {project}?",
            "This agent has no model. It runs your message as a command.",
        )
    if thread.manager:
        return (
            f"What should be coordinated in {project}?",
            "A manager splits the work and proposes a child thread for each part. You allow "
            "them, each works in its own worktree, and the manager reports on their results.",
        )
    return (
        f"What should be different in {project}?",
        "Describe the outcome. Drop files or screenshots anywhere.",
    )
