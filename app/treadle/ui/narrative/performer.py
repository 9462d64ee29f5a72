"""Carries out the intents that need the engine."""

from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication

from treadle.ui.link import EngineLink
from treadle.ui.narrative import intents
from treadle.ui.narrative.presses import Presses
from treadle.ui.narrative.rows import Code
from treadle.ui.narrative.text_rows import markdown_blocks
from treadle.ui.narrative.visits import Visit
from treadle_engine.contracts import operations
from treadle_engine.contracts.actions import ResolveAction
from treadle_engine.contracts.mail import Acknowledge
from treadle_engine.contracts.runs import ChangeRun


class Performer(QObject):
    copied = Signal(object)
    """The intent whose text is now on the clipboard."""
    items_changed = Signal()
    send_again_requested = Signal(str)
    relay_requested = Signal(str)

    def __init__(self, link: EngineLink, parent: QObject) -> None:
        super().__init__(parent)
        self._link = link
        self._presses = Presses(link, self)

    def perform(self, intent: intents.Intent, visit: Visit) -> None:
        # Deny right after Allow is a second press too.
        subject = intent.action if isinstance(intent, intents.Decide) else intent
        self._presses.answer(subject, partial(self._perform, intent, visit))

    async def _perform(self, intent: intents.Intent, visit: Visit) -> None:
        link, pages = self._link, visit.pages
        match intent:
            case intents.ContinueRun(run):
                await link.call(operations.RUN_CONTINUE, ChangeRun(run=run))
            case intents.Decide(action, option):
                answers = visit.reading.answers.get(action, {}) if option == "answer" else {}
                request = ResolveAction(action=action, option=option, answers=answers)
                await link.call(operations.ACTION_RESOLVE, request)
            case intents.AcknowledgePost(post):
                await link.call(operations.MESSAGE_ACKNOWLEDGE, Acknowledge(message=post))
            case intents.ShowWhole(item):
                await pages.show_whole(item)
                visit.reading.unabridged.add(item)
                self.items_changed.emit()
            case intents.SendAgain(item):
                self.send_again_requested.emit((await pages.whole_item(item)).text)
            case intents.SendToThread(item):
                self.relay_requested.emit((await pages.whole_item(item)).text)
            case intents.CopyItem(item):
                self._copy((await pages.whole_item(item)).text, intent)
            case intents.CopyCode(item, block):
                # The block on screen may be cut, so the code comes from the whole text.
                blocks = markdown_blocks((await pages.whole_item(item)).text)
                if block < len(blocks) and isinstance(code := blocks[block].body, Code):
                    self._copy(code.source, intent)

    def _copy(self, text: str, intent: intents.Intent) -> None:
        QApplication.clipboard().setText(text)
        self.copied.emit(intent)
