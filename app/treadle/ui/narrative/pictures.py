"""The rows on screen as pictures. A reply that streams moves them all with each new line."""

from collections.abc import Iterable

from PySide6.QtCore import QSize
from PySide6.QtGui import QPainter, QPixmap

from treadle.ui.narrative.row_layout import RowLayout
from treadle.ui.theme import theme


class Pictures:
    def __init__(self) -> None:
        self._kept: dict[RowLayout, QPixmap] = {}

    def keep_only(self, layouts: Iterable[RowLayout]) -> None:
        self._kept = {each: self._kept[each] for each in layouts if each in self._kept}

    def paint(self, painter: QPainter, layout: RowLayout, pixel_ratio: float) -> None:
        if not (pixel_ratio.is_integer() and layout.height):
            # At other scales, rows meet between pixels, and their pictures would show seams.
            layout.paint(painter)
            return
        picture = self._kept.get(layout)
        if picture is None or picture.devicePixelRatio() != pixel_ratio:
            picture = self._kept[layout] = QPixmap(QSize(layout.width, layout.height) * pixel_ratio)
            picture.setDevicePixelRatio(pixel_ratio)
            picture.fill(theme().color("canvas"))
            with QPainter(picture) as on_picture:
                layout.paint(on_picture)
        painter.drawPixmap(0, 0, picture)
