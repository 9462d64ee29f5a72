"""Putting threads away and bringing them back."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from treadle.ui.failures import is_out_of_reach
from treadle.ui.kit.careful_sheet import CarefulSheet
from treadle.ui.kit.controls import paragraph
from treadle.ui.kit.undo_toast import UndoToast
from treadle.ui.link import EngineLink, Refresher
from treadle.ui.overview import Overview
from treadle_engine.contracts import limits, operations
from treadle_engine.contracts.environments import ShowLosses
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.threads import ChangeThread, Thread, UnarchiveThread


class Archiver(QObject):
    changed = Signal()
    """Whether there is something to undo."""

    def __init__(
        self, link: EngineLink, overview: Overview, bench: QWidget, show: Callable[[str], object]
    ) -> None:
        super().__init__(bench)
        self.last: str | None = None
        """One of the threads that Undo would bring back."""
        self._link = link
        self._overview = overview
        self._bench = bench
        self._show = show
        self._return_to: str | None = None
        self._reader = Refresher(link, bench, self._look_at_last)
        link.changed.connect(self._note_change)

    async def archive(self, thread: Thread, over: QWidget, *, is_open: bool) -> None:
        """Asks first only where Undo and unarchiving could not make up for it."""

        async def archive(detail: str = "") -> None:
            await self._link.call(operations.THREAD_ARCHIVE, ChangeThread(thread=thread.id))
            self.offer_undo(thread.id, f"Archived “{thread.title}”", detail)
            self._return_to = thread.id if is_open else None

        try:
            losses = await self._link.call(operations.THREAD_LOSSES, ShowLosses(thread=thread.id))
        except TreadleError as error:
            if not is_out_of_reach(error):
                raise
            await archive("Its worktree stays as it is while its host is out of reach.")
            return
        if not (losses.ignored or losses.unsaveable):
            await archive(" ".join(losses.sentences))
            return
        sheet = CarefulSheet(self._link, over, f"Archive “{thread.title}”?")
        for sentence in losses.sentences:
            sheet.body.addWidget(paragraph(sentence))
        sheet.add_submit("Archive", archive)
        sheet.open()

    def offer_undo(self, archived: str, text: str, detail: str = "") -> None:
        self.last, self._return_to = archived, None
        self.changed.emit()
        UndoToast(self._bench, text, detail, self.undo, limits.ARCHIVE_GRACE_SECONDS)

    def undo(self) -> None:
        if self.last:
            self._link.spawn(self._undo(self.last, self._return_to), self._bench)
        self._withdraw_undo()

    def _withdraw_undo(self) -> None:
        self.last = None
        self.changed.emit()
        for toast in self._bench.window().findChildren(UndoToast):
            toast.dismiss()

    def _note_change(self, topic: str, subject: str) -> None:
        if topic == "thread" and subject == self.last:
            self._reader.request()

    async def _look_at_last(self) -> None:
        """There is nothing to undo once it has been brought back or deleted some other way."""
        if last := self.last:
            thread = await self._overview.read_thread(last)
            if last == self.last and not (thread and thread.archived):
                self._withdraw_undo()

    async def _undo(self, archived: str, return_to: str | None) -> None:
        request = UnarchiveThread(thread=archived, undo=True)
        await self._link.call(operations.THREAD_UNARCHIVE, request)
        if return_to:
            await self._overview.fetch(return_to)
            self._show(return_to)
