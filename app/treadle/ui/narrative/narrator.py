"""From the engine to the screen: reads the open thread, and tells it again as it changes."""

import time

from PySide6.QtCore import QObject, Qt, Signal

from treadle.ui.hosts.enrolled import enrolled
from treadle.ui.link import EngineLink, Refresher
from treadle.ui.narrative.accessibility import announce, spoken, what_changed
from treadle.ui.narrative.circumstances import Circumstances
from treadle.ui.narrative.documents import Typesetter
from treadle.ui.narrative.finder import Finder
from treadle.ui.narrative.navigator import Navigator
from treadle.ui.narrative.read_marks import ReadMarks
from treadle.ui.narrative.scroller import Mark, Place
from treadle.ui.narrative.seeking import Landing, open_at_unread, uncover
from treadle.ui.narrative.story import Story, StoryTeller
from treadle.ui.narrative.surface import Surface
from treadle.ui.narrative.visits import Sought, Visit, Visits
from treadle.ui.theme import theme
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.threads import Activity


class Narrator(QObject):
    began = Signal()
    """The thread, which showed nothing so far, has something to show."""

    def __init__(self, link: EngineLink, surface: Surface) -> None:
        super().__init__(surface)
        self.visit: Visit | None = None
        self.typesetter = Typesetter()
        self._link = link
        self._surface = surface
        self._scroller = surface.scroller
        self._visits = Visits(link)
        self._teller = StoryTeller()
        self._story = Story()
        self._reader = Refresher(link, self, self._read)
        self._read_marks = ReadMarks(link, surface)
        self.finder = Finder(link, surface)
        self.finder.sought.connect(self.seek)
        self.navigator = Navigator(surface)
        self.navigator.pages_wanted.connect(self._request_read)
        self.navigator.trimmed.connect(self.retell)
        self.circumstances = Circumstances(link, surface)
        self.circumstances.changed.connect(self.retell)
        self.circumstances.standing.changed.connect(self._show_standing)
        link.narratives_changed.connect(self._note_changes)
        link.resumed.connect(self._catch_up)
        enrolled(link).changed.connect(self._follow_host)
        theme().changed.connect(self._restyle)

    @property
    def thread_id(self) -> str | None:
        return self.visit.pages.thread if self.visit else None

    def show_thread(self, thread_id: str | None) -> None:
        self.finder.show_thread(thread_id)
        if left := self.visit:
            left.place = self._scroller.place
            left.reading.seen_open &= set() if left.place.following else self._runs_on_screen()
        visit = self._visits.enter(thread_id) if thread_id else None
        self.visit = self.navigator.visit = visit
        self.circumstances.show_thread(thread_id)
        self._story = Story()
        self._scroller.set_rows((), reaches_latest=True)
        self._scroller.place = visit.place if visit else Place()
        self._restyle()
        self._request_read()

    def set_activity(self, activity: Activity, plain_output: bool) -> None:
        if (visit := self.visit) is None or visit.pages.thread != activity.thread.id:
            return
        if visit.activity and activity.thread.runs > visit.activity.thread.runs:
            visit.reading.seen_open &= self._runs_on_screen()
        if visit.activity and not visit.is_opening:
            announce(self._surface, what_changed(visit.activity, activity))
        self.circumstances.keep_time(activity)
        if self._scroller.rows:
            self.circumstances.follow_standing(visit.activity, activity)
        visit.activity, visit.activity_at = activity, time.monotonic()
        # Once a thread has run, its agent is fixed, and a change of mind would move every line.
        visit.plain_output = plain_output or (visit.plain_output and activity.thread.runs > 0)
        if activity.thread.workspace != self.typesetter.workspace:
            self._restyle()
        else:
            self.retell()

    def jump_to_latest(self) -> None:
        """The user has caught up, so the recap goes too."""
        if self.visit:
            self.visit.reading.news = None
        self.navigator.go_to_end(True)
        self.retell()

    def seek(self, sought: Sought) -> None:
        if self.visit:
            self.visit.sought = sought
            self._request_read()

    def retell(self) -> None:
        if (visit := self.visit) and visit.is_shown:
            self.circumstances.keep_up(visit.pages.items)
            self._story = self._tell(visit)
            self._show_story(visit)
        else:
            self._surface.moved.emit(False)

    def retell_in_place(self) -> None:
        """What the user opens grows downwards, even at the bottom of the thread."""
        self._scroller.stop_following()
        self.retell()

    def keep_up(self) -> None:
        """Call whenever the rows on screen have moved."""
        if self.visit:
            self.visit.reading.seen_open |= self._runs_on_screen()
        self.note_reading()
        self.navigator.keep_up()

    def note_reading(self) -> None:
        if self.visit and self.visit.is_shown:
            self._read_marks.keep_up(self.visit)

    def _tell(self, visit: Visit) -> Story:
        items = self.circumstances.other_threads.retitled_items(visit.pages.items)
        return self._teller.tell(items, visit.reading, self.circumstances.present(visit))

    def _show_story(self, visit: Visit) -> None:
        scroller = self._scroller
        was_empty = not scroller.rows
        if visit.destination:
            scroller.place, visit.destination = visit.destination, None
        elif self._surface.is_selecting:
            scroller.stop_following()
        scroller.set_rows(self._story.rows, reaches_latest=not visit.pages.has_newer)
        if was_empty and self._story.rows:
            self.began.emit()
            # Not sooner, since it takes a snapshot, which would hold up the first rows.
            if visit.activity:
                self.circumstances.follow_standing(None, visit.activity)
        self._surface.moved.emit(False)

    def _restyle(self) -> None:
        activity = self.visit.activity if self.visit else None
        self.typesetter = Typesetter(activity.thread.workspace if activity else "")
        self._scroller.forget_layouts()
        self.retell()

    def _follow_host(self) -> None:
        if self.visit and (activity := self.visit.activity):
            if not self.circumstances.absence(self.visit):
                self.visit.reading.undelivered = None
            self.circumstances.follow_standing(activity, activity)
            self.retell()

    def _show_standing(self) -> None:
        """The latest card grows with it. An end that was in sight stays so."""
        scroller, visit = self._scroller, self.visit
        if visit and scroller.visible and not visit.pages.has_newer:
            number, y, layout = scroller.visible[-1]
            if number == len(scroller.rows) - 1 and y + layout.height <= scroller.height:
                scroller.place = Place()
        self.retell()

    def _runs_on_screen(self) -> set[str]:
        """Those shown in full."""
        if not (visible := self._scroller.visible):
            return set()
        top, bottom = visible[0].layout.row.position, visible[-1].layout.row.position
        spans = self._story.open_runs.items()
        return {run for run, (first, last) in spans if first <= bottom and last >= top}

    def _note_changes(self, threads: set[str]) -> None:
        if self.thread_id in threads:
            self._catch_up()

    def _catch_up(self) -> None:
        if self.visit:
            self.visit.pages.note_change()
            self.finder.note_change()
            self._request_read()

    def _request_read(self) -> None:
        if self.visit:
            self._reader.request()

    async def _read(self) -> None:
        while visit := self.visit:
            if visit.is_opening or visit.sought:
                await self._arrive(visit)
            elif not await visit.pages.step():
                return
            elif visit is self.visit:
                self._tell_step(visit)

    def _tell_step(self, visit: Visit) -> None:
        """While a reply streams, nothing but its own rows need be told again."""
        pages = visit.pages
        if pages.changed == [] and self._scroller.rows:
            return
        only_last = pages.changed and pages.changed == pages.items[-1:]
        if only_last and visit.is_shown and self._teller.tell_more(self._story, pages.items[-1]):
            self._show_story(visit)
        else:
            self.retell()

    async def _arrive(self, visit: Visit) -> None:
        """Go to what is sought, or else, in a thread that is being opened, to what is unread."""
        landing = sought = None
        try:
            at_unread = visit.is_opening and await self._read_marks.open(visit)
            sought, visit.sought = visit.sought, None
            if sought:
                landing = await uncover(visit, sought, self._tell)
            elif at_unread:
                await open_at_unread(visit)
        except Exception as error:
            # Whatever failed, the thread is shown.
            self._request_read()
            self._show_landing(visit, None, None)
            if sought and isinstance(error, TreadleError) and error.code == Code.NOT_FOUND:
                self._link.failed.emit("That part of the thread is no longer there.")
                return
            raise
        self._show_landing(visit, landing, sought)

    def _show_landing(self, visit: Visit, landing: Landing | None, sought: Sought | None) -> None:
        visit.is_opening = False
        if visit is not self.visit:
            return
        if landing is None:
            self.retell()
            return
        row = landing.row
        if all(row.key != each.layout.row.key for each in self._scroller.visible):
            mark = Mark(row.key, row.position, self._scroller.height // 4)
            visit.destination = Place((mark,), following=False)
        self.retell_in_place()
        self.navigator.land(landing, sought.text if sought else "")
        if sought and sought.fades:
            self._surface.highlights.flash(row.position, with_matches=bool(sought.text))
        if sought and sought.focus:
            self._surface.is_pointed_at = False
            self._surface.setFocus(Qt.FocusReason.ShortcutFocusReason)
            announce(self._surface, spoken(row))
