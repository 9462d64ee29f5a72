"""Turns the engine's notices into system notifications, and takes back those that are over."""

from collections import Counter
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal

from treadle.ui.desktop.notification_service import NoServiceError, NotificationService, Shown
from treadle.ui.link import EngineLink, Follower
from treadle_engine.contracts import operations
from treadle_engine.contracts.attention import Notice, NoticeKind
from treadle_engine.contracts.base import Mutation, PageRequest

_MOST_AT_ONCE = 3
_THREADS_NAMED = 4
# Most pressing first.
_OUTCOMES: dict[NoticeKind, str] = {
    "needs_you": "waiting for you",
    "failed": "failed",
    "finished": "finished",
}


class Announcer(QObject):
    item_requested = Signal(str, object)
    """A thread's id, and an item's or None."""
    undelivered = Signal(str, str, object)
    """There is no service to show this title and text. With what a click on it should call."""

    def __init__(
        self,
        link: EngineLink,
        service: NotificationService,
        is_looking_at: Callable[[str], bool],
        parent: QObject,
    ) -> None:
        super().__init__(parent)
        self._link = link
        self._service = service
        self._is_looking_at = is_looking_at
        # Each notification, with the notices that it still stands for.
        self._shown: dict[Shown, list[Notice]] = {}
        Follower(link, self, self._refresh, "notices")

    async def _refresh(self) -> None:
        notices = await self._link.read_all(operations.NOTICE_LIST, PageRequest())
        await self._withdraw_all_but({notice.id for notice in notices if notice.announced})
        if all(notice.announced for notice in notices):
            return
        due: list[Notice] = []
        while taken := (await self._link.call(operations.NOTICE_TAKE, Mutation())).items:
            due += filter(self._is_wanted, taken)
        if len(due) > _MOST_AT_ONCE:
            await self._show(*_summary(due), due)
        else:
            for notice in due:
                await self._show(notice.title, notice.text, [notice])

    def _is_wanted(self, notice: Notice) -> bool:
        settings = self._link.settings
        wanted = {
            "finished": settings.notify_finished,
            "failed": settings.notify_failed,
            "needs_you": settings.notify_needs_you,
        }
        return wanted[notice.kind] and not self._is_looking_at(notice.thread)

    async def _show(self, title: str, text: str, notices: list[Notice]) -> None:
        on_click = partial(self._open_most_pressing, notices)
        blocks_work = any(notice.kind == "needs_you" for notice in notices)
        try:
            shown = await self._service.show(title, text, on_click, lasting=blocks_work)
        except NoServiceError:
            self.undelivered.emit(title, text, on_click)
        else:
            self._shown[shown] = notices

    async def _withdraw_all_but(self, standing: set[str]) -> None:
        for shown, notices in list(self._shown.items()):
            # In place, so that a click on a summary leads to a notice that still stands.
            notices[:] = [notice for notice in notices if notice.id in standing]
            if not notices:
                del self._shown[shown]
                await self._service.withdraw(shown)

    def _open_most_pressing(self, notices: list[Notice]) -> None:
        if notices:
            first = min(notices, key=lambda notice: list(_OUTCOMES).index(notice.kind))
            self.item_requested.emit(first.thread, first.item)


def _summary(notices: list[Notice]) -> tuple[str, str]:
    counts = Counter(notice.kind for notice in notices)
    outcomes = [f"{counts[kind]:,} {words}" for kind, words in _OUTCOMES.items() if counts[kind]]
    threads = list(dict.fromkeys(notice.title for notice in notices))
    lines = threads[:_THREADS_NAMED]
    if more := threads[_THREADS_NAMED:]:
        lines.append(f"and {len(more):,} more")
    return ", ".join(outcomes), "\n".join(lines)
