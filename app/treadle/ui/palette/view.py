"""The palette: a field and its results, over the window."""

import asyncio
from functools import partial
from typing import cast

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication, QLineEdit, QWidget
from shiboken6 import isValid

from treadle.ui.failures import explain
from treadle.ui.kit.controls import SMALL, font, frame, label, restyle
from treadle.ui.kit.layouts import column
from treadle.ui.link import EngineLink
from treadle.ui.overview import Overview
from treadle.ui.palette.entries import Entry, ShowItem, hit_entry, matching, section, thread_entries
from treadle.ui.palette.results import Results
from treadle.ui.theme import theme
from treadle_engine.contracts import limits, operations
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.search import Search

_WIDTH = 640
_HEIGHT = 480
_TOP = 64
_PADDINGS = 32
_PAUSE_SECONDS = 0.12
_HITS_AT_ONCE = 30
_STEPS: dict[int, int] = {
    Qt.Key.Key_Down: 1,
    Qt.Key.Key_Up: -1,
    Qt.Key.Key_PageDown: 8,
    Qt.Key.Key_PageUp: -8,
}
_HINT = "↑ ↓ to choose · Enter to open · Esc to close"


class Palette(QWidget):
    """Covers the window, so that a click beside the card closes it."""

    def __init__(
        self,
        link: EngineLink,
        overview: Overview,
        window: QWidget,
        commands: list[Entry],
        show_item: ShowItem,
        open_thread: str | None,
    ) -> None:
        super().__init__(window)
        self._link = link
        self._overview = overview
        self._commands = commands
        self._show_item = show_item
        self._open_thread = open_thread
        self._focus_before = window.focusWidget()
        self._is_dismissed = False
        self._search: asyncio.Task[None] | None = None
        self.setAccessibleName("Search and commands")
        self.field = QLineEdit(placeholderText="Search all threads, or run a command")
        self.field.setAccessibleName("Search")
        self.field.setProperty("role", "palette")
        self.field.setFont(font(1.1))
        self.field.setMaxLength(limits.QUERY_CHARS)
        self.results = Results()
        self.results.setMinimumHeight(1)
        self.status = label(_HINT, "muted", scale=SMALL, wrap=True)
        self._card = frame("popover")
        self._card.setParent(self)
        column(
            self.field,
            frame("divider"),
            column(self.results, margins=(4, 4, 4, 4)),
            frame("divider"),
            column(self.status, margins=(14, 8, 14, 8)),
            on=self._card,
            spacing=0,
        )
        self.field.textChanged.connect(self._offer)
        self.results.chosen.connect(self._choose)

    def open(self) -> None:
        self.window().installEventFilter(self)
        self._offer()
        self._place()
        self.show()
        self.field.setFocus()
        cast(QApplication, QApplication.instance()).focusChanged.connect(self._keep_focus)

    def dismiss(self) -> None:
        self._is_dismissed = True
        if self._focus_before and isValid(self._focus_before):
            self._focus_before.setFocus()
        self.hide()
        self.deleteLater()

    def _keep_focus(self, _: QWidget | None, focused: QWidget | None) -> None:
        """What a late result focuses behind the palette gets the focus when that closes."""
        if self._is_dismissed or focused is None or self.isAncestorOf(focused):
            return
        if focused.window() is self.window():
            self._focus_before = focused
            self.raise_()
            self.field.setFocus()

    def _offer(self) -> None:
        query = self.field.text().strip()
        commands = section("Commands", matching(query, self._commands))
        threads = thread_entries(query, self._overview, self._open_thread, self._show_item)
        if self._search:
            self._search.cancel()
        if query:
            self.results.show_entries(commands + section("Threads", threads))
            self._look_up(query, None)
        else:
            self.results.show_entries(section("Recent threads", threads) + commands)
            self._say(_HINT)

    def _look_up(self, query: str, cursor: str | None) -> None:
        self._say("Searching…")
        self._search = self._link.spawn(self._add_hits(query, cursor), self)

    async def _add_hits(self, query: str, cursor: str | None) -> None:
        await asyncio.sleep(_PAUSE_SECONDS)
        try:
            request = Search(query=query, limit=_HITS_AT_ONCE, cursor=cursor)
            page = await self._link.call(operations.THREAD_SEARCH, request)
        except TreadleError as error:
            self._say(f"The messages could not be searched. {explain(error)}", failed=True)
            return
        listed = {entry.thread for entry in self.results.entries}
        hits = [hit for hit in page.items if hit.item or hit.thread not in listed]
        entries = [hit_entry(hit, self._overview, self._show_item) for hit in hits]
        if page.next_cursor:
            more = partial(self._show_older, query, page.next_cursor)
            entries.append(Entry("Show older matches", more, stays_open=True))
        self.results.extend(entries if cursor else section("In messages", entries))
        self._say(
            _HINT if self.results.entries else "No command, thread or message has those words."
        )

    def _show_older(self, query: str, cursor: str) -> None:
        self.results.drop_last()
        self._look_up(query, cursor)

    def _say(self, text: str, *, failed: bool = False) -> None:
        self.status.setText(text)
        restyle(self.status, "tone", "danger" if failed else "muted")
        self._place()

    def _choose(self, entry: Entry | None) -> None:
        if entry and entry.choose:
            if not entry.stays_open:
                self.dismiss()
            entry.choose()

    def _place(self) -> None:
        self.setGeometry(self.window().rect())
        listed = sum(map(self.results.sizeHintForRow, range(self.results.count())))
        wanted = self.field.sizeHint().height() + listed + self.status.heightForWidth(_WIDTH)
        width = min(_WIDTH, self.width() - 32)
        height = min(wanted + _PADDINGS, _HEIGHT, self.height() - _TOP - 16)
        self._card.setGeometry((self.width() - width) // 2, _TOP, width, height)

    def event(self, event: QEvent) -> bool:
        # The window's shortcuts would act on what lies behind the palette.
        if event.type() == QEvent.Type.ShortcutOverride:
            event.accept()
            return True
        return super().event(event)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False

    def focusNextPrevChild(self, forward: bool) -> bool:
        self.results.step(1 if forward else -1)
        return True

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.dismiss()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._choose(self.results.current)
        elif event.key() in _STEPS:
            self.results.step(_STEPS[event.key()])

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self._card.geometry().contains(event.position().toPoint()):
            self.dismiss()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(0, 0, 0, 110 if theme().dark else 50))
