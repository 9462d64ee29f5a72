"""How the deliveries of the loaded items stand now. A thread that has none costs no call."""

from collections.abc import Sequence

from PySide6.QtCore import QObject, Signal

from treadle.ui.link import EngineLink, Refresher
from treadle_engine.contracts import operations
from treadle_engine.contracts.narrative import Item
from treadle_engine.contracts.relay import ListDeliveries, RelayProgress


def answered_delivery(item: Item) -> str | None:
    """For the notice in which another thread's answer returns."""
    if item.kind == "post" and item.relayed and item.purpose == "notice":
        return item.relayed.delivery
    return None


class Deliveries(QObject):
    changed = Signal()

    def __init__(self, link: EngineLink, parent: QObject) -> None:
        super().__init__(parent)
        self.by_id: dict[str, RelayProgress] = {}
        self._link = link
        self._thread: str | None = None
        self._wanted: set[str] = set()
        self._reader = Refresher(link, self, self._read)
        link.changed.connect(self._note_change)
        link.resumed.connect(self.refresh)

    def show_thread(self, thread: str | None) -> None:
        self._thread, self._wanted, self.by_id = thread, set(), {}

    def keep_up(self, items: Sequence[Item]) -> None:
        named = (i.delivery if i.kind == "relay" else answered_delivery(i) for i in items)
        before, self._wanted = self._wanted, set(filter(None, named))
        if self._wanted - before:
            self._reader.request()

    def refresh(self) -> None:
        if self._wanted:
            self._reader.request()

    def _note_change(self, topic: str, subject: str) -> None:
        if (topic, subject) == ("relay", self._thread):
            self.refresh()

    async def _read(self) -> None:
        thread, wanted, cursor = self._thread, self._wanted, None
        found: dict[str, RelayProgress] = {}
        while thread and wanted - found.keys():
            request = ListDeliveries(thread=thread, cursor=cursor)
            page = await self._link.call(operations.RELAY_DELIVERIES, request)
            found |= {each.receipt.id: each for each in page.items if each.receipt.id in wanted}
            if (cursor := page.next_cursor) is None:
                break
        if thread == self._thread and found != self.by_id:
            self.by_id = found
            self.changed.emit()
