"""A foreign thread's messages, set like a narrative."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QMenu

from treadle.ui.foreign.reading import Reading
from treadle.ui.link import EngineLink
from treadle.ui.narrative import intents
from treadle.ui.narrative.accessibility import RowLabels
from treadle.ui.narrative.controls import Controls
from treadle.ui.narrative.documents import Typesetter
from treadle.ui.narrative.item_rows import message_rows
from treadle.ui.narrative.keyboard import Keyboard
from treadle.ui.narrative.links import follow_link
from treadle.ui.narrative.row_layout import RowLayout
from treadle.ui.narrative.rows import Button, Code, Line, Row, Span, muted
from treadle.ui.narrative.scroller import Place, Scroller
from treadle.ui.narrative.surface import LINE_STEP, Surface
from treadle.ui.narrative.text_rows import markdown_blocks
from treadle.ui.narrative.tiles import TileContents
from treadle.ui.theme import theme
from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.narrative import MessageItem
from treadle_engine.contracts.relay_models import ProjectedMessage, ThreadReadProjectionV1

_EARLIER = intents.ShowWhole("earlier")
_LOAD_WITHIN_ROWS = 10


class Conversation(Surface):
    relay_requested = Signal(str)

    def __init__(self, link: EngineLink, reading: Reading) -> None:
        super().__init__(Scroller(self._lay_out), None)
        self.setAccessibleName("Conversation")
        self.setAccessibleDescription("Up and Down read row by row. Tab reaches a row’s buttons.")
        self.host = LOCAL_HOST
        self._link = link
        self._reading = reading
        self._shown: ThreadReadProjectionV1 | None = None
        self._told: dict[int, list[Row]] = {}
        """By position, which counts back from the newest, so that older pages move nothing."""
        self._unabridged: set[int] = set()
        self._typesetter = Typesetter()
        self._keyboard = Keyboard(self, self._perform)
        self._labels = RowLabels(self.viewport(), self.scroller)
        self._controls = Controls(self, self._perform, lambda _: "", TileContents(link, self))
        bar = self.verticalScrollBar()
        bar.setSingleStep(LINE_STEP)
        bar.actionTriggered.connect(self._on_scroll_bar)
        self.moved.connect(self._on_moved)
        self.end_requested.connect(self._go_to_end)
        self.link_activated.connect(self._open_link)
        reading.changed.connect(self._retell)
        theme().changed.connect(self._restyle)

    def visible_rows(self) -> list[Row]:
        return [placed.layout.row for placed in self.scroller.visible]

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.setAccepted(self._keyboard.press(event))

    def extend_menu(self, menu: QMenu, position: int | None) -> None:
        if position is not None and -position <= len(self._reading.messages):
            text = self._reading.messages[position].text
            menu.addAction("Copy message", lambda: QApplication.clipboard().setText(text))
            offer = partial(self.relay_requested.emit, self.selection.text() or text)
            menu.addAction("Send to thread…", offer)

    def _retell(self) -> None:
        reading = self._reading
        if reading.newest is not self._shown:
            self._shown, self._told, self._unabridged = reading.newest, {}, set()
            self.selection.clear()
            self.scroller.place = Place()
            self._make_typesetter()
        first = -len(reading.messages)
        rows = [self._earlier_row(first - 1)] if reading.cursor else []
        for position in range(first, 0):
            if position not in self._told:
                self._told[position] = self._rows_of(position)
            rows += self._told[position]
        self.scroller.set_rows(rows, reaches_latest=True)
        self._on_moved(False)

    def _earlier_row(self, position: int) -> Row:
        # Its key changes with each page, or the view would hold on to it and not to the text.
        button = Button("Show earlier messages", _EARLIER, "link", not self._reading.is_busy)
        return Row(f"earlier{position}", position, buttons=(button,), above=12, decoration=True)

    def _rows_of(self, position: int) -> list[Row]:
        message = self._reading.messages[position]
        item = MessageItem(
            id=str(position),
            position=position,
            version=0,
            run=None,
            at=message.at or self._reading.read_at,
            role=message.role,
            sender=message.sender,
            text=message.text,
            text_length=len(message.text),
        )
        return message_rows(item, False, position in self._unabridged) + _marks(message, position)

    def _make_typesetter(self) -> None:
        self._typesetter = Typesetter((self._shown and self._shown.locator.workspace) or "")
        self.scroller.forget_layouts()

    def _restyle(self) -> None:
        self._make_typesetter()
        self._retell()

    def _lay_out(self, row: Row, width: int) -> RowLayout:
        return RowLayout(row, width, self._typesetter, self._controls.form_height)

    def _on_moved(self, by_user: bool) -> None:
        visible = self.scroller.visible
        self._controls.arrange(visible, self.left, by_user=by_user)
        self._labels.keep_up(self.left)
        self._sync_scroll_bar()
        self.viewport().update()
        is_near_top = visible and visible[0].number < _LOAD_WITHIN_ROWS
        if by_user and is_near_top and not self._reading.failure:
            self._reading.read_older()

    def _sync_scroll_bar(self) -> None:
        bar, scroller = self.verticalScrollBar(), self.scroller
        if not scroller.visible:
            bar.setRange(0, 0)
        elif not bar.isSliderDown():
            heights = [scroller.heights[row.key] for row in scroller.rows]
            top = scroller.visible[0]
            value = sum(heights[: top.number]) - top.y
            end = max(value + 1, sum(heights) - scroller.height)
            bar.setRange(0, value if scroller.place.following else end)
            bar.setPageStep(scroller.height)
            bar.setValue(value)

    def _on_scroll_bar(self, action: int) -> None:
        bar = self.verticalScrollBar()
        if bar.sliderPosition() in (0, bar.maximum()):
            self._go_to_end(bar.sliderPosition() > 0)
            return
        top = 0
        for number, row in enumerate(self.scroller.rows):
            if top + self.scroller.heights[row.key] > bar.sliderPosition():
                self.scroller.put(number, top - bar.sliderPosition())
                break
            top += self.scroller.heights[row.key]
        self.moved.emit(True)

    def _go_to_end(self, latest: bool) -> None:
        if self.scroller.rows:
            self.scroller.put(len(self.scroller.rows) if latest else 0, 0)
            self.moved.emit(True)

    def _perform(self, intent: intents.Intent) -> None:
        messages = self._reading.messages
        match intent:
            case _ if intent == _EARLIER:
                self._reading.read_older()
            case intents.ShowWhole(item):
                self._unabridged.add(int(item))
                del self._told[int(item)]
                self.scroller.stop_following()
                self._retell()
            case intents.CopyItem(item):
                self._copy(messages[int(item)].text, intent)
            case intents.CopyCode(item, block):
                if isinstance(code := markdown_blocks(messages[int(item)].text)[block].body, Code):
                    self._copy(code.source, intent)

    def _copy(self, text: str, intent: intents.Intent) -> None:
        QApplication.clipboard().setText(text)
        self._controls.confirm(intent, "Copied")

    def _open_link(self, link: str) -> None:
        follow_link(self._link, link, self.host, self._typesetter.workspace)


def _marks(message: ProjectedMessage, position: int) -> list[Row]:
    marks = [
        "Cut short. The client that began it shows it all" if message.cut else "",
        "A secret is hidden" if message.redacted else "",
    ]
    if not any(marks):
        return []
    spans = (Span("▲ ", "warning", small=True), muted(" · ".join(filter(None, marks))))
    line = Line(spans, at_right=message.role == "user")
    return [Row(f"{position}/marks", position, line, below=4, decoration=True)]
