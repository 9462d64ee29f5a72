"""The line under a foreign thread's header: where it was started, and the way to its history."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from treadle.ui.foreign.history import History
from treadle.ui.hosts.wording import on_host
from treadle.ui.kit.controls import SMALL, Button, font, paragraph
from treadle.ui.kit.layouts import row
from treadle.ui.link import EngineLink
from treadle.ui.overview import Overview
from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.threads import Thread

_LACKS = {
    "status": "see or steer a turn that runs there",
    "open_elsewhere": "tell whether it is open there",
    "fork": "fork it",
}


class Origin(QFrame):
    """A stand-in holds only Treadle's runs. `history` takes their place on request."""

    switched = Signal()
    forked = Signal(object)
    """The `Thread` that the user made, to go on with a copy."""

    def __init__(self, link: EngineLink, overview: Overview) -> None:
        super().__init__()
        self.setProperty("role", "origin")
        self.shows_history = False
        self.history = History(link, overview.foreign)
        self._listings = overview.foreign
        self._reading = self.history.reading
        self._has_runs = False
        self._needs_you = False
        self._words = paragraph(tone="muted")
        self._refresh = Button("Refresh", self._reading.refresh, "link")
        self._switch = Button("", self._toggle, "link")
        parts = (self._words, self._refresh, self._switch)
        for part in parts:
            part.setFont(font(SMALL))
        row(*parts, on=self, spacing=4, margins=(20, 6, 12, 6)).setStretch(0, 1)
        self._reading.changed.connect(self._present)
        self.hide()

    def show_thread(self, thread: Thread) -> None:
        """Reading starts the agent, so a stand-in's history waits until it is asked for."""
        if thread.foreign != self._reading.locator:
            self.history.agent, self._has_runs, self.shows_history = thread.agent, True, False
            self.history.conversation.host = thread.host
            self._reading.turn_to(thread.foreign)
        if thread.foreign:
            self._needs_you = thread.status == "needs_you"
            self._present()

    def show_unaddressed(
        self, locator: str | None, agent: str = "", host: str = LOCAL_HOST
    ) -> None:
        self.history.conversation.host = host
        self.history.agent, self._has_runs, self.shows_history = agent, False, True
        self._reading.turn_to(locator)
        self._reading.refresh()

    def show_runs(self) -> None:
        if self.shows_history:
            self._toggle()

    def _toggle(self) -> None:
        self.shows_history = not self.shows_history
        if self.shows_history:
            self._reading.refresh()
        self._present()
        self.switched.emit()

    def _present(self) -> None:
        self.setVisible(self._reading.locator is not None)
        self._words.setText(self._sentences())
        self._refresh.setVisible(self.shows_history)
        self._refresh.setText("Reading…" if self._reading.is_busy else "Refresh")
        self._switch.setVisible(self._has_runs)
        runs = "Show what needs you" if self._needs_you else "Show Treadle’s runs"
        self._switch.setText(runs if self.shows_history else "Show the whole conversation")

    def _sentences(self) -> str:
        agent = self._listings.agent_title(self.history.agent)
        started = (
            f"Started in {agent}{on_host(self.history.conversation.host)}, which keeps its history."
        )
        if not self.shows_history:
            return started
        unsupported = self._reading.newest.unsupported if self._reading.newest else []
        lacks = [words for name, words in _LACKS.items() if name in unsupported]
        listed = ", or ".join(filter(None, [", ".join(lacks[:-1]), *lacks[-1:]]))
        cannot = f" It cannot {listed}." if listed else ""
        return f"{started} Treadle reads it live and keeps no copy.{cannot}"
