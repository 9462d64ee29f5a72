"""The Work screen: sidebar, thread and evidence, and what the commands do to them."""

import asyncio
from pathlib import Path

from PySide6.QtCore import QPoint, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSplitter, QStackedWidget, QWidget

from treadle.ui.commands import GROUPS, Commands
from treadle.ui.composer.box import Composer
from treadle.ui.composer.drafts import Drafts
from treadle.ui.evidence.pane import EvidencePane
from treadle.ui.frame import Frame
from treadle.ui.kit.controls import Button, one_line
from treadle.ui.kit.folder_drop import FolderDrop
from treadle.ui.kit.layouts import row
from treadle.ui.kit.placard import Placard
from treadle.ui.kit.sheet import ask_for_name, choose_folder, dialogs_closed
from treadle.ui.link import EngineLink, Refresher
from treadle.ui.overview import Overview
from treadle.ui.quitting import QuitQuestion
from treadle.ui.settings import SettingsSheet
from treadle.ui.sidebar.panel import Sidebar
from treadle.ui.sidebar.rows import Row
from treadle.ui.theme import theme
from treadle.ui.thread.page import ThreadPage
from treadle_engine.contracts import operations
from treadle_engine.contracts.base import Request
from treadle_engine.contracts.projects import AddProject, UpdateProject
from treadle_engine.contracts.runs import Run
from treadle_engine.contracts.threads import ListThreads, NewThread, Thread, UpdateThread

# Below this width, the sidebar gives way to the evidence pane.
_WIDTH_FOR_THREE = 1180
_EVIDENCE_WIDTH = 440


class Workbench(QWidget):
    quit_requested = Signal()

    def __init__(self, link: EngineLink, frame: Frame) -> None:
        super().__init__()
        self.link = link
        self._frame = frame
        self._thread_id: str | None = None
        # Two quick presses of "+" must find the same unused thread.
        self._opening = asyncio.Lock()
        self.overview = Overview(link, self)
        self.drafts = Drafts(link, self)
        self.quit_question = QuitQuestion(link, self.overview, self.drafts, self)
        self._settings_reader = Refresher(link, self, self._read_settings)
        self.sidebar = Sidebar(self.overview, self.add_project, self.open_settings)
        self.page = ThreadPage(self.link, self.overview, self.drafts)
        self.evidence: EvidencePane = EvidencePane(self.link)
        self.welcome = Placard(
            "Which folder do you want to work in?",
            "Choose one, or drop it here. Before anything is sent, "
            "you see which agent will work on it and what it may do.",
            Button("Choose a folder…", self.add_project, "primary"),
        )
        self.commands = Commands(self)
        self._arrange()
        self._connect()

    def _arrange(self) -> None:
        self._centre = QStackedWidget()
        self._centre.addWidget(self.welcome)
        self._centre.addWidget(self.page)
        self._split = QSplitter(childrenCollapsible=False, handleWidth=1)
        self._split.addWidget(self._centre)
        self._split.addWidget(self.evidence)
        self._split.setStretchFactor(0, 1)
        self.evidence.hide()
        row(self.sidebar, self._split, on=self, spacing=0)

    def _connect(self) -> None:
        threads = self.sidebar.threads
        threads.thread_chosen.connect(self.show_thread)
        threads.thread_entered.connect(self.focus_composer)
        threads.new_thread_requested.connect(self.new_thread)
        threads.menu_requested.connect(self._show_row_menu)
        for target in (self.welcome, self.sidebar):
            FolderDrop(target).dropped.connect(self.open_folder)
        self.page.header.menu_requested.connect(self._show_menu)
        self.page.narrative.review_requested.connect(self.show_changes)
        self.page.thread_requested.connect(self.show_thread)
        self.page.changed.connect(self._follow_thread)
        self.evidence.close_requested.connect(self.hide_changes)
        self.overview.changed.connect(self._follow_thread)
        self.link.changed.connect(self._note_change)
        self._frame.activated.connect(self._look_again)

    async def load(self) -> None:
        await self._read_settings()
        await self.overview.load()

    def begin(self, folders: list[Path]) -> None:
        """Open the folders named at launch, or else the thread that was used last."""
        for folder in folders:
            self.open_folder(folder)
        if latest := _latest(list(self.overview.threads.values())):
            self.show_thread(latest.id)
        elif self.overview.projects and not folders:
            self.new_thread(next(iter(self.overview.projects)))

    @property
    def open_thread(self) -> Thread | None:
        return self.overview.threads.get(self._thread_id or "")

    @property
    def composer(self) -> Composer | None:
        return self.page.dock.composer if self.page.dock else None

    @property
    def last_run(self) -> Run | None:
        activity = self.page.dock.watch.activity if self.page.dock else None
        return activity.last if activity and activity.last and activity.last.number else None

    def show_thread(self, thread_id: str) -> None:
        if thread_id == self._thread_id:
            return
        self._thread_id = thread_id
        browsing = self.sidebar.threads.hasFocus()
        self.hide_changes()
        self._centre.setCurrentWidget(self.page)
        self.page.show_thread(thread_id)
        self.sidebar.threads.mark_open(thread_id)
        self._follow_thread()
        if not browsing:
            self.focus_composer()

    def show_item(self, thread_id: str, item_id: str | None) -> None:
        self.show_thread(thread_id)
        if item_id:
            self.page.narrative.show_item(item_id)

    def is_looking_at(self, thread_id: str) -> bool:
        return thread_id == self._thread_id and self.isActiveWindow()

    def step(self, step: int) -> None:
        if neighbour := self.sidebar.threads.neighbour(step):
            self.show_thread(neighbour)

    def focus_composer(self) -> None:
        if self.composer:
            self.composer.setFocus()

    def show_waiting(self) -> None:
        if self.sidebar.isHidden():
            self.hide_changes()
        self.sidebar.show_waiting()

    def add_project(self) -> None:
        choose_folder(self, "Choose a project's folder", self.open_folder)

    def open_folder(self, folder: Path) -> None:
        self.link.spawn(self._open_folder(folder), self)

    async def _open_folder(self, folder: Path) -> None:
        project = await self.link.call(operations.PROJECT_ADD, AddProject(path=str(folder)))
        await dialogs_closed()
        if latest := _latest(self.overview.threads_of(project.id)):
            self.show_thread(latest.id)
        else:
            await self._open_unused_thread(project.id)

    def new_thread(self, project_id: str | None = None) -> None:
        if project_id := project_id or (self.open_thread.project if self.open_thread else None):
            self.link.spawn(self._open_unused_thread(project_id), self)

    async def _open_unused_thread(self, project_id: str) -> None:
        async with self._opening:
            newest = await self.link.call(operations.THREAD_LIST, ListThreads(project=project_id))
            thread = next(filter(_is_unused, newest.items), None)
            if thread is None:
                thread = await self.link.call(operations.THREAD_NEW, NewThread(project=project_id))
        self.overview.include(thread)
        self.show_thread(thread.id)
        self.focus_composer()

    def rename_thread(self) -> None:
        if thread := self.open_thread:

            async def rename(title: str) -> None:
                request = UpdateThread(thread=thread.id, title=title)
                await self.link.call(operations.THREAD_UPDATE, request)

            ask_for_name(self.link, self, "Rename the thread", thread.title, rename)

    def rename_project(self) -> None:
        if self.open_thread and (project := self.overview.projects.get(self.open_thread.project)):

            async def rename(name: str) -> None:
                request = UpdateProject(project=project.id, name=name)
                await self.link.call(operations.PROJECT_UPDATE, request)

            ask_for_name(self.link, self, "Rename the project", project.name, rename)

    def pin_thread(self, pinned: bool) -> None:
        if self.open_thread:
            request = UpdateThread(thread=self.open_thread.id, pinned=pinned)
            self.link.spawn(self.link.call(operations.THREAD_UPDATE, request), self)

    def open_settings(self) -> None:
        SettingsSheet(self.link, self.overview, self).open()

    def show_changes(self, run_id: str) -> None:
        self.evidence.show_run(run_id)
        if self.evidence.isHidden():
            self.evidence.show()
            self._fit_sidebar()
            self._split.setSizes([self._split.width() - _EVIDENCE_WIDTH, _EVIDENCE_WIDTH])

    def hide_changes(self) -> None:
        if self.evidence.focusWidget() and self.evidence.focusWidget().hasFocus():
            self.focus_composer()
        self.evidence.hide()
        self.evidence.forget()
        self._fit_sidebar()

    def toggle_changes(self) -> None:
        if self.evidence.isVisible():
            self.hide_changes()
        elif self.last_run:
            self.show_changes(self.last_run.id)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_sidebar()

    def _fit_sidebar(self) -> None:
        self.sidebar.setVisible(self.evidence.isHidden() or self.width() >= _WIDTH_FOR_THREE)
        if layout := self.layout():
            layout.activate()

    def _show_menu(self, top_right: QPoint) -> None:
        menu = self.commands.menu(*GROUPS)
        menu.popup(top_right - QPoint(menu.sizeHint().width(), 0))

    def _show_row_menu(self, row: Row, at: QPoint) -> None:
        """Commands act on the open thread, so the row's thread or project is opened first."""
        in_project = self.open_thread and self.open_thread.project == row.project.id
        if row.thread:
            self.show_thread(row.thread.id)
        elif not in_project:
            latest = _latest(self.overview.threads_of(row.project.id))
            if latest is None:
                self.new_thread(row.project.id)
                return
            self.show_thread(latest.id)
        self.commands.menu("thread" if row.thread else "project").popup(at)

    def _follow_thread(self) -> None:
        self._frame.name_after(one_line(self.open_thread.title) if self.open_thread else "")
        self.commands.update()

    def _look_again(self) -> None:
        """The user is back, perhaps from signing in or editing instructions."""
        self.sidebar.threads.viewport().update()
        if self.page.dock:
            self.page.dock.watch.recheck()

    def _note_change(self, topic: str, _: str) -> None:
        if topic == "settings":
            self._settings_reader.request()

    async def _read_settings(self) -> None:
        theme().set_mode((await self.link.call(operations.SETTINGS_SHOW, Request())).theme)


def _latest(threads: list[Thread]) -> Thread | None:
    return max(threads, key=lambda thread: thread.updated_at, default=None)


def _is_unused(thread: Thread) -> bool:
    return thread.runs == 0 and thread.status == "idle" and thread.parent is None
