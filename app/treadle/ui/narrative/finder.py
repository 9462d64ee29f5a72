"""Finds a text in the whole thread, loaded or not, and steps through its matches."""

from bisect import bisect_right
from itertools import accumulate

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QApplication, QWidget
from shiboken6 import isValid

from treadle.ui.link import EngineLink, Refresher
from treadle.ui.narrative.accessibility import announce
from treadle.ui.narrative.find_bar import FindBar
from treadle.ui.narrative.surface import Surface
from treadle.ui.narrative.visits import Sought
from treadle_engine.contracts import operations
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.search import FindInThread, FoundInThread

_TYPING_PAUSE_MILLISECONDS = 150
_NOTHING = FoundInThread(items=[], more=False)


class Finder(QObject):
    sought = Signal(object)

    def __init__(self, link: EngineLink, surface: Surface) -> None:
        super().__init__(surface)
        self._link = link
        self._surface = surface
        self._thread: str | None = None
        self._text = ""
        self._found = _NOTHING
        self._current: Sought | None = None
        self._steps = 0
        """Asked for, and not yet taken."""
        self._is_stale = False
        self._focused_before: QWidget | None = None
        self._updater = Refresher(link, self, self._update)
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MILLISECONDS)
        self._pause.timeout.connect(self._updater.request)
        self.bar = FindBar(surface)
        self.bar.field.textChanged.connect(lambda: self._pause.start())
        self.bar.step_requested.connect(self.step)
        self.bar.close_requested.connect(self.close)

    def show_thread(self, thread: str | None) -> None:
        self.close()
        self._thread = thread

    def note_change(self) -> None:
        self._is_stale = True

    def open(self) -> None:
        if self._thread is None:
            return
        if not self.bar.field.hasFocus():
            self._focused_before = QApplication.focusWidget()
        selected = self._surface.selection.text()
        if selected and "\n" not in selected:
            self.bar.field.setText(selected)
            self._surface.selection.clear()
        self._surface.show_bar(self.bar)
        self.bar.field.setFocus(Qt.FocusReason.ShortcutFocusReason)
        self.bar.field.selectAll()
        self._updater.request()

    def close(self) -> None:
        if self.bar.isHidden():
            return
        before, focused = self._focused_before, QApplication.focusWidget()
        if focused and self.bar.isAncestorOf(focused):
            # Left to itself, Qt would pass the focus to the next button, which may be Allow.
            takes_text = (
                before
                and isValid(before)
                and before.testAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled)
            )
            (before if before and takes_text else self._surface).setFocus()
        self._pause.stop()
        self._text, self._found, self._current, self._steps = "", _NOTHING, None, 0
        self._surface.highlights.show_matches("")
        self._surface.show_bar(None)

    def step(self, backwards: bool) -> None:
        if self.bar.isHidden():
            self.open()
        else:
            self._steps += -1 if backwards else 1
            self._updater.request()

    async def _update(self) -> None:
        thread, text = self._thread, self.bar.field.text()
        if thread is None or self.bar.isHidden():
            return
        if text != self._text or self._is_stale:
            self._is_stale = False
            try:
                found = await self._find(thread, text)
            except TreadleError:
                self._is_stale = True
                self.bar.say("Could not search", "danger")
                raise
            if self.bar.isHidden() or (thread, text) != (self._thread, self.bar.field.text()):
                return
            if text != self._text:
                self._current, self._steps = None, 0
            self._text, self._found = text, found
        self._go_on()

    async def _find(self, thread: str, text: str) -> FoundInThread:
        if not text:
            return _NOTHING
        return await self._link.call(operations.THREAD_FIND, FindInThread(thread=thread, text=text))

    def _go_on(self) -> None:
        items, steps, self._steps = self._found.items, self._steps, 0
        if not items:
            self._surface.highlights.show_matches("")
            self.bar.say("No matches" if self._text else "")
            announce(self.bar, self.bar.count.text())
            return
        *starts, total = accumulate((each.count for each in items), initial=0)
        number = (self._number_now(starts) + steps) % total
        index = bisect_right(starts, number) - 1
        found = items[index]
        self._current = Sought(
            found.item, found.position, self._text, number - starts[index], found.count
        )
        more = "+" if self._found.more else ""
        self.bar.say(f"{number + 1:,} of {total:,}{more}", can_step=True)
        announce(self.bar, self.bar.count.text())
        self.sought.emit(self._current)

    def _number_now(self, starts: list[int]) -> int:
        """Of the current match. A new find begins on screen, or at the nearest item above."""
        items = self._found.items
        for start, found in zip(starts, items, strict=True):
            if self._current and found.item == self._current.item:
                return start + min(self._current.match, found.count - 1)
        visible = self._surface.scroller.visible
        bottom = visible[-1].layout.row.position if visible else 0
        return starts[max(0, bisect_right(items, bottom, key=lambda each: each.position) - 1)]
