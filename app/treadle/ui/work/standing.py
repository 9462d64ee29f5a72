"""Where a thread's work stands now. Any editor can change that, and tells no feed."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from PySide6.QtCore import QEvent, QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from treadle.ui.link import EngineLink, Refresher
from treadle.ui.work.offers import read_job
from treadle_engine.contracts import operations
from treadle_engine.contracts.checks import ThreadChecks
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.landing import WorkState
from treadle_engine.contracts.threads import ShowThread

_PACE_SECONDS = 0.2
_GLANCE_SECONDS = 2
_VIGIL_MILLISECONDS = 5000
_TOPICS = ("jobs", "review", "environments", "project", "hosts")


@dataclass(frozen=True)
class Standing:
    checks: ThreadChecks | None = None
    work: WorkState | None = None
    titles: Mapping[str, str] = field(default_factory=dict)
    """Of the other threads in its collisions."""
    returnable: frozenset[str] = frozenset()
    """The jobs of the failed checks that can be sent back to the agent."""
    problem: str = ""
    """Why the checks could not be read."""


async def read_standing(link: EngineLink, thread: str, *, with_work: bool = True) -> Standing:
    """A part that cannot be read, as when the workspace is gone, is left out."""
    request = ShowThread(thread=thread)
    checks, work, problem = None, None, ""
    returnable, titles = set(), {}
    try:
        checks = await link.call(operations.THREAD_CHECKS, request)
        for check in checks.items:
            if check.status == "failed" and "send_back" in (await read_job(link, check.job)).offers:
                returnable.add(check.job)
    except TreadleError as error:
        problem = error.message
    if with_work:
        with suppress(TreadleError):
            work = await link.call(operations.THREAD_WORK, request)
            for other in {each for met in work.collisions for each in met.threads} - {thread}:
                shown = await link.call(operations.THREAD_SHOW, ShowThread(thread=other))
                titles[other] = shown.title
    return Standing(checks, work, titles, frozenset(returnable), problem)


class StandingWatch(QObject):
    """Reads again on news from the engine, and whenever the user comes back to the widget.

    A result that is said to hold for these exact files is also checked for as long as it is seen.
    """

    changed = Signal()

    def __init__(self, link: EngineLink, widget: QWidget, *, with_work: bool) -> None:
        super().__init__(widget)
        self.standing: Standing | None = None
        self.thread_id: str | None = None
        self._link = link
        self._widget = widget
        self._with_work = with_work
        self._read_at = 0.0
        self._reader = Refresher(link, self, self._read)
        self._verifier = Refresher(link, self, self._verify)
        self._vigil = QTimer(self, singleShot=True, interval=_VIGIL_MILLISECONDS)
        self._vigil.timeout.connect(self._verifier.request)
        link.changed.connect(self._note_change)
        link.resumed.connect(self.refresh)
        widget.installEventFilter(self)

    def follow(self, thread: str | None) -> None:
        if thread != self.thread_id:
            self.thread_id, self.standing = thread, None
            self.refresh()

    def refresh(self) -> None:
        if self.thread_id and self._widget.isVisible():
            self._reader.request()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        is_glance = kind in (QEvent.Type.Enter, QEvent.Type.FocusIn)
        if kind in (QEvent.Type.Show, QEvent.Type.WindowActivate) or (
            is_glance and time.monotonic() - self._read_at > _GLANCE_SECONDS
        ):
            self.refresh()
        return False

    def _note_change(self, topic: str, subject: str) -> None:
        # Another thread's run or landing can change this one's folder, base and collisions.
        # Collisions that change are told only as a change of the thread.
        if topic in _TOPICS or (self._with_work and (topic, subject) == ("thread", self.thread_id)):
            self.refresh()

    async def _read(self) -> None:
        if (thread := self.thread_id) is None:
            return
        self._read_at = time.monotonic()
        standing = await read_standing(self._link, thread, with_work=self._with_work)
        if thread == self.thread_id:
            if standing != self.standing:
                self.standing = standing
                self.changed.emit()
            self._keep_vigil()
            # Each read takes a snapshot, so a burst of news shares one.
            await asyncio.sleep(_PACE_SECONDS)

    def _keep_vigil(self) -> None:
        checks = self.standing.checks if self.standing else None
        if checks and not all(check.stale for check in checks.items):
            self._vigil.start()

    async def _verify(self) -> None:
        """Out of sight it rests, since coming back reads again."""
        if self.thread_id and self._widget.isVisible() and self._widget.isActiveWindow():
            now = await read_standing(self._link, self.thread_id, with_work=False)
            if self.standing and now.checks == self.standing.checks:
                self._keep_vigil()
            else:
                self.refresh()
