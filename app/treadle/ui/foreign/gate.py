"""The way by which a message goes to a foreign thread, and what may stand in that way."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from treadle.ui.composer.drafts import Draft
from treadle.ui.failures import is_engine_lost
from treadle.ui.kit.layouts import column
from treadle.ui.link import EngineLink
from treadle.ui.overview import Overview
from treadle.ui.relay.refusal import ClosedElsewhere, RefusalCard
from treadle.ui.thread.watch import ThreadWatch
from treadle_engine.contracts import operations
from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.preflight import Fix
from treadle_engine.contracts.relay import SendRelay
from treadle_engine.contracts.runs import Send
from treadle_engine.contracts.threads import Thread

_STILL_HERE = "Your message is still here."
_CONFIRM = "Close this thread in the other client, say so above, and send again."


class Gate(QWidget):
    retry_requested = Signal()
    secret_allowed = Signal()
    forked = Signal(object)
    """The `Thread` that the user made, to go on with a copy."""

    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self._link = link
        self._confirmed = False
        self.agent, self.host = "", LOCAL_HOST
        self.refusal = RefusalCard(link)
        self.closed = ClosedElsewhere()
        column(self.refusal, self.closed, on=self, spacing=4)
        self.closed.hide()
        self.refusal.retry_requested.connect(self.retry_requested)
        self.refusal.secret_allowed.connect(self.secret_allowed)
        self.refusal.forked.connect(self.forked)

    async def send(self, request: SendRelay) -> None:
        """A refusal is shown with its fixes, and raised with a word for the composer.

        A send outlives the widget, when the user leaves the thread meanwhile.
        """
        if isValid(self):
            self.refusal.hide()
            self._confirmed = self.closed.confirmed
        request = request.model_copy(update={"closed_elsewhere": self._confirmed})
        try:
            await self._link.call(operations.RELAY_SEND, request)
        except TreadleError as error:
            if is_engine_lost(error) or not isValid(self):
                raise
            if error.code == Code.CONFIRM_CLOSED:
                self.closed.show()
                raise TreadleError(error.code, _CONFIRM) from error
            self.refusal.present(error, self.agent, self.host)
            raise TreadleError(error.code, _STILL_HERE) from error
        if isValid(self):
            self.closed.reset()
            self.closed.hide()


class StandInGate(Gate):
    """Above every thread's composer. It does nothing unless that thread is a stand-in."""

    def __init__(self, watch: ThreadWatch, overview: Overview, draft: Draft) -> None:
        super().__init__(watch.link)
        self._watch = watch
        self._draft = draft
        self._locator = ""
        self.hide()
        self._take_over(overview.find(watch.thread_id))
        watch.activity_changed.connect(self._follow)
        self.secret_allowed.connect(self._allow_secret)

    def _follow(self) -> None:
        self._take_over(self._watch.activity.thread if self._watch.activity else None)

    def _take_over(self, thread: Thread | None) -> None:
        if thread and thread.foreign and not self._locator:
            self._locator, self.agent, self.host = thread.foreign, thread.agent, thread.host
            self._draft.courier = self._carry
        if self._locator and self.parentWidget():
            self.show()

    def _allow_secret(self) -> None:
        self._watch.message_fix_requested.emit(Fix(kind="allow_secret", label="Send it anyway"))

    async def _carry(self, send: Send) -> None:
        request = SendRelay(
            key=send.key,
            target=self._locator,
            text=send.text,
            attachments=send.attachments,
            intent="steer" if send.steer else "follow_up",
            allow_secret=send.allow_secret,
        )
        await self.send(request)
