"""A message's attachments: a picture or a name each, in a size that loading does not change."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QFontMetrics, QPainter, QPainterPath, QPaintEvent, QPixmap
from PySide6.QtWidgets import QWidget

from treadle.ui.attachments.thumbnails import Thumbnails
from treadle.ui.attachments.wording import summary
from treadle.ui.kit.controls import SMALL, font, tooltip
from treadle.ui.link import EngineLink, Refresher
from treadle.ui.narrative.buttons import IntentButton
from treadle.ui.narrative.intents import Intent, ShowAttachment
from treadle.ui.narrative.text import first_line
from treadle.ui.theme import theme
from treadle_engine.contracts import operations
from treadle_engine.contracts.attachments import Attached, WaitForAttachment

_RADIUS = 8
_PADDING = 12


class TileContents(QObject):
    """Learns the picture and the state of the attachments that come on screen."""

    changed = Signal()

    def __init__(self, link: EngineLink, parent: QWidget) -> None:
        super().__init__(parent)
        self._link = link
        self._thumbnails = Thumbnails(link, parent)
        self._thumbnails.loaded.connect(self.changed)
        self._missing: dict[str, bool] = {}
        self._unchecked: list[str] = []
        self._checker = Refresher(link, self, self._check)

    def forget(self) -> None:
        self._missing.clear()
        self._unchecked.clear()

    def picture(self, attached: Attached) -> QPixmap | None:
        if attached.kind != "image" or self.is_missing(attached):
            return None
        return self._thumbnails.get(attached.id)

    def is_missing(self, attached: Attached) -> bool:
        if attached.id not in self._missing:
            self._missing[attached.id] = False
            self._unchecked.append(attached.id)
            self._checker.request()
        return self._missing[attached.id]

    async def _check(self) -> None:
        while self._unchecked:
            request = WaitForAttachment(attachment=self._unchecked.pop(), timeout=0)
            attachment = await self._link.call(operations.ATTACHMENT_WAIT, request)
            if attachment.state != "ready":
                self._missing[attachment.id] = True
                self.changed.emit()


class Tile(IntentButton):
    def __init__(
        self,
        attached: Attached,
        contents: TileContents,
        perform: Callable[[Intent], None],
        parent: QWidget,
    ) -> None:
        super().__init__(ShowAttachment(attached), perform, parent)
        self._attached = attached
        self._contents = contents
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        contents.changed.connect(self._describe)
        self._describe()

    @property
    def picture(self) -> QPixmap | None:
        return self._contents.picture(self._attached)

    def _describe(self) -> None:
        description = f"{first_line(self._attached.name)}, {self._caption()[0]}"
        self.setAccessibleName(description)
        self.setToolTip(tooltip(description))
        self.update()

    def _caption(self) -> tuple[str, str]:
        attached = self._attached
        if self._contents.is_missing(attached):
            return "Missing", "danger"
        if attached.left_out:
            return f"{attached.kind.capitalize()} · {len(attached.left_out):,} left out", "warning"
        return summary(attached), "muted"

    def paintEvent(self, event: QPaintEvent) -> None:
        outline = QPainterPath()
        outline.addRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), _RADIUS, _RADIUS)
        border = "accent" if self.hasFocus() else "muted" if self.underMouse() else "border"
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillPath(outline, theme().color("raised"))
            if picture := self.picture:
                self._paint_picture(painter, picture, outline)
            else:
                self._paint_words(painter)
            painter.setPen(theme().color(border))
            painter.drawPath(outline)

    def _paint_picture(self, painter: QPainter, picture: QPixmap, outline: QPainterPath) -> None:
        size = picture.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatioByExpanding)
        corner = (self.size() - size) / 2
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.setClipPath(outline)
        painter.drawPixmap(corner.width(), corner.height(), size.width(), size.height(), picture)
        painter.restore()

    def _paint_words(self, painter: QPainter) -> None:
        caption, color = self._caption()
        lines = [(first_line(self._attached.name), "text", font()), (caption, color, font(SMALL))]
        tall = QFontMetrics(font()).height() + 2
        place = QRect(_PADDING, self.height() // 2 - tall, self.width() - 2 * _PADDING, tall)
        for text, token, face in lines:
            painter.setFont(face)
            painter.setPen(theme().color(token))
            shown = QFontMetrics(face).elidedText(text, Qt.TextElideMode.ElideMiddle, place.width())
            painter.drawText(place, Qt.AlignmentFlag.AlignVCenter, shown)
            place.translate(0, tall)
