"""Tells the engine how far the user has read: what has been on screen in an active window."""

from PySide6.QtCore import QObject, QTimer

from treadle.ui.link import EngineLink, Refresher
from treadle.ui.narrative.surface import Surface
from treadle.ui.narrative.visits import Visit
from treadle_engine.contracts import operations
from treadle_engine.contracts.attention import MarkRead, News
from treadle_engine.contracts.threads import ShowThread

_THROTTLE_MILLISECONDS = 500


class ReadMarks(QObject):
    def __init__(self, link: EngineLink, surface: Surface) -> None:
        super().__init__(surface)
        self._link = link
        self._surface = surface
        self._due: dict[str, tuple[Visit, int]] = {}
        self._sender = Refresher(link, self, self._send)
        self._throttle = QTimer(self, singleShot=True, interval=_THROTTLE_MILLISECONDS)
        self._throttle.timeout.connect(self._send_due)

    async def open(self, visit: Visit) -> bool:
        """Read what is new for the recap. Returns whether the thread should open there."""
        await self._send()
        known = visit.pages.latest_position
        news = await self._news(visit)
        first = news.first_position
        was_marked_unread = first is not None and first <= visit.read_to
        visit.read_to, visit.stays_unread = known if first is None else first - 1, False
        visit.reading.news = news if first else None
        if first is None:
            return False
        # Someone who scrolled away from the latest keeps their place, short of a new outcome.
        has_new_outcome = first > known and bool(news.runs)
        return visit.place.following or was_marked_unread or has_new_outcome

    def keep_up(self, visit: Visit) -> None:
        """Call whenever the rows on screen have moved, and when the window becomes active."""
        surface = self._surface
        if not surface.isVisible() or not surface.isActiveWindow() or visit.stays_unread:
            return
        _, due = self._due.get(visit.pages.thread, (visit, 0))
        if (seen := self._last_seen(visit)) > max(visit.read_to, due):
            self._due[visit.pages.thread] = visit, seen
            if not self._throttle.isActive():
                self._send_due()

    def _send_due(self) -> None:
        if self._due:
            self._throttle.start()
            self._sender.request()

    def _last_seen(self, visit: Visit) -> int:
        """The position of the last item whose end is on screen, or above it."""
        scroller = self._surface.scroller
        if not scroller.visible or not visit.pages.items:
            return 0
        number, y, layout = scroller.visible[-1]
        unseen = number + (y + layout.height <= scroller.height)
        if unseen < len(scroller.rows):
            return scroller.rows[unseen].position - 1
        return visit.pages.items[-1].position

    async def _send(self) -> None:
        while self._due:
            thread, (visit, position) = self._due.popitem()
            first = (await self._news(visit)).first_position
            if first is not None and first <= visit.read_to:
                visit.stays_unread = True
            else:
                request = MarkRead(thread=thread, position=position)
                await self._link.call(operations.THREAD_MARK_READ, request)
                visit.read_to = max(visit.read_to, position)

    async def _news(self, visit: Visit) -> News:
        return await self._link.call(operations.THREAD_NEWS, ShowThread(thread=visit.pages.thread))
