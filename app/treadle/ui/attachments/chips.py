"""The chips above a message: one for each attachment."""

from collections.abc import Callable
from functools import cached_property, partial
from itertools import pairwise

from PySide6.QtCore import QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPainterPath, QPaintEvent, QPixmap
from PySide6.QtWidgets import QFrame, QWidget

from treadle.ui import on_demand
from treadle.ui.attachments.thumbnails import Thumbnails
from treadle.ui.attachments.unsent import Slot
from treadle.ui.attachments.wording import chip_caption, copied_part
from treadle.ui.kit.controls import SMALL, Button, ElidedLabel, font, label, restyle, tooltip
from treadle.ui.kit.layouts import Scroller, WrappingRow, column, row
from treadle.ui.link import EngineLink
from treadle.ui.theme import theme
from treadle_engine.contracts.preflight import Finding

_GAP = 4
_TALLEST = 108
_WIDEST_NAME = 200
_PREVIEW = QSize(28, 22)
_PREVIEW_PIXELS = 128


class Chips(QWidget):
    remove_requested = Signal(object)
    """A `Slot`."""

    def __init__(self, link: EngineLink, editor: QWidget) -> None:
        """They come just before `editor` in the order of Tab."""
        super().__init__()
        self._editor = editor
        self._blocked: dict[str, str] = {}
        self.chips: dict[Slot, Chip] = {}
        self._link = link
        self._thumbnails = Thumbnails(link, self, _PREVIEW_PIXELS)
        self._thumbnails.loaded.connect(self._show_states)
        self.setAccessibleName("Attachments")
        self.hide()

    @cached_property
    def _row(self) -> WrappingRow:
        content = QWidget()
        made = WrappingRow(content)
        column(Scroller(content, up_to=_TALLEST), on=self)
        return made

    def show_slots(self, slots: list[Slot]) -> None:
        if slots != list(self.chips):
            self._arrange(slots)
        self._show_states()

    def mark(self, blockers: list[Finding]) -> None:
        blocked = {
            each.fix.subject: each.message for each in blockers if each.fix and each.fix.subject
        }
        if blocked != self._blocked:
            self._blocked = blocked
            self._show_states()

    def _arrange(self, slots: list[Slot]) -> None:
        before = self.chips
        self.chips = {
            slot: before.pop(slot) if slot in before else self._chip(slot) for slot in slots
        }
        while self._row.takeAt(0):
            pass
        for gone in before.values():
            gone.hide()
            gone.deleteLater()
        for chip in self.chips.values():
            self._row.addWidget(chip)
        self._row.invalidate()
        stops = [
            each for chip in self.chips.values() for each in (chip.look_button, chip.remove_button)
        ]
        if stops:
            for earlier, later in pairwise([self._editor, *stops, self._editor]):
                QWidget.setTabOrder(earlier, later)
        self.setVisible(bool(slots))

    def _chip(self, slot: Slot) -> "Chip":
        return Chip(partial(self._open, slot), partial(self.remove_requested.emit, slot))

    def _open(self, slot: Slot) -> None:
        if slot.attachment:
            on_demand.show_attachment(self._link, self, slot.attachment)

    def _show_states(self) -> None:
        for slot, chip in self.chips.items():
            known = slot.attachment
            picture = None
            if known and known.kind == "image" and known.state == "ready":
                picture = self._thumbnails.get(known.id)
            problem = (known.problem or self._blocked.get(known.id)) if known else None
            chip.show_slot(slot, picture, problem)


class Chip(QFrame):
    def __init__(self, look: Callable[[], object], remove: Callable[[], object]) -> None:
        super().__init__()
        self.progress: float | None = None
        self.setProperty("role", "chip")
        self.preview = _Preview()
        self._name = ElidedLabel(scale=SMALL, elide=Qt.TextElideMode.ElideMiddle)
        self._name.setMaximumWidth(_WIDEST_NAME)
        self._caption = label(tone="muted", scale=SMALL)
        self.look_button = _Face(look, self.preview, self._name, self._caption)
        self.remove_button = Button("×", remove, "quiet")
        self.remove_button.setFont(font(SMALL))
        row(self.look_button, self.remove_button, on=self, spacing=0, margins=(1, 1, 1, 1))

    def show_slot(self, slot: Slot, picture: QPixmap | None, problem: str | None) -> None:
        known = slot.attachment
        is_copying = known is None or known.state == "copying"
        self.progress = copied_part(known) if known and is_copying else None
        self.preview.show_picture(picture)
        self._name.setText(slot.name + ("/" if known and known.kind == "folder" else ""))
        self._caption.setText(chip_caption(known) if known else "adding…")
        restyle(self._caption, "tone", "danger" if problem else "muted")
        restyle(self, "failed", bool(problem))
        self.look_button.setAccessibleName(slot.name)
        self.look_button.setAccessibleDescription(problem or self._caption.text())
        self.look_button.setToolTip(tooltip(problem or ""))
        self.look_button.updateGeometry()
        self.remove_button.setText("Cancel" if is_copying else "×")
        self.remove_button.setAccessibleName(f"{'Cancel' if is_copying else 'Remove'} {slot.name}")
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.progress is not None:
            track = QRect(6, self.height() - _GAP - 3, self.width() - _GAP - 12, 2)
            with QPainter(self) as painter:
                painter.fillRect(track, theme().color("border"))
                track.setWidth(round(track.width() * self.progress))
                painter.fillRect(track, theme().color("accent"))


class _Face(Button):
    def __init__(self, on_click: Callable[[], object], *parts: QWidget) -> None:
        super().__init__("", on_click, "quiet")
        self._parts = row(*parts, on=self, spacing=6, margins=(6, 2, 2, 2))

    def sizeHint(self) -> QSize:
        return self._parts.sizeHint()


class _Preview(QWidget):
    """The middle of a picture, with round corners."""

    def __init__(self) -> None:
        super().__init__()
        self.picture: QPixmap | None = None
        self.setFixedSize(_PREVIEW)
        self.hide()

    def show_picture(self, picture: QPixmap | None) -> None:
        self.picture = picture
        self.setVisible(picture is not None)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.picture is None:
            return
        middle = QRect(self.picture.rect())
        middle.setSize(_PREVIEW.scaled(middle.size(), Qt.AspectRatioMode.KeepAspectRatio))
        middle.moveCenter(self.picture.rect().center())
        corners = QPainterPath()
        corners.addRoundedRect(QRectF(self.rect()), 3, 3)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.setClipPath(corners)
            painter.drawPixmap(self.rect(), self.picture, middle)
