"""The row that the keyboard is on."""

from treadle.ui.narrative.scroller import Placed, Scroller

_EDGE = 8


class RowCursor:
    def __init__(self, scroller: Scroller) -> None:
        self._scroller = scroller
        self.key: str | None = None

    @property
    def placed(self) -> Placed | None:
        """None once it has been scrolled out of sight."""
        visible = self._scroller.visible
        return next((each for each in visible if each.layout.row.key == self.key), None)

    def enter(self, *, from_below: bool) -> None:
        """Begin at an edge of the screen, unless it is on screen already."""
        scroller = self._scroller
        if self.placed is None and scroller.visible:
            whole = [each for each in scroller.visible if not self._overhang(each)]
            self.key = (whole or scroller.visible)[-1 if from_below else 0].layout.row.key

    def move(self, direction: int) -> None:
        scroller = self._scroller
        if (placed := self.placed) is None:
            self.enter(from_below=direction < 0)
            return
        overhang = self._overhang(placed, direction)
        if overhang * direction > 0:
            # The rest of a tall row comes first.
            scroller.scroll_by(direction * min(abs(overhang), scroller.height // 2))
            if self.placed != placed:
                return
        number = placed.number + direction
        if not 0 <= number < len(scroller.rows):
            return
        layout = scroller.layout(number)
        y = placed.y + placed.layout.height if direction > 0 else placed.y - layout.height
        self.key = layout.row.key
        overhang = self._overhang(Placed(number, y, layout), direction)
        if overhang * direction > 0:
            scroller.scroll_by(direction * min(abs(overhang) + _EDGE, scroller.height // 2))

    def _overhang(self, placed: Placed, direction: int = 0) -> int:
        """How far it reaches past the top, as a negative number, or past the bottom."""
        above = min(0, placed.y)
        below = max(0, placed.y + placed.layout.height - self._scroller.height)
        return below or above if direction > 0 else above or below
