"""The narrative of one thread at a time."""

import time
from collections.abc import Iterator
from functools import partial
from typing import cast

from PySide6.QtCore import QPoint, QTimer, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication, QMenu, QScrollBar, QWidget

from treadle.ui.link import EngineLink, Refresher
from treadle.ui.narrative import intents
from treadle.ui.narrative.buttons import JumpButton
from treadle.ui.narrative.controls import Controls
from treadle.ui.narrative.documents import Typesetter
from treadle.ui.narrative.links import destination
from treadle.ui.narrative.pages import Pages
from treadle.ui.narrative.performer import Performer
from treadle.ui.narrative.row_layout import RowLayout
from treadle.ui.narrative.rows import Form, Row
from treadle.ui.narrative.scroll_map import ScrollMap
from treadle.ui.narrative.scroller import Mark, Place, Placed, Scroller
from treadle.ui.narrative.story import Present, Story, StoryTeller
from treadle.ui.narrative.surface import LINE_STEP, Surface
from treadle.ui.narrative.visits import Visit, Visits
from treadle.ui.theme import theme
from treadle_engine.contracts.threads import Activity

_LOAD_WITHIN_ROWS = 30
_KEEP_WITHIN_ROWS = 90
_OUT_OF_SIGHT = 10_000
_Slider = QScrollBar.SliderAction


class NarrativeView(Surface):
    review_requested = Signal(str)
    """The id of a run."""
    send_again_requested = Signal(str)
    """The whole text of a steer that the agent did not take in."""

    def __init__(self, link: EngineLink, parent: QWidget | None = None) -> None:
        super().__init__(Scroller(self._lay_out), parent)
        self.setAccessibleName("Narrative")
        self._link = link
        self._visits = Visits(link)
        self._visit: Visit | None = None
        self._teller = StoryTeller()
        self._story = Story()
        self._waiting_rows: list[int] = []
        self._typesetter = Typesetter()
        self._map: ScrollMap | None = None
        self._activity_at = 0.0
        self._performer = Performer(link, self)
        self._performer.copied.connect(self._confirm_copy)
        self._performer.items_changed.connect(self._retell)
        self._performer.send_again_requested.connect(self.send_again_requested)
        self._reader = Refresher(link, self, self._read)
        self._controls = Controls(self, self._perform, self._saved_answer)
        self._controls.answered.connect(self._note_answer)
        self._clock = QTimer(self, interval=1000)
        self._clock.timeout.connect(self._retell)
        self._jump = JumpButton(self)
        self._jump.clicked.connect(self.jump_to_latest)
        self.verticalScrollBar().setSingleStep(LINE_STEP)
        self.verticalScrollBar().actionTriggered.connect(self._on_scroll_bar)
        self.verticalScrollBar().sliderReleased.connect(self._sync_scroll_bar)
        self.moved.connect(self._on_moved)
        self.end_requested.connect(self._go_to_end)
        self.link_activated.connect(self._open_link)
        link.changed.connect(self._on_changed)
        link.resumed.connect(self._catch_up)
        link.lost.connect(self._clock.stop)
        theme().changed.connect(self._restyle)
        cast(QApplication, QApplication.instance()).focusChanged.connect(self._reveal_focus)

    def show_thread(self, thread_id: str | None) -> None:
        if thread_id == (self._visit.pages.thread if self._visit else None):
            return
        if left := self._visit:
            left.place = self.scroller.place
            left.reading.seen_open &= set() if left.place.following else self._runs_on_screen()
        self._visit = visit = self._visits.enter(thread_id) if thread_id else None
        self._clock.stop()
        self.selection.clear()
        self.scroller.set_rows((), reaches_latest=True)
        self.scroller.place = visit.place if visit else Place()
        self._restyle()
        self._reader.request()

    def set_activity(self, activity: Activity, plain_output: bool) -> None:
        if (visit := self._visit) is None or visit.pages.thread != activity.thread.id:
            return
        earlier = visit.activity
        visit.activity, visit.plain_output = activity, plain_output
        self._activity_at = time.monotonic()
        if earlier and activity.thread.runs > earlier.thread.runs:
            visit.reading.seen_open &= self._runs_on_screen()
        if activity.live is None:
            self._clock.stop()
        elif not self._clock.isActive():
            self._clock.start()
        if activity.thread.workspace != self._typesetter.workspace:
            self._restyle()
        else:
            self._retell()

    def jump_to_latest(self) -> None:
        self._go_to_end(True)

    def visible_rows(self) -> list[Row]:
        return [placed.layout.row for placed in self.scroller.visible]

    # From the engine to rows.

    def _on_changed(self, topic: str, subject: str) -> None:
        if topic == "narrative" and self._visit and subject == self._visit.pages.thread:
            self._catch_up()

    def _catch_up(self) -> None:
        if self._visit:
            self._visit.pages.note_change()
            self._reader.request()

    async def _read(self) -> None:
        while (visit := self._visit) and (await visit.pages.step() or visit is not self._visit):
            if visit is self._visit:
                self._retell()

    def _restyle(self) -> None:
        activity = self._visit.activity if self._visit else None
        self._typesetter = Typesetter(activity.thread.workspace if activity else "")
        self.scroller.forget_layouts()
        self.scroller.settle()
        self._retell()

    def _retell(self) -> None:
        visit = self._visit
        if visit and not visit.pages.is_seeking:
            self._story = self._teller.tell(visit.pages.items, visit.reading, self._present(visit))
            rows = self._story.rows
            if visit.destination:
                self.scroller.place, visit.destination = visit.destination, None
            self._waiting_rows = [number for number, row in enumerate(rows) if row.waits]
            self.scroller.set_rows(rows, reaches_latest=not visit.pages.has_newer)
        self._on_moved(False)

    def _present(self, visit: Visit) -> Present:
        if (activity := visit.activity) is None:
            return Present()
        quiet = {}
        if (live := activity.live) and live.quiet_seconds is not None:
            quiet[live.id] = live.quiet_seconds + time.monotonic() - self._activity_at
        offers = {run.id: run.offers for run in (activity.last, activity.live) if run}
        return Present(plain_output=visit.plain_output, offers=offers, quiet=quiet)

    def _lay_out(self, row: Row, width: int) -> RowLayout:
        return RowLayout(row, width, self._typesetter, self._controls.form_height)

    # Whenever the rows on screen have moved.

    def _on_moved(self, by_user: bool) -> None:
        self._controls.arrange(self._rows_with_controls(), self.left, by_user=by_user)
        self._sync_scroll_bar()
        self._sync_jump_button()
        self.viewport().update()
        if self._visit and not self._visit.pages.is_seeking and self.scroller.visible:
            self._visit.reading.seen_open |= self._runs_on_screen()
            self._slide_window(self._visit.pages)

    def _runs_on_screen(self) -> set[str]:
        """Those shown in full."""
        if not (rows := self.visible_rows()):
            return set()
        top, bottom = rows[0].position, rows[-1].position
        spans = self._story.open_runs.items()
        return {run for run, (first, last) in spans if first <= bottom and last >= top}

    def _slide_window(self, pages: Pages) -> None:
        rows, visible = self.scroller.rows, self.scroller.visible
        first, last = visible[0].number, visible[-1].number
        if pages.want(older=first < _LOAD_WITHIN_ROWS, newer=last >= len(rows) - _LOAD_WITHIN_ROWS):
            self._reader.request()
        if bounds := self.selection.bounds():
            first, last = min(first, bounds[0][0]), max(last, bounds[1][0])
        first, last = first - _KEEP_WITHIN_ROWS, last + _KEEP_WITHIN_ROWS
        if pages.trim(
            rows[first].position if first > 0 else 0,
            rows[last].position if last < len(rows) else pages.latest_position,
        ):
            self._retell()

    def _rows_with_controls(self) -> Iterator[Placed]:
        if not (visible := self.scroller.visible):
            return
        for number in self._waiting_rows:
            if number < visible[0].number:
                yield Placed(number, -_OUT_OF_SIGHT, self.scroller.layout(number))
        yield from visible
        for number in self._waiting_rows:
            if number > visible[-1].number:
                yield Placed(number, _OUT_OF_SIGHT, self.scroller.layout(number))

    def _sync_scroll_bar(self) -> None:
        bar, visit = self.verticalScrollBar(), self._visit
        # While it is dragged, the bar keeps the scale that it had when it was grabbed.
        if bar.isSliderDown() or (visit and visit.pages.is_seeking and self.scroller.visible):
            return
        has_rows = visit and visit.pages.items and self.scroller.visible
        self._map = ScrollMap(self.scroller, visit.pages) if visit and has_rows else None
        bar.setRange(0, self._map.maximum if self._map else 0)
        bar.setPageStep(self.scroller.height)
        bar.setValue(self._map.value if self._map else 0)

    def _sync_jump_button(self) -> None:
        visit, visible = self._visit, self.scroller.visible
        if visit is None or not visible or self.scroller.place.following:
            self._jump.withdraw()
            return
        last = visible[-1]
        shown = last.number - (last.y + last.layout.height > self.scroller.height + LINE_STEP)
        is_below = visit.pages.has_newer or any(number > shown for number in self._waiting_rows)
        self._jump.offer(needs_you=is_below and bool(visit.activity and visit.activity.actions))

    # Going somewhere.

    def _on_scroll_bar(self, action: int) -> None:
        bar = self.verticalScrollBar()
        value = bar.sliderPosition()
        if value in (0, bar.maximum()):
            self._go_to_end(value > 0)
        elif action != _Slider.SliderMove.value or not bar.isSliderDown():
            self.scroll_by(value - bar.value())
        elif self._map:
            self._go_to(self._map.mark_at(value))

    def _go_to_end(self, latest: bool) -> None:
        if not latest:
            self._go_to(Mark("", 0, 0))
        elif visit := self._visit:
            if visit.pages.has_newer or visit.pages.is_seeking:
                visit.pages.seek("latest")
            self._arrive(Place())

    def _go_to(self, mark: Mark) -> None:
        if (visit := self._visit) is None or not (items := visit.pages.items):
            return
        is_before = visit.pages.has_older and mark.position < items[0].position
        is_after = visit.pages.has_newer and mark.position > items[-1].position
        if is_before or is_after or visit.pages.is_seeking:
            visit.pages.seek(mark.position)
        self._arrive(Place((mark,), following=False))

    def _arrive(self, place: Place) -> None:
        if self._visit and self._visit.pages.is_seeking:
            self._visit.destination = place
            self._reader.request()
        else:
            self.scroller.place = place
            self.scroller.settle()
            self._on_moved(False)

    def _reveal_focus(self, earlier: QWidget | None, focused: QWidget | None) -> None:
        key = self._controls.row_of(focused)
        # The focus also comes back, from nowhere, each time the window is activated.
        if key is None or focused is None or earlier is None:
            return
        top = focused.mapTo(self.viewport(), QPoint()).y()
        if top < 0 or top + focused.height() > self.scroller.height:
            self.scroller.put(self.scroller.numbers[key], self.scroller.height * 2 // 3)
            self._on_moved(True)

    # What the buttons ask for.

    def _perform(self, intent: intents.Intent) -> None:
        if (visit := self._visit) is None:
            return
        match intent:
            case intents.Fold(key, is_open):
                visit.reading.folds[key] = is_open
                self.scroller.stop_following()
                self._retell()
            case intents.Review(run):
                self.review_requested.emit(run)
            case _:
                self._performer.perform(intent, visit)

    def _confirm_copy(self, intent: intents.Intent) -> None:
        self._controls.confirm(intent, "Copied")

    def _saved_answer(self, form: Form) -> str:
        answers = self._visit.reading.answers if self._visit else {}
        return answers.get(form.action, {}).get(form.question.id, "")

    def _note_answer(self, action: str, question: str, answer: str) -> None:
        if self._visit:
            self._visit.reading.answers.setdefault(action, {})[question] = answer
            self._retell()

    def _open_link(self, link: str) -> None:
        url = destination(link, self._typesetter.workspace)
        if url is None:
            self._link.failed.emit("That link leads to no file in this thread's workspace.")
        elif not QDesktopServices.openUrl(url):
            self._link.failed.emit(f"No application could open {url.toDisplayString()}.")

    def extend_menu(self, menu: QMenu, position: int) -> None:
        for item in self._visit.pages.items if self._visit else ():
            if item.position == position and item.text:
                label = "Copy message" if item.kind == "message" else "Copy whole text"
                menu.addAction(label, partial(self._perform, intents.CopyItem(item.id)))
