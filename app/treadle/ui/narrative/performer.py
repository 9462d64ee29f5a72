"""Carries out the intents that need the engine."""

from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication

from treadle.ui.link import EngineLink
from treadle.ui.narrative import intents
from treadle.ui.narrative.rows import Code
from treadle.ui.narrative.text_rows import markdown_blocks
from treadle.ui.narrative.visits import Visit
from treadle_engine.contracts import operations
from treadle_engine.contracts.actions import ResolveAction
from treadle_engine.contracts.base import Request
from treadle_engine.contracts.mail import Acknowledge
from treadle_engine.contracts.operation import Operation
from treadle_engine.contracts.runs import ChangeRun


class Performer(QObject):
    copied = Signal(object)
    """The intent whose text is now on the clipboard."""
    items_changed = Signal()
    send_again_requested = Signal(str)
    send_to_thread = Signal(str)

    def __init__(self, link: EngineLink, parent: QObject) -> None:
        super().__init__(parent)
        self._link = link
        self._under_way: set[str] = set()

    def perform(self, intent: intents.Intent, visit: Visit) -> None:
        self._link.spawn(self._perform(intent, visit), self)

    async def _perform(self, intent: intents.Intent, visit: Visit) -> None:
        pages = visit.pages
        match intent:
            case intents.TakeOffer(run):
                await self._once(run, operations.RUN_CONTINUE, ChangeRun(run=run))
            case intents.Decide(action, option):
                answers = visit.reading.answers.get(action, {}) if option == "answer" else {}
                request = ResolveAction(action=action, option=option, answers=answers)
                await self._once(action, operations.ACTION_RESOLVE, request)
            case intents.AcknowledgePost(post):
                await self._once(post, operations.MESSAGE_ACKNOWLEDGE, Acknowledge(message=post))
            case intents.ShowWhole(item):
                await pages.show_whole(item)
                visit.reading.unabridged.add(item)
                self.items_changed.emit()
            case intents.SendAgain(item):
                self.send_again_requested.emit((await pages.whole_item(item)).text)
            case intents.SendToThread(item):
                self.send_to_thread.emit((await pages.whole_item(item)).text)
            case intents.CopyItem(item):
                self._copy((await pages.whole_item(item)).text, intent)
            case intents.CopyCode(item, block):
                # The block on screen may be cut, so the code comes from the whole text.
                blocks = markdown_blocks((await pages.whole_item(item)).text)
                if block < len(blocks) and isinstance(code := blocks[block].body, Code):
                    self._copy(code.source, intent)

    async def _once(self, subject: str, operation: Operation[Any, Any], request: Request) -> None:
        """A second click while the first is being answered asks for nothing more."""
        if subject in self._under_way:
            return
        self._under_way.add(subject)
        try:
            await self._link.call(operation, request)
        finally:
            self._under_way.discard(subject)

    def _copy(self, text: str, intent: intents.Intent) -> None:
        QApplication.clipboard().setText(text)
        self.copied.emit(intent)
