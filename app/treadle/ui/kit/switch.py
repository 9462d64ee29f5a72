"""A setting that is on or off."""

from PySide6.QtCore import QPoint, QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QCheckBox

from treadle.ui.theme import theme

_RING = 3


class Switch(QCheckBox):
    """Its name is for screen readers: the row that holds it shows the words."""

    def __init__(self, name: str, on: bool = False) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setChecked(on)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setFixedSize(QSize(38, 24))

    def hitButton(self, point: QPoint) -> bool:
        return self.rect().contains(point)

    def paintEvent(self, event: QPaintEvent) -> None:
        color, on = theme().color, self.isChecked()
        track = QRectF(self.rect()).adjusted(_RING, _RING, -_RING, -_RING)
        radius = track.height() / 2
        knob = QRectF(0, track.top(), track.height(), track.height())
        knob.moveLeft(track.right() - knob.width() if on else track.left())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.hasFocus():
                painter.setPen(QPen(color("accent"), 1.5))
                painter.drawRoundedRect(track.adjusted(-2, -2, 2, 2), radius + 2, radius + 2)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(color("primary" if on else "selected"))
            painter.drawRoundedRect(track, radius, radius)
            painter.setBrush(color("on_primary" if on else "muted"))
            painter.drawEllipse(knob.adjusted(3, 3, -3, -3))
