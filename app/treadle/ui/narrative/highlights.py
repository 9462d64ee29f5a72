"""What is lit up over the rows: the matches of a find, and an item that was just gone to."""

from PySide6.QtCore import QObject, QRect, QTimer
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from treadle.ui.narrative.recap_rows import RECAP
from treadle.ui.narrative.row_layout import RowLayout, Tint
from treadle.ui.theme import theme

_FLASH_MILLISECONDS = 1600
_HALO = 8


class Highlights(QObject):
    def __init__(self, viewport: QWidget) -> None:
        super().__init__(viewport)
        self._viewport = viewport
        self.text = ""
        self.match: tuple[str, int] | None = None
        """The current match: its row's key, and which one it is in that row."""
        self.flashed: int | None = None
        """The position of an item."""
        self._matches_fade = False
        self._fade = QTimer(self, singleShot=True, interval=_FLASH_MILLISECONDS)
        self._fade.timeout.connect(self._end_flash)

    def show_matches(self, text: str, match: tuple[str, int] | None = None) -> None:
        self.text, self.match, self._matches_fade = text, match, False
        self._viewport.update()

    def flash(self, position: int, *, with_matches: bool = False) -> None:
        self.flashed = position
        self._matches_fade |= with_matches
        self._fade.start()
        self._viewport.update()

    def clear(self) -> None:
        self.show_matches("")
        self._end_flash()

    def _end_flash(self) -> None:
        self._fade.stop()
        self.flashed = None
        if self._matches_fade:
            self.show_matches("")
        self._viewport.update()

    def tints(self, layout: RowLayout) -> list[Tint]:
        return [
            Tint(*span, "warning", "canvas")
            if (layout.row.key, number) == self.match
            else Tint(*span, "selection", "text")
            for number, span in enumerate(layout.matches(self.text))
        ]

    def paint_behind(self, painter: QPainter, layout: RowLayout) -> None:
        if layout.row.position == self.flashed and not layout.row.key.startswith(RECAP):
            glow = theme().color("selection")
            glow.setAlphaF(0.5)
            painter.fillRect(QRect(-_HALO, 0, layout.width + 2 * _HALO, layout.height), glow)
