"""What the narrative remembers of each thread that it has shown."""

from dataclasses import dataclass, field

from treadle.ui.link import EngineLink
from treadle.ui.narrative.pages import Pages
from treadle.ui.narrative.scroller import Place
from treadle.ui.narrative.story import Reading
from treadle_engine.contracts.threads import Activity

_THREADS_KEPT_LOADED = 6


@dataclass(frozen=True)
class Sought:
    """An item to go to, or one match of a text in it."""

    item: str
    position: int | None = None
    text: str = ""
    match: int = 0
    count: int = 0
    """How many matches the item has."""
    focus: bool = False
    """The keyboard goes there too."""
    fades: bool = False
    """The match is lit only for a moment, since no find bar is there to put it out."""


@dataclass
class Visit:
    pages: Pages
    reading: Reading = field(default_factory=Reading)
    place: Place = field(default_factory=Place)
    destination: Place | None = None
    """Where to go once the pages that are being sought arrive."""
    is_opening: bool = False
    """Where it opens is not known yet, so nothing is shown."""
    sought: Sought | None = None
    unfolded: set[str] = field(default_factory=set)
    """The folds that were opened only to show a match."""
    read_to: int = 0
    """The position up to which the engine knows the thread as read."""
    stays_unread: bool = False
    activity: Activity | None = None
    activity_at: float = 0
    plain_output: bool = False

    @property
    def is_shown(self) -> bool:
        return not (self.is_opening or self.pages.is_seeking)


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
        visit.is_opening, visit.sought = True, None
        return visit

    def _unload(self, visit: Visit) -> None:
        latest = visit.pages.latest_position
        visit.pages = Pages(self._link, visit.pages.thread)
        visit.pages.latest_position = latest
        place = visit.destination or visit.place
        if not place.following and place.marks:
            visit.pages.seek(place.marks[0].position)
