"""The archived threads, to read, bring back or delete."""

from collections.abc import Callable

from PySide6.QtWidgets import QLineEdit, QWidget

from treadle.ui import wording
from treadle.ui.kit.careful_sheet import CarefulSheet
from treadle.ui.kit.controls import SMALL, Button, label
from treadle.ui.kit.entries import Entries, Entry
from treadle.ui.kit.layouts import STRETCH, Scroller, column
from treadle.ui.link import EngineLink, Refresher
from treadle.ui.overview import Overview
from treadle.ui.thread.deleting import ask_to_delete_thread
from treadle.ui.thread.unarchiving import unarchive
from treadle_engine.contracts import operations
from treadle_engine.contracts.threads import ListThreads, Thread

_LISTED = 40


class ArchivedSheet(CarefulSheet):
    def __init__(
        self, link: EngineLink, overview: Overview, parent: QWidget, show: Callable[[str], object]
    ) -> None:
        about = "Unarchiving brings a thread back with its worktree, at any time."
        super().__init__(link, parent, "Archived threads", about, dismiss="Close", width=680)
        self._overview = overview
        self._show = show
        self._threads: list[Thread] = []
        self._search = QLineEdit(placeholderText="Filter by title or project")
        self._search.setAccessibleName("Filter")
        self._search.textChanged.connect(self._filter)
        self._entries: Entries[Thread] = Entries(
            "Archived threads",
            lambda: _ArchivedThread(link, overview, self._open),
            "No archived thread to show.",
        )
        self._rest = label(tone="muted", scale=SMALL)
        listing = QWidget()
        column(self._entries, self._rest, STRETCH, on=listing)
        scroller = Scroller(listing)
        scroller.setMinimumHeight(320)
        self.body.addWidget(self._search)
        self.body.addWidget(scroller, 1)
        self._search.setFocus()
        self._reader = Refresher(link, self, self._read)
        self._reader.request()
        link.changed.connect(self._note_change)

    def _note_change(self, topic: str, subject: str) -> None:
        is_listed = any(each.id == subject for each in self._threads)
        if topic in ("environments", "project") or is_listed:
            self._reader.request()

    async def _read(self) -> None:
        threads = await self._link.read_all(operations.THREAD_LIST, ListThreads(archived=True))
        self._threads = sorted(
            threads, key=lambda each: each.archived_at or each.updated_at, reverse=True
        )
        self._present()

    def _filter(self) -> None:
        # Entries keep their places, so those that come back would be out of order.
        self._entries.present({})
        self._present()

    def _present(self) -> None:
        wanted = self._search.text().strip().casefold()
        describe = self._overview.describe
        found = [each for each in self._threads if wanted in describe(each).casefold()]
        self._entries.present({each.id: each for each in found[:_LISTED]})
        rest = len(found[_LISTED:])
        self._rest.setText(f"{rest:,} more. Type to find them." if rest else "")

    def _open(self, thread_id: str) -> None:
        self.accept()
        self._show(thread_id)


class _ArchivedThread(Entry[Thread]):
    _thread: Thread

    def __init__(self, link: EngineLink, overview: Overview, show: Callable[[str], object]) -> None:
        super().__init__(link)
        self._overview = overview
        self.buttons.addWidget(Button("Open", lambda: show(self._thread.id), "quiet"))
        self.buttons.addWidget(Button("Delete…", self._delete, "quiet"))
        self.buttons.addWidget(Button("Unarchive", self._unarchive))

    def present(self, thing: Thread) -> None:
        self._thread = thing
        project = self._overview.projects.get(thing.project)
        facts = [
            project.name if project else "",
            f"archived {wording.ago(thing.archived_at or thing.updated_at)}",
            wording.counted(thing.runs, "run"),
            "worktree" if thing.worktree else "",
            "side chat" if thing.side_chat else "has an owner" if thing.owner else "",
        ]
        self.title.setText(thing.title)
        self.detail.setText(" · ".join(filter(None, facts)))
        for button in self.findChildren(Button):
            button.setAccessibleDescription(thing.title)

    def _unarchive(self) -> None:
        self.attempt("Unarchiving…", lambda: unarchive(self.link, self, self._thread))

    def _delete(self) -> None:
        self.attempt("Looking…", lambda: ask_to_delete_thread(self.link, self, self._thread))
