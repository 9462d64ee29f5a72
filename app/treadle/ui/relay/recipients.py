"""Choosing the thread that a message goes to."""

from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from treadle.ui.kit.controls import SMALL, frame, paragraph
from treadle.ui.kit.layouts import column
from treadle.ui.overview import Overview
from treadle.ui.palette.entries import Entry, matching, matching_threads, section
from treadle.ui.palette.results import Results
from treadle.ui.wording import THREAD_STATUSES, ago
from treadle_engine.contracts.relay import RelayThread
from treadle_engine.contracts.threads import Thread

_LIST_HEIGHT = 212
_MOST_OF_A_PROJECT = 50
_STEPS: dict[int, int] = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}


class Recipient(NamedTuple):
    locator: str
    title: str
    project: str
    thread: str | None
    """None for a foreign thread that Treadle has not addressed yet."""
    foreign: RelayThread | None = None

    @classmethod
    def own(cls, thread: Thread) -> "Recipient":
        return cls(thread.id, thread.title, thread.project, thread.id)


class RecipientList(QWidget):
    """Typing narrows it, the arrows move in it, and Enter takes the thread."""

    chosen = Signal(object)

    def __init__(self, overview: Overview, home: str, source: str | None) -> None:
        super().__init__()
        self._overview = overview
        self._home = home
        self._source = source
        self._is_looking = False
        self._filter = QLineEdit(placeholderText="Find a thread")
        self._filter.setAccessibleName("Find a thread")
        self._filter.textChanged.connect(lambda: self._present())
        self._filter.installEventFilter(self)
        self.results = Results()
        self.results.setAccessibleName("Threads")
        self.results.chosen.connect(_take)
        card = frame("card")
        card.setFixedHeight(_LIST_HEIGHT)
        column(self.results, on=card, margins=(4, 4, 4, 4))
        self._note = paragraph(tone="muted", scale=SMALL)
        self._note.hide()
        column(self._filter, card, self._note, on=self, spacing=4)
        self.setFocusProxy(self._filter)
        overview.foreign.changed.connect(self._follow_listing)

    def begin(self) -> None:
        """The list is read only now, so that no row moves under the pointer."""
        self._filter.clear()
        self._present()
        self.show()
        self.setFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        if event.key() in _STEPS:
            self.results.step(_STEPS[event.key()])
            current = self.results.current
            self._filter.setAccessibleDescription(current.title if current else "")
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            _take(self.results.current)
        else:
            return False
        return True

    def _present(self) -> None:
        query, projects = self._filter.text(), self._overview.projects
        home = self._home
        entries = self._project_entries(home, query)
        for project in sorted(projects.keys() - {home}, key=lambda each: projects[each].name):
            entries += self._project_entries(project, query)
        entries += section("Started elsewhere", self._foreign_entries(query))
        self.results.show_entries(entries or [Entry("No other thread matches.")])

    def _project_entries(self, project: str, query: str) -> list[Entry]:
        def entry(thread: Thread) -> Entry:
            aside = THREAD_STATUSES[thread.status] or ago(thread.updated_at)
            return self._entry(Recipient.own(thread), aside)

        overview = self._overview
        threads = overview.threads.in_project(project)
        others = (each for each in threads if each.id != self._source and not each.foreign)
        entries = matching_threads(query, others, overview.title_of, entry, _MOST_OF_A_PROJECT)
        return section(overview.projects[project].name, entries)

    def _foreign_entries(self, query: str) -> list[Entry]:
        listings = self._overview.foreign
        listing = listings.listings.get(self._home)
        entries = [
            self._entry(
                Recipient(each.locator, each.title, each.project, each.thread, each),
                listings.agent_title(each.agent),
            )
            for each in (listing.threads if listing else [])
            if each.thread is None or each.thread != self._source
        ]
        if listing and listing.loading:
            look = [Entry("Asking the agents…", self._look)]
        elif listings.can_list:
            title = "Look again" if listing else "Look for threads of other clients"
            look = [Entry(title, self._look, "starts your agents")]
        else:
            look = []
        return matching(query, entries) + look

    def _entry(self, recipient: Recipient, aside: str) -> Entry:
        return Entry(recipient.title, partial(self.chosen.emit, recipient), aside)

    def _look(self) -> None:
        self._is_looking = True
        self._overview.foreign.load(self._home)

    def _follow_listing(self) -> None:
        if not self._is_looking:
            return
        listing = self._overview.foreign.listings[self._home]
        self._is_looking = listing.loading
        lack = "" if listing.threads else "No other client has a thread in this project."
        notes = [listing.failure or lack, *(each.message for each in listing.problems)]
        self._note.setText("" if listing.loading else " ".join(filter(None, notes)))
        self._note.setVisible(bool(self._note.text()))
        self._present()
        if foreign := self._foreign_entries(self._filter.text()):
            self.results.scrollToBottom()
            self.results.setCurrentRow(self.results.count() - len(foreign))


def _take(entry: Entry | None) -> None:
    if entry and entry.choose:
        entry.choose()
