"""A foreign thread that Treadle has not addressed yet. Once it has, the stand-in's page follows."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from treadle.ui.foreign.first_message import FirstMessage, Unsent
from treadle.ui.foreign.origin import Origin
from treadle.ui.kit.layouts import centred, clear, column
from treadle.ui.link import EngineLink
from treadle.ui.narrative.surface import COLUMN_WIDTH
from treadle.ui.overview import Overview
from treadle.ui.thread.header import Header
from treadle_engine.contracts.relay import RelayThread


class ForeignPage(QWidget):
    sent = Signal()

    def __init__(self, link: EngineLink, overview: Overview) -> None:
        super().__init__()
        self.shown: RelayThread | None = None
        self.composer: FirstMessage | None = None
        self._link = link
        self._overview = overview
        self._unsent: dict[str, Unsent] = {}
        self.header = Header()
        self.header.usage.hide()
        self.header.evidence.hide()
        self.origin = Origin(link, overview)
        self._dock_place = column()
        parts = (self.header, self.origin, self.origin.history, self._dock_place)
        column(*parts, on=self, spacing=0).setStretch(2, 1)
        overview.changed.connect(self._show_heading)

    @property
    def locator(self) -> str | None:
        return self.shown.locator if self.shown else None

    @property
    def title(self) -> str:
        titles = self._overview.foreign.titles
        return titles[self.shown.locator] if self.shown else ""

    @property
    def is_sending(self) -> bool:
        return self.shown is not None and self._unsent_for(self.shown.locator).sending

    def show_thread(self, thread: RelayThread | None) -> None:
        self.shown, self.composer = thread, None
        clear(self._dock_place)
        if thread is None:
            self.origin.show_unaddressed(None)
            return
        unsent = self._unsent_for(thread.locator)
        self.composer = FirstMessage(self._link, self._overview, thread, unsent)
        self.composer.gate.forked.connect(self.origin.forked)
        self._dock_place.addLayout(centred(self.composer, COLUMN_WIDTH))
        self.composer.show()
        self.setFocusProxy(self.composer)
        self.origin.show_unaddressed(thread.locator, thread.agent, thread.host)
        self._show_heading()

    def give_up_text(self, locator: str) -> str:
        """What was typed for a foreign thread, for the draft of its stand-in or its fork."""
        unsent = self._unsent_for(locator)
        text = "" if unsent.sending else unsent.text
        if text:
            unsent.edit("")
        return text

    def _unsent_for(self, locator: str) -> Unsent:
        if locator not in self._unsent:
            self._unsent[locator] = Unsent(self._link, locator, self)
            self._unsent[locator].sent.connect(self.sent)
        return self._unsent[locator]

    def _show_heading(self) -> None:
        if self.shown and (project := self._overview.projects.get(self.shown.project)):
            self.header.project.setText(project.name)
            self.header.title.setText(self.title)
