"""Up in an empty composer brings back the thread's earlier messages."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent

from treadle.ui.composer.editor import Editor
from treadle.ui.link import Refresher
from treadle.ui.thread.watch import ThreadWatch
from treadle_engine.contracts import operations
from treadle_engine.contracts.runs import ListRuns

_STEPS: dict[int, int] = {Qt.Key.Key_Up: 1, Qt.Key.Key_Down: -1}


class History(QObject):
    def __init__(self, watch: ThreadWatch, editor: Editor) -> None:
        super().__init__(editor)
        self._watch = watch
        self._editor = editor
        self._texts = [""]
        """The empty composer, and then the newest message first."""
        self._place = 0
        self._reader = Refresher(watch.link, self, self._begin)
        editor.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        is_plain = not event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        if event.key() not in _STEPS or not is_plain or self._editor.composing:
            return False
        step = _STEPS[event.key()]
        if not self._editor.text():
            if step > 0:
                self._reader.request()
            return True
        # Once the text is edited, or the cursor is moved into it, the arrows move the cursor.
        if self._editor.text() == self._texts[self._place] and self._editor.textCursor().atEnd():
            self._go_to(self._place + step)
            return True
        return False

    async def _begin(self) -> None:
        request = ListRuns(thread=self._watch.thread_id)
        runs = await self._watch.link.read_all(operations.RUN_LIST, request)
        if not self._editor.text():
            own = [run.text for run in reversed(runs) if run.text]
            self._texts = ["", *dict.fromkeys(own)]
            self._go_to(1)

    def _go_to(self, place: int) -> None:
        self._place = min(max(place, 0), len(self._texts) - 1)
        self._editor.show_text(self._texts[self._place])
