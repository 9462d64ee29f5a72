"""Keeps the preflight about the message that is being written."""

from PySide6.QtCore import QObject, QTimer

from treadle.ui.composer.drafts import Draft
from treadle.ui.thread.watch import Message, ThreadWatch
from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import Code

_PAUSE_MILLISECONDS = 700
_ABOUT_THE_MESSAGE = (
    Code.SECRET_IN_MESSAGE,
    Code.ATTACHMENT_UNAVAILABLE,
    Code.ATTACHMENT_UNSUPPORTED,
)


class MessageCheck(QObject):
    """A preflight runs git, so text is checked only when typing pauses."""

    def __init__(self, watch: ThreadWatch, draft: Draft, parent: QObject) -> None:
        super().__init__(parent)
        self._watch = watch
        self._draft = draft
        self._asked = Message()
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MILLISECONDS)
        self._pause.timeout.connect(self._check)
        draft.edited.connect(self._note_edit)
        draft.attachments.changed.connect(self._note_attachments)
        draft.refused.connect(self._note_refusal)
        self._check()

    @property
    def surely_blocks(self) -> bool:
        """A blocker of an older message does not count: the engine judges the new one."""
        blockers = self._watch.preflight.blockers if self._watch.preflight else []
        is_current = self._watch.checked == self._message()
        return any(is_current or each.code not in _ABOUT_THE_MESSAGE for each in blockers)

    def _message(self) -> Message:
        return Message(self._draft.text[: limits.MESSAGE_BYTES], self._settled())

    def _settled(self) -> tuple[str, ...]:
        known = self._draft.attachments.known[: limits.ATTACHMENTS]
        return tuple(each.id for each in known if each.state != "copying")

    def _note_edit(self) -> None:
        if self._draft.text:
            self._pause.start()
        else:
            self._check()

    def _note_attachments(self) -> None:
        if self._settled() != self._asked.attachments:
            self._check()

    def _note_refusal(self) -> None:
        self._check()
        self._watch.refresh()

    def _check(self) -> None:
        self._pause.stop()
        if (message := self._message()) != self._asked:
            self._asked = message
            self._watch.check_message(message)
