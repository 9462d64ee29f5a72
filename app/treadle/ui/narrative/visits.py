"""What the narrative remembers of each thread that it has shown."""

from dataclasses import dataclass, field

from treadle.ui.link import EngineLink
from treadle.ui.narrative.pages import Pages
from treadle.ui.narrative.scroller import Place
from treadle.ui.narrative.story import Reading
from treadle_engine.contracts.threads import Activity

_THREADS_KEPT_LOADED = 6


@dataclass
class Visit:
    pages: Pages
    reading: Reading = field(default_factory=Reading)
    place: Place = field(default_factory=Place)
    destination: Place | None = None
    """Where to go once the pages that are being sought arrive."""
    activity: Activity | None = None
    activity_at: float = 0
    plain_output: bool = False


class Visits:
    def __init__(self, link: EngineLink) -> None:
        self._link = link
        self._visits: dict[str, Visit] = {}

    def enter(self, thread: str) -> Visit:
        visit = self._visits.pop(thread, None) or Visit(Pages(self._link, thread))
        self._visits[thread] = visit
        for earlier in list(self._visits.values())[:-_THREADS_KEPT_LOADED]:
            if earlier.pages.items:
                self._unload(earlier)
        visit.pages.note_change()
        return visit

    def _unload(self, visit: Visit) -> None:
        latest = visit.pages.latest_position
        visit.pages = Pages(self._link, visit.pages.thread)
        visit.pages.latest_position = latest
        place = visit.destination or visit.place
        if not place.following and place.marks:
            visit.pages.seek(place.marks[0].position)
