"""The Relay tab of the evidence pane."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from treadle.ui.kit.controls import Button, label, paragraph
from treadle.ui.kit.layouts import STRETCH, Scroller, clear, column, row
from treadle.ui.link import EngineLink, Refresher
from treadle.ui.relay.delivery import DeliveryCard
from treadle_engine.contracts import operations
from treadle_engine.contracts.relay import ListDeliveries, RelayProgress

PAGE = 20
_EMPTY = (
    "Hand another thread a finding, steer its turn or leave it a note. What this thread sends "
    "and receives is followed here, up to the answer. Its agent can propose a message too, "
    "which goes only when you allow it."
)


class RelayTab(QWidget):
    send_requested = Signal()
    thread_requested = Signal(str, object)
    """With the id of an open action to show there, or None."""

    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self.cards: dict[str, DeliveryCard] = {}
        self._link = link
        self._thread_id: str | None = None
        self._pages = 1
        self._wanted: str | None = None
        self._reader = Refresher(link, self, self._read)
        self.setAccessibleName("Relay")
        self._summary = label(strong=True)
        self._empty = paragraph(_EMPTY, "muted")
        self._list = column()
        self._older = Button("Show older", self._show_older, "link")
        top = row(self._summary, STRETCH, Button("Send to thread…", self.send_requested.emit))
        page = QWidget()
        parts = (top, self._empty, self._list, row(self._older, STRETCH), STRETCH)
        column(*parts, on=page, spacing=12, margins=(12, 12, 12, 12))
        self._scroller = Scroller(page)
        column(self._scroller, on=self)
        link.changed.connect(self._note_change)
        link.resumed.connect(self._refresh)

    def show_thread(self, thread_id: str | None) -> None:
        self._thread_id, self._pages, self._wanted = thread_id, 1, None
        self.cards = {}
        clear(self._list)
        self._summary.clear()
        self._empty.hide()
        self._older.hide()
        self._refresh()

    def go_to(self, delivery: str) -> None:
        self._wanted = delivery
        self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if self._thread_id and self.isVisible():
            self._reader.request()

    def _note_change(self, topic: str, subject: str) -> None:
        if (topic, subject) == ("relay", self._thread_id):
            self._refresh()

    def _show_older(self) -> None:
        self._pages += 1
        self._refresh()

    async def _read(self) -> None:
        if (thread := self._thread_id) is None:
            return
        deliveries: dict[str, RelayProgress] = {}
        cursor, pages = None, 0
        while pages < self._pages or (self._wanted and self._wanted not in deliveries):
            request = ListDeliveries(thread=thread, limit=PAGE, cursor=cursor)
            page = await self._link.call(operations.RELAY_DELIVERIES, request)
            if thread != self._thread_id:
                return
            deliveries |= {each.receipt.id: each for each in page.items}
            cursor, pages = page.next_cursor, pages + 1
            if cursor is None:
                break
        self._pages = max(self._pages, pages)
        self._present(thread, deliveries)
        self._older.setVisible(cursor is not None)
        if card := self.cards.get(self._wanted or ""):
            card.setFocus()
            # Once the new cards have their places.
            QTimer.singleShot(0, card, lambda: self._scroller.ensureWidgetVisible(card))
        self._wanted = None

    def _present(self, thread: str, deliveries: dict[str, RelayProgress]) -> None:
        for key in self.cards.keys() - deliveries.keys():
            gone = self.cards.pop(key)
            self._list.removeWidget(gone)
            gone.hide()
            gone.deleteLater()
        for place, (key, delivery) in enumerate(deliveries.items()):
            if key not in self.cards:
                self.cards[key] = DeliveryCard(self._link, thread, self.thread_requested.emit)
                self._list.insertWidget(place, self.cards[key])
                self.cards[key].show()
            self.cards[key].present(delivery)
        self._summary.setText("Sent and received" if deliveries else "Nothing relayed yet")
        self._empty.setVisible(not deliveries)
