"""What a story tells that is in none of its items: the time, the files, jobs and other threads."""

import time
from collections.abc import Sequence

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from treadle.ui.link import EngineLink
from treadle.ui.narrative.deliveries import Deliveries, answered_delivery
from treadle.ui.narrative.job_tails import JobTails
from treadle.ui.narrative.other_threads import OtherThreads
from treadle.ui.narrative.story import Present
from treadle.ui.narrative.visits import Visit
from treadle.ui.remote.absence import Absence, absence_of
from treadle.ui.work.standing import StandingWatch
from treadle_engine.contracts.narrative import Item
from treadle_engine.contracts.threads import Activity


class Circumstances(QObject):
    changed = Signal()
    """All but the `standing`, which has its own signal."""

    def __init__(self, link: EngineLink, view: QWidget) -> None:
        super().__init__(view)
        self._link = link
        self.standing = StandingWatch(link, view, with_work=True)
        self.other_threads = OtherThreads(link, self)
        self._tails = JobTails(link, self)
        self._deliveries = Deliveries(link, self)
        self._clock = QTimer(self, interval=1000)
        self._clock.timeout.connect(self.changed)
        for part in (self.other_threads, self._tails, self._deliveries):
            part.changed.connect(self.changed)
        link.lost.connect(self._clock.stop)

    def show_thread(self, thread: str | None) -> None:
        self._clock.stop()
        self.standing.follow(None)
        self._tails.keep_up(())
        self._deliveries.show_thread(thread)
        self.other_threads.forget()

    def keep_time(self, activity: Activity) -> None:
        if activity.live is None:
            self._clock.stop()
        elif not self._clock.isActive():
            self._clock.start()

    def follow_standing(self, before: Activity | None, now: Activity) -> None:
        """It is known only between runs, and what was read before a run says nothing after it."""
        if before and _resting_on(before) != _resting_on(now):
            self.standing.follow(None)
        is_known = _resting_on(now) and not absence_of(self._link, now.thread.host)
        self.standing.follow(now.thread.id if is_known else None)

    def keep_up(self, items: Sequence[Item]) -> None:
        self._tails.keep_up(items)
        self._deliveries.keep_up(items)

    def look_at_files(self) -> None:
        self.standing.refresh()
        self._deliveries.refresh()

    def absence(self, visit: Visit) -> Absence | None:
        return absence_of(self._link, visit.activity.thread.host) if visit.activity else None

    def answer_in(self, item: Item | None) -> str:
        """Another thread's own words, without those in which the agent is told of them."""
        progress = self._deliveries.by_id.get((item and answered_delivery(item)) or "")
        return (progress.answer or progress.progress) if progress else ""

    def present(self, visit: Visit) -> Present:
        tails, by_id = self._tails.by_item, self._deliveries.by_id
        deliveries = self.other_threads.retitled_deliveries(by_id)
        sequels = self.other_threads.sequels(by_id)
        if (activity := visit.activity) is None:
            return Present(tails=tails, deliveries=deliveries, sequels=sequels)
        quiet = {}
        if (live := activity.live) and live.quiet_seconds is not None:
            quiet[live.id] = live.quiet_seconds + time.monotonic() - visit.activity_at
        standing, resting_on = self.standing.standing, _resting_on(activity)
        return Present(
            plain_output=visit.plain_output,
            offers={run.id: run.offers for run in (activity.last, live) if run},
            quiet=quiet,
            standings={resting_on: standing} if standing and resting_on else {},
            tails=tails,
            deliveries=deliveries,
            sequels=sequels,
            is_at_rest=not (live or activity.queue or visit.pages.has_newer),
            host=activity.thread.host,
            absence=self.absence(visit),
            latest=None if visit.pages.has_newer else live or activity.last,
        )


def _resting_on(activity: Activity) -> str | None:
    """The run that ended last, unless another is under way."""
    return activity.last.id if activity.last and not activity.live else None
