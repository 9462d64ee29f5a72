"""What is typed while the thread that it is meant for is still being made."""

from collections.abc import Awaitable, Callable

from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtGui import QInputMethodEvent, QKeyEvent
from PySide6.QtWidgets import QPlainTextEdit, QWidget
from shiboken6 import isValid

from treadle.ui.composer.box import Composer
from treadle.ui.kit.popover import Popover
from treadle.ui.link import EngineLink
from treadle_engine.contracts.threads import Thread


class TypeAhead(QWidget):
    """Takes the focus at once, unseen, and plays its keys into the new thread's composer."""

    def __init__(self, window: QWidget, rescue: Callable[[str], object]) -> None:
        """`rescue` gets the text if no thread comes of it."""
        super().__init__(window)
        self._rescue = rescue
        self._focus_before = window.focusWidget()
        self._typed: list[QKeyEvent | QInputMethodEvent] = []
        self.setAccessibleName("Message for the new thread")
        self.setAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled)
        self.resize(0, 0)

    def wait_for(
        self,
        link: EngineLink,
        making: Awaitable[Thread],
        show: Callable[[Thread], Composer | None],
    ) -> None:
        self.show()
        self.setFocus()
        link.spawn(self._hand_over(making, show), self)

    async def _hand_over(
        self, making: Awaitable[Thread], show: Callable[[Thread], Composer | None]
    ) -> None:
        composer = None
        try:
            thread = await making
            opened_since = self._opened_since()
            if composer := show(thread):
                composer.setFocus()
                for event in self._typed:
                    QCoreApplication.sendEvent(composer.editor, event)
            if opened_since and opened_since.isVisible():
                opened_since.setFocus()
        finally:
            if isValid(self):
                if composer is None:
                    self._give_up()
                self.deleteLater()

    def _opened_since(self) -> QWidget | None:
        """What has the focus in a popover, or waits for a later thread."""
        window = self.window()
        focused = window.focusWidget()
        owners = (*window.findChildren(Popover), *window.findChildren(TypeAhead))
        is_owned = any(each is not self and each.isAncestorOf(focused) for each in owners)
        return focused if is_owned and focused is not self._focus_before else None

    def _give_up(self) -> None:
        before = self._focus_before
        if before and isValid(before) and not self._opened_since():
            before.setFocus()
        # Here Enter only breaks the line, so nothing is sent to a thread it was not meant for.
        scratch = QPlainTextEdit()
        for event in self._typed:
            QCoreApplication.sendEvent(scratch, event)
        if text := scratch.toPlainText().strip():
            self._rescue(text)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            # Steer would act on the thread that is being left.
            event.setAccepted(event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter))
            return True
        return super().event(event)

    def focusNextPrevChild(self, forward: bool) -> bool:
        return False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = (event.key(), event.modifiers(), event.text(), event.isAutoRepeat())
        self._typed.append(QKeyEvent(event.type(), *key))

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        if event.commitString():
            commit = QInputMethodEvent()
            commit.setCommitString(event.commitString())
            self._typed.append(commit)
