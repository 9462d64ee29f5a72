"""The scroll bar's picture of a thread, of which only a window is loaded and less is laid out."""

from bisect import bisect_right
from itertools import accumulate

from treadle.ui.narrative.pages import Pages
from treadle.ui.narrative.scroller import Mark, Scroller

_MOST_UNLOADED_PIXELS = 2**29


class ScrollMap:
    """Loaded rows count by their height. The rest is in proportion to its positions."""

    def __init__(self, scroller: Scroller, pages: Pages) -> None:
        self._rows = rows = scroller.rows
        self._first, self._last = pages.items[0].position, pages.items[-1].position
        heights = [scroller.heights[row.key] for row in rows]
        self._tops = list(accumulate(heights, initial=0))
        self._scale = min(
            self._tops[-1] / (self._last - self._first + 1),
            _MOST_UNLOADED_PIXELS / max(1, pages.latest_position),
        )
        self._before = round(self._first * self._scale) if pages.has_older else 0
        after = max(1, pages.latest_position - self._last) if pages.has_newer else 0
        top = scroller.visible[0]
        self.value = self._before + self._tops[top.number] - top.y
        total = self._before + self._tops[-1] + round(after * self._scale)
        end = total - scroller.height
        self.maximum = self.value if scroller.place.following else max(self.value + 1, end)

    def mark_at(self, value: int) -> Mark:
        """Outside the loaded rows, the mark has only a position."""
        pixels = value - self._before
        if pixels < 0:
            return Mark("", int(value / self._scale), 0)
        if pixels >= self._tops[-1]:
            return Mark("", self._last + int((pixels - self._tops[-1]) / self._scale), 0)
        number = bisect_right(self._tops, pixels) - 1
        row = self._rows[number]
        return Mark(row.key, row.position, self._tops[number] - pixels)
