"""Changing a message that waits in the queue."""

from functools import partial

from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QWidget

from treadle.ui.anyway_button import AnywayButton
from treadle.ui.attachments.chips import Chips
from treadle.ui.attachments.unsent import Slot
from treadle.ui.kit.sheet import Sheet
from treadle.ui.link import EngineLink
from treadle_engine.contracts import operations
from treadle_engine.contracts.runs import ChangeRun, EditRun, Run


class QueuedMessageSheet(Sheet):
    def __init__(self, link: EngineLink, parent: QWidget, run: Run) -> None:
        super().__init__(
            link, parent, "Edit the queued message", "It keeps its place in the queue."
        )
        self._run = run
        self._slots = [Slot(each.name, each) for each in run.attachments]
        self._text = self.add_text("Queued message", run.text)
        self._text.moveCursor(QTextCursor.MoveOperation.End)
        self._chips = Chips(link, self._text)
        self.body.addWidget(self._chips)
        self._chips.show_slots(self._slots)
        self._chips.remove_requested.connect(self._leave_out)
        save_anyway = partial(self._save, allow_secret=True)
        self._anyway = AnywayButton(self, "Save it anyway", self._text, save_anyway)
        self.add_submit("Save", self._save)

    def _leave_out(self, slot: Slot) -> None:
        self._slots.remove(slot)
        self._text.setFocus()
        self._chips.show_slots(self._slots)

    async def _save(self, *, allow_secret: bool = False) -> None:
        request = EditRun(
            run=self._run.id,
            text=self._text.toPlainText(),
            attachments=[slot.attachment.id for slot in self._slots if slot.attachment],
            allow_secret=allow_secret,
        )
        with self._anyway.offered_if_refused():
            await self._link.call(operations.RUN_EDIT, request)


async def leave_out(link: EngineLink, run: Run, attachment_id: str) -> None:
    """A message that has nothing else is dropped."""
    kept = [each.id for each in run.attachments if each.id != attachment_id]
    if kept or run.text.strip():
        await link.call(operations.RUN_EDIT, EditRun(run=run.id, attachments=kept))
    else:
        await link.call(operations.RUN_DROP, ChangeRun(run=run.id))
