"""Showing a foreign thread that has no stand-in yet, and going on from it to one or to a fork."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QPoint, Signal
from PySide6.QtWidgets import QStackedWidget

from treadle.ui import on_demand
from treadle.ui.composer.drafts import Drafts
from treadle.ui.foreign.origin import Origin
from treadle.ui.link import EngineLink
from treadle.ui.overview import Overview
from treadle_engine.contracts.relay import RelayThread
from treadle_engine.contracts.threads import Thread

if TYPE_CHECKING:
    from treadle.ui.foreign.page import ForeignPage


class Visits(QObject):
    addressed = Signal(str)
    """The locator of the thread on show, which now has a stand-in."""
    project_gone = Signal()
    forked = Signal(Thread)
    menu_requested = Signal(QPoint)

    def __init__(
        self, link: EngineLink, overview: Overview, drafts: Drafts, place: QStackedWidget
    ) -> None:
        super().__init__(place)
        self.page: ForeignPage | None = None
        """Made for the first visit."""
        self._link = link
        self._overview = overview
        self._drafts = drafts
        self._place = place
        overview.changed.connect(self._follow)

    @property
    def locator(self) -> str | None:
        return self.page.locator if self.page else None

    @property
    def title(self) -> str:
        return self.page.title if self.page else ""

    def show(self, thread: RelayThread) -> None:
        page = self.page or self._add_page()
        page.show_thread(thread)
        self._place.setCurrentWidget(page)

    def focus(self) -> None:
        if self.page:
            self.page.setFocus()

    def leave(self) -> None:
        if self.page:
            self.page.show_thread(None)

    def hand_text_to(self, thread_id: str, locator: str) -> None:
        """What was typed for a foreign thread goes to the draft of its stand-in or its fork."""
        if self.page:
            self._drafts.of(thread_id).put_first(self.page.give_up_text(locator))

    def equip(self, origin: Origin) -> None:
        origin.forked.connect(partial(self._take_up_fork, origin))
        origin.history.conversation.relay_requested.connect(partial(self._pass_on, origin))

    def _add_page(self) -> "ForeignPage":
        self.page = page = on_demand.ForeignPage(self._link, self._overview)
        self._place.addWidget(page)
        page.sent.connect(self._follow)
        page.header.menu_requested.connect(self.menu_requested)
        self.equip(page.origin)
        return page

    def _follow(self) -> None:
        """Once it has been addressed, by the user or from another thread, its runs are shown."""
        page = self.page
        if page is None or page.shown is None:
            return
        if page.shown.project not in self._overview.projects:
            self.leave()
            self.project_gone.emit()
        elif self._overview.stand_in_for(page.shown.locator) and not page.is_sending:
            self.addressed.emit(page.shown.locator)

    def _take_up_fork(self, origin: Origin, fork: Thread) -> None:
        """The message that could not be sent goes along."""
        locator = origin.history.reading.locator or ""
        self.hand_text_to(fork.id, locator)
        if stand_in := self._overview.stand_in_for(locator):
            left = self._drafts.of(stand_in.id)
            self._drafts.of(fork.id).put_first(left.text)
            left.edit("")
        self.forked.emit(fork)

    def _pass_on(self, origin: Origin, text: str) -> None:
        if read := origin.history.reading.newest:
            project = read.locator.project
            on_demand.ask_to_send(self._link, self._overview, origin, None, text, project=project)
