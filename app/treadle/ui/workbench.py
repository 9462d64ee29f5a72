"""The Work screen: the sidebar, and which thread is open beside it or in a window of its own."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from PySide6.QtCore import QPoint, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QDialog, QStackedWidget, QWidget

from treadle.ui import on_demand
from treadle.ui.commands.actions import Commands
from treadle.ui.commands.target import Target
from treadle.ui.composer.drafts import Drafts
from treadle.ui.foreign.visits import Visits
from treadle.ui.frame import Frame
from treadle.ui.kit.controls import Button, one_line
from treadle.ui.kit.drops import FolderDrop
from treadle.ui.kit.layouts import row
from treadle.ui.kit.placard import Placard
from treadle.ui.link import EngineLink
from treadle.ui.opener import Opener
from treadle.ui.overview import Overview
from treadle.ui.race.racing import Racing
from treadle.ui.remote.complaints import Complaints
from treadle.ui.saved_state import saved_state
from treadle.ui.sidebar.panel import Sidebar
from treadle.ui.sidebar.row import Row
from treadle.ui.theme import theme
from treadle.ui.thread.archiving import Archiver
from treadle.ui.thread.desk import Desk
from treadle.ui.thread.page import ThreadPage
from treadle.ui.thread.windows import ThreadWindow, ThreadWindows
from treadle.ui.thread_index import latest
from treadle_engine.contracts.attention import Need
from treadle_engine.contracts.relay import RelayThread
from treadle_engine.contracts.threads import Thread

if TYPE_CHECKING:
    from treadle.ui.welcome import Welcome

# Below this width, the sidebar gives way to the pane beside the thread.
_WIDTH_FOR_THREE = 1180
_OPEN_THREAD_KEY = "open_thread"


class Workbench(QWidget):
    quit_requested: ClassVar[Signal] = Signal()

    def __init__(self, link: EngineLink, frame: Frame) -> None:
        super().__init__()
        theme().follow(link)
        self.link = link
        self._complaints = Complaints(link, self)
        self._complaints.outdated.connect(frame.banner.take_back)
        self._frame = frame
        self._last_project = ""
        self.overview: Overview = Overview(link, self)
        self.drafts = Drafts(link, self)
        self.opener: Opener = Opener(self)
        self.archiver: Archiver = Archiver(link, self.overview, self, self.show_thread)
        self.racing: Racing = Racing(self)
        self.sidebar = Sidebar(self.overview)
        self._centre = QStackedWidget()
        self.visits = Visits(link, self.overview, self.drafts, self._centre)
        self.desk: Desk = self._make_desk()
        self.windows: ThreadWindows = ThreadWindows(self._make_desk, frame, self)
        self._commands = Commands(self, self.desk, self)
        start = Button(
            "New thread", lambda: self.opener.new_thread(self.current_project), "primary"
        )
        self._vacant = Placard("No thread is open", "Archived threads are in the sidebar.", start)
        self._vacant.setFocusProxy(start)
        self._centre.addWidget(self.desk)
        self._centre.addWidget(self._vacant)
        row(self.sidebar, self._centre, on=self, spacing=0)
        self._connect()

    def _connect(self) -> None:
        threads = self.sidebar.threads
        threads.thread_chosen.connect(self.show_thread)
        threads.thread_entered.connect(self._start_writing)
        threads.window_requested.connect(self.windows.open)
        threads.new_thread_requested.connect(self.opener.new_thread)
        threads.menu_requested.connect(self._show_row_menu)
        self.sidebar.search_requested.connect(self._commands.open_palette)
        self.sidebar.project_requested.connect(self.opener.add_project)
        self.sidebar.settings_requested.connect(lambda: self._commands.target().open_settings())
        self.sidebar.archived_requested.connect(lambda: self._commands.target().list_archived())
        self.sidebar.worktrees_requested.connect(lambda: self._commands.target().list_worktrees())
        self.overview.gone.connect(self._leave)
        self.overview.changed.connect(self._show_vacancy)
        self.sidebar.need_chosen.connect(self._show_need)
        FolderDrop(self.sidebar).dropped.connect(self.opener.open_folder)
        self.visits.addressed.connect(self.show_thread)
        self.visits.project_gone.connect(self._vacate)
        self.visits.forked.connect(lambda fork: self.take_up(fork, self.desk))
        self.visits.menu_requested.connect(self._commands.show_window_menu)
        self.desk.changed.connect(self._follow_desk)
        self.desk.pane_toggled.connect(self._fit_sidebar)
        self.windows.opened.connect(self._equip_window)
        self._frame.activated.connect(self.desk.look_again)
        self._frame.activated.connect(threads.viewport().update)

    async def load(self) -> None:
        await self.overview.load()
        if not self.overview.threads:
            self._centre.setCurrentWidget(self.welcome)

    def begin(self, folders: list[Path]) -> None:
        """Put the windows back as they were left, and open the folders named at launch."""
        threads = self.overview.threads
        for folder in folders:
            self.opener.open_folder(folder)
        if thread := threads.get(str(saved_state().value(_OPEN_THREAD_KEY))) or latest(
            threads.values()
        ):
            self.show_thread(thread.id)
        elif self.overview.projects and not folders:
            self.opener.new_thread(next(iter(self.overview.projects)))
        else:
            self.welcome.setFocus()
        self.windows.reopen(lambda thread_id: thread_id in threads)

    @cached_property
    def welcome(self) -> "Welcome":
        welcome = on_demand.Welcome(self.link, self.opener.add_project)
        welcome.project_added.connect(self.opener.open_project)
        FolderDrop(welcome).dropped.connect(self.opener.open_folder)
        self._centre.addWidget(welcome)
        return welcome

    @property
    def page(self) -> ThreadPage:
        return self.desk.page

    @property
    def open_thread(self) -> Thread | None:
        return self.desk.open_thread

    @property
    def current_project(self) -> str:
        """That of the thread which was open last."""
        projects = self.overview.projects
        return self._last_project if self._last_project in projects else next(iter(projects), "")

    def is_looking_at(self, thread_id: str) -> bool:
        return self._active_desk_of(thread_id) is not None

    def come_forward(self) -> None:
        sheets = [each for each in self._frame.findChildren(QDialog) if each.isVisible()]
        if sheets and not self._frame.isMinimized():
            sheets[-1].raise_()
            sheets[-1].activateWindow()
        else:
            self._frame.come_forward()

    def show_thread(self, thread_id: str) -> None:
        """It takes a foreign thread's locator too. A side chat opens beside its thread."""
        if stand_in := self.overview.stand_in_for(thread_id):
            thread_id = stand_in.id
        elif foreign := self.overview.foreign.find(thread_id):
            self._show_foreign(foreign)
            return
        elif ":" in thread_id:
            self.link.spawn(self._show_unlisted(thread_id), self)
            return
        browsing = self.sidebar.threads.hasFocus()
        thread = self.overview.threads.get(thread_id)
        if thread and thread.side_chat and thread.source and thread.source in self.overview.threads:
            self._put_on_desk(thread.source)
            self.desk.show_side_chat(thread_id)
            if not browsing:
                self.desk.focus_side_chat()
        else:
            self._put_on_desk(thread_id)
        self.sidebar.threads.mark_open(thread_id)

    def take_up(self, made: Thread, desk: Desk) -> None:
        """Show a thread that was just started from another, by a command of that desk."""
        self.overview.include(made)
        if made.side_chat and made.source == desk.thread_id:
            desk.show_side_chat(made.id)
            desk.focus_side_chat()
        else:
            self.show_item(made.id)

    def _put_on_desk(self, thread_id: str) -> None:
        if thread_id == self.desk.thread_id:
            return
        if (thread := self.overview.find(thread_id)) is None:
            self.link.spawn(self.overview.fetch(thread_id), self)
        elif thread.foreign:
            self.visits.hand_text_to(thread_id, thread.foreign)
        browsing = self.sidebar.threads.hasFocus()
        self._centre.setCurrentWidget(self.desk)
        self.visits.leave()
        self.desk.show_thread(thread_id)
        saved_state().setValue(_OPEN_THREAD_KEY, thread_id)
        if not browsing:
            self.desk.focus_composer()

    async def _show_unlisted(self, locator: str) -> None:
        if thread := await self.overview.foreign.look_up(locator):
            self._show_foreign(thread)

    def _show_foreign(self, thread: RelayThread) -> None:
        browsing = self.sidebar.threads.hasFocus()
        if self.visits.locator != thread.locator:
            self.visits.show(thread)
            self._last_project = thread.project
            self.desk.show_thread(None)
        if not browsing:
            self.visits.focus()

    def show_item(
        self, thread_id: str, item_id: str | None = None, word: str = "", *, focus: bool = False
    ) -> None:
        """In the main window, unless the user is in that thread's own. At `word`, if it has it."""
        desk = self._active_desk_of(thread_id) or self.desk
        if desk is self.desk:
            self.come_forward()
            self.show_thread(thread_id)
            if self._frame.focusWidget() is self.sidebar.threads:
                self._start_writing()
        if item_id:
            desk.page_of(thread_id).show_item(item_id, word, focus=focus)

    def step(self, step: int) -> None:
        if neighbour := self.sidebar.threads.neighbour(step):
            self.show_thread(neighbour)

    def other_unread(self) -> Iterator[Thread]:
        return (each for each in self.overview.threads.unread if each.id != self.desk.thread_id)

    def show_unread(self) -> None:
        if thread := latest(self.other_unread()):
            self.show_thread(thread.id)

    def show_waiting(self) -> None:
        if len(self.overview.needs) == 1:
            self._show_need(self.overview.needs[0])
        else:
            self._uncover_sidebar()
            self.sidebar.list_needs()

    def focus_sidebar(self) -> None:
        self._uncover_sidebar()
        self.sidebar.threads.setFocus()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_sidebar()

    def _make_desk(self) -> Desk:
        desk = Desk(self.link, self.overview, self.drafts)
        self._equip_page(desk.page)
        desk.side_made.connect(lambda: self._equip_page(desk.side))
        desk.page.race_requested.connect(lambda: self.racing.start(desk))
        desk.page.header.race.clicked.connect(lambda: self.racing.compare(desk))
        return desk

    def _equip_page(self, page: ThreadPage | None) -> None:
        if page:
            page.thread_created.connect(self.opener.take_over)
            page.narrative.thread_requested.connect(self.show_item)
            page.relations.thread_requested.connect(self.show_item)
            page.thread_requested.connect(self.show_item)
            self.visits.equip(page.origin)

    def _start_writing(self) -> None:
        if self.visits.locator:
            self.visits.focus()
        elif self.sidebar.threads.rows.open_thread == self.desk.side_chat_id:
            self.desk.focus_side_chat()
        else:
            self.desk.focus_composer()

    def _leave(self, thread_id: str) -> None:
        """It has been archived or deleted, perhaps by a script."""
        self.windows.close(thread_id)
        self.drafts.save(thread_id)
        if thread_id != self.desk.thread_id:
            return
        threads = self.overview.threads_of(self._last_project) or self.overview.threads.values()
        if other := latest(each for each in threads if not each.side_chat):
            self.show_thread(other.id)
            # What was being typed for one thread must not go on in another.
            self.page.setFocus()
            return
        self._vacate()

    def _vacate(self) -> None:
        self.desk.show_thread(None)
        self.sidebar.threads.mark_open(None)
        saved_state().remove(_OPEN_THREAD_KEY)
        self._centre.setCurrentWidget(self._vacant)
        self._show_vacancy()

    def _show_vacancy(self) -> None:
        if self._centre.currentWidget() is self._vacant and not self.overview.projects:
            self._centre.setCurrentWidget(self.welcome)

    def _equip_window(self, window: ThreadWindow) -> None:
        Commands(self, window.desk, window)
        self.link.failed.connect(window.say_if_active)
        self._complaints.outdated.connect(window.banner.take_back)

    def _active_desk_of(self, thread_id: str) -> Desk | None:
        for desk in (self.desk, *(window.desk for window in self.windows.by_thread.values())):
            is_there = thread_id in (desk.thread_id, desk.side_chat_id)
            if is_there and desk.isVisible() and desk.isActiveWindow():
                return desk
        return None

    def _show_need(self, need: Need) -> None:
        self.show_item(need.thread, need.item, focus=True)

    def _uncover_sidebar(self) -> None:
        if self.sidebar.isHidden():
            self.desk.hide_evidence()
            self.desk.hide_side_chat()

    def _fit_sidebar(self) -> None:
        self.sidebar.setVisible(not self.desk.has_pane or self.width() >= _WIDTH_FOR_THREE)
        if layout := self.layout():
            layout.activate()

    def _show_row_menu(self, row: Row, at: QPoint) -> None:
        if row.foreign and not row.thread:
            return
        on = Target(self, self.desk, row.thread.id if row.thread else "", row.project.id)
        self._commands.menu(on, "Thread" if row.thread else "Project").popup(at)

    def _follow_desk(self) -> None:
        threads, title = self.sidebar.threads, self.visits.title
        shown = self.visits.locator or self.desk.thread_id
        if not self.desk.side_chat_id and threads.rows.open_thread != shown:
            threads.mark_open(shown)
        if self.open_thread:
            self._last_project = self.open_thread.project
            title = self.overview.title_of(self.open_thread)
        self._frame.name_after(one_line(title))
