"""The line that says where a thread came from, and which thread owns it."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from treadle.ui import wording
from treadle.ui.kit.controls import SMALL, Button, font, one_line
from treadle.ui.kit.layouts import WrappingRow, clear, row
from treadle.ui.link import EngineLink, Refresher
from treadle.ui.overview import Overview
from treadle_engine.contracts.threads import Thread

_OWNING = "This thread is archived and deleted with that one."


class Relations(QWidget):
    thread_requested = Signal(str)

    def __init__(self, link: EngineLink, overview: Overview) -> None:
        super().__init__()
        self._overview = overview
        self._ties: dict[str, str] = {}
        """The words that lead to each related thread."""
        self._owner: str | None = None
        self._shown: dict[str, str] = {}
        links = QWidget()
        self._links = WrappingRow(links)
        row(links, on=self, margins=(14, 4, 12, 0))
        self._reader = Refresher(link, self, self._read)
        link.changed.connect(self._note_change)
        self.hide()

    def show_thread(self, thread: Thread | None) -> None:
        ties = _ties(thread) if thread else {}
        if ties != self._ties:
            self._ties, self._owner = ties, thread.owner if thread else None
            self._present({})
            self._reader.request()

    def _note_change(self, topic: str, subject: str) -> None:
        if topic == "thread" and subject in self._ties:
            self._reader.request()

    async def _read(self) -> None:
        ties, shown = self._ties, {}
        for thread_id, words in ties.items():
            if other := await self._overview.read_thread(thread_id):
                state = ", archived" if other.archived else ""
                shown[thread_id] = f"{words} “{wording.clipped(one_line(other.title))}”{state}"
        if ties == self._ties and shown != self._shown:
            self._present(shown)

    def _present(self, shown: dict[str, str]) -> None:
        self._shown = shown
        clear(self._links)
        for thread_id, words in shown.items():
            button = Button(words, partial(self.thread_requested.emit, thread_id), "link")
            button.setFont(font(SMALL))
            button.setToolTip(_OWNING if thread_id == self._owner else "")
            self._links.addWidget(button)
        self.setVisible(bool(shown))


def _ties(thread: Thread) -> dict[str, str]:
    if thread.source and thread.side_chat:
        return {thread.source: "Side chat of"}
    if thread.source and thread.source == thread.owner:
        return {thread.source: "Started from and owned by"}
    ties = ((thread.source, "Started from"), (thread.owner, "Owned by"))
    return {other: words for other, words in ties if other}
