"""Moves about a thread: the scroll bar, the jump button, and the window of loaded items."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QScrollBar

from treadle.ui.narrative.buttons import JumpButton
from treadle.ui.narrative.intents import Decide
from treadle.ui.narrative.scroll_map import ScrollMap
from treadle.ui.narrative.scroller import Mark, Place
from treadle.ui.narrative.seeking import Landing
from treadle.ui.narrative.surface import LINE_STEP, Surface
from treadle.ui.narrative.visits import Visit

_LOAD_WITHIN_ROWS = 30
_KEEP_WITHIN_ROWS = 90
_ROOM_BELOW_A_LANDING = 96


class Navigator(QObject):
    pages_wanted = Signal()
    trimmed = Signal()

    def __init__(self, surface: Surface) -> None:
        super().__init__(surface)
        self.visit: Visit | None = None
        self._surface = surface
        self._scroller = surface.scroller
        self._map: ScrollMap | None = None
        self._jump = JumpButton(surface)
        self._jump.clicked.connect(self._on_jump)
        self._bar = surface.verticalScrollBar()
        self._bar.setSingleStep(LINE_STEP)
        self._bar.actionTriggered.connect(self._on_scroll_bar)
        self._bar.sliderReleased.connect(self.keep_up)
        surface.end_requested.connect(self.go_to_end)

    def keep_up(self) -> None:
        """Call whenever the rows on screen have moved."""
        visit = self.visit
        if visit is None or not self._scroller.visible:
            self._map = None
            self._bar.setRange(0, 0)
            self._jump.withdraw()
        elif not visit.pages.is_seeking:
            self._sync_scroll_bar(visit)
            self._sync_jump_button(visit)
            self._slide_window(visit)

    def go_to_end(self, latest: bool) -> None:
        if not latest:
            self.go_to(Mark("", 0, 0))
        elif visit := self.visit:
            if visit.pages.has_newer or visit.pages.is_seeking:
                visit.pages.seek("latest")
            self._arrive(visit, Place())

    def go_to(self, mark: Mark) -> None:
        if visit := self.visit:
            if visit.pages.is_seeking or not visit.pages.covers(mark.position):
                visit.pages.seek(mark.position)
            self._arrive(visit, Place((mark,), following=False))

    def reveal(self, number: int) -> None:
        """Scroll a row into the lower part of the view, where what leads up to it shows too."""
        self._scroller.put(number, self._scroller.height * 2 // 3)
        self._surface.moved.emit(False)

    def land(self, landing: Landing, text: str) -> None:
        """Light up what was sought, with its line in sight."""
        scroller, row = self._scroller, landing.row
        if (number := scroller.numbers.get(row.key)) is None:
            return
        layout = scroller.layout(number)
        matches = layout.matches(text)
        match = (
            landing.match if landing.match is not None and landing.match < len(matches) else None
        )
        top = layout.content.top() if match is None else layout.top_of(matches[match][0])
        y = next((each.y for each in scroller.visible if each.number == number), None)
        if y is None or not 0 <= y + top <= scroller.height - _ROOM_BELOW_A_LANDING:
            scroller.put(number, scroller.height // 4 - top)
            self._surface.moved.emit(False)
        self._surface.row_cursor.key = row.key
        if text:
            self._surface.highlights.show_matches(text, None if match is None else (row.key, match))
        if match is None:
            self._surface.highlights.flash(row.position)

    def _arrive(self, visit: Visit, place: Place) -> None:
        if visit.pages.is_seeking:
            visit.destination = place
            self.pages_wanted.emit()
        else:
            self._scroller.place = place
            self._scroller.settle()
            self._surface.moved.emit(False)

    def _sync_scroll_bar(self, visit: Visit) -> None:
        # While it is dragged, the bar keeps the scale that it had when it was grabbed.
        if not self._bar.isSliderDown():
            self._map = ScrollMap(self._scroller, visit.pages)
            self._bar.setRange(0, self._map.maximum)
            self._bar.setPageStep(self._scroller.height)
            self._bar.setValue(self._map.value)

    def _on_scroll_bar(self, action: int) -> None:
        value = self._bar.sliderPosition()
        distance = value - self._bar.value()
        is_dragged = action == QScrollBar.SliderAction.SliderMove.value and self._bar.isSliderDown()
        if value in (0, self._bar.maximum()):
            self.go_to_end(value > 0)
        elif self._map and (is_dragged or abs(distance) > self._bar.pageStep()):
            self.go_to(self._map.mark_at(value))
        else:
            self._surface.scroll_by(distance)

    def _sync_jump_button(self, visit: Visit) -> None:
        decision = self._decision_out_of_sight()
        if decision is not None:
            is_above = decision < self._scroller.visible[0].number
            self._jump.offer("Needs you  ↑" if is_above else "Needs you  ↓", urgent=True)
        elif self._scroller.place.following:
            self._jump.withdraw()
        elif visit.pages.has_newer and visit.activity and visit.activity.actions:
            self._jump.offer("Needs you  ↓", urgent=True)
        else:
            self._jump.offer("Jump to latest  ↓", urgent=False)

    def _on_jump(self) -> None:
        if (decision := self._decision_out_of_sight()) is None:
            self.go_to_end(True)
        else:
            self.reveal(decision)

    def _decision_out_of_sight(self) -> int | None:
        """The row with the first open action's buttons, unless those of any are on screen."""
        scroller = self._scroller
        decisions = [
            number
            for number in scroller.waiting
            if any(isinstance(button.intent, Decide) for button in scroller.rows[number].buttons)
        ]
        in_sight = {
            each.number for each in scroller.visible if each.y < scroller.height - LINE_STEP
        }
        return decisions[0] if decisions and in_sight.isdisjoint(decisions) else None

    def _slide_window(self, visit: Visit) -> None:
        pages, rows, visible = visit.pages, self._scroller.rows, self._scroller.visible
        first, last = visible[0].number, visible[-1].number
        pages.focus = "latest" if self._scroller.place.following else rows[first].position
        if pages.want(older=first < _LOAD_WITHIN_ROWS, newer=last >= len(rows) - _LOAD_WITHIN_ROWS):
            self.pages_wanted.emit()
        if bounds := self._surface.selection.bounds():
            first, last = min(first, bounds[0][0]), max(last, bounds[1][0])
        first, last = first - _KEEP_WITHIN_ROWS, last + _KEEP_WITHIN_ROWS
        oldest = rows[first].position if first > 0 else 0
        newest = rows[last].position if last < len(rows) - 1 else pages.latest_position
        if pages.trim(oldest, newest):
            self.trimmed.emit()
