"""A look at one attachment."""

import asyncio

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QWidget

from treadle.ui.attachments.thumbnails import decoded
from treadle.ui.attachments.wording import summary
from treadle.ui.kit.controls import Button, paragraph
from treadle.ui.kit.file_dialogs import choose_destination, write_or_ask
from treadle.ui.kit.layouts import Scroller, column, height_at
from treadle.ui.kit.sheet import Sheet
from treadle.ui.link import EngineLink
from treadle.ui.wording import short_path
from treadle_engine.contracts import operations
from treadle_engine.contracts.attachments import Attached, PreviewAttachment, SaveAttachment
from treadle_engine.contracts.errors import TreadleError

_WIDTH = 720
_PICTURE_PIXELS = 1600
_LEFT_OUT_HEIGHT = 96


def show_attachment(link: EngineLink, parent: QWidget, attached: Attached) -> None:
    Viewer(link, parent, attached).open()


class Viewer(Sheet):
    def __init__(self, link: EngineLink, parent: QWidget, attached: Attached) -> None:
        super().__init__(
            link, parent, attached.name, summary(attached), dismiss="Close", width=_WIDTH
        )
        self._attached = attached
        self._tallest_picture = parent.window().height() * 3 // 5
        self._note = paragraph("Opening…", "muted")
        self._save_button = Button("Save as…", self._ask_where)
        self.add_button(self._save_button)
        self.body.addWidget(self._note)
        link.spawn(self._load(), self)

    async def _load(self) -> None:
        request = PreviewAttachment(attachment=self._attached.id, pixels=_PICTURE_PIXELS)
        try:
            preview = await self._link.call(operations.ATTACHMENT_PREVIEW, request)
        except TreadleError as error:
            self.show_problem(error.message)
            self._save_button.setEnabled(False)
            self._say("")
            return
        if preview.image:
            picture = Picture(await decoded(preview.image), self._tallest_picture)
            picture.setAccessibleName(f"Preview of {self._attached.name}")
            self.body.addWidget(picture, 1)
            self._say("")
        elif preview.text:
            self.add_code("Preview", preview.text).setMinimumHeight(240)
            is_cut = self._is_cut(preview.text)
            self._say("This is how it starts. Save it to see it all." if is_cut else "")
        elif self._attached.size:
            self._say("There is no preview for this kind of file. Save it to open it.")
        else:
            self._say("It is empty.")
        self._show_left_out()
        await self._fit()

    def _is_cut(self, text: str) -> bool:
        # The preview has dropped a byte order mark and carriage returns, if there were any.
        most = len(text.encode("utf-8-sig")) + text.count("\n")
        return self._attached.kind == "file" and most < self._attached.size

    def _show_left_out(self) -> None:
        if left_out := self._attached.left_out:
            lines = "\n".join(f"{each.path}: {each.reason}" for each in left_out)
            listing = Scroller(paragraph(lines, "muted"), up_to=_LEFT_OUT_HEIGHT)
            self.add_section("Left out of this copy", column(listing))

    def _say(self, note: str) -> None:
        self._note.setText(note)
        self._note.setVisible(bool(note))

    async def _fit(self) -> None:
        # What was just added is shown by a posted event, and has no size until then.
        await asyncio.sleep(0)
        middle = self.geometry().center()
        place = QRect(0, 0, self.width(), height_at(self, self.width()))
        place.moveCenter(middle)
        self.setGeometry(place)

    def _ask_where(self) -> None:
        name = self._attached.name + (".tar" if self._attached.kind == "folder" else "")
        choose_destination(self, "Save the attachment", name, self._save)

    def _save(self, path: str) -> None:
        self.attempt(lambda: write_or_ask(self._link, self, path, self._write), self._save_button)

    async def _write(self, path: str, overwrite: bool) -> None:
        request = SaveAttachment(attachment=self._attached.id, path=path, overwrite=overwrite)
        await self._link.call(operations.ATTACHMENT_SAVE, request)
        self._say(f"Saved as {short_path(path)}")


class Picture(QWidget):
    """Shrinks to fit, and is never enlarged."""

    def __init__(self, pixmap: QPixmap, tallest: int) -> None:
        super().__init__()
        self.pixmap = pixmap
        self._tallest = tallest

    def sizeHint(self) -> QSize:
        return self._fitted(QSize(_WIDTH - 40, self._tallest))

    def paintEvent(self, event: QPaintEvent) -> None:
        place = QRect(self.rect().topLeft(), self._fitted(self.size()))
        place.moveCenter(self.rect().center())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawPixmap(place, self.pixmap)

    def _fitted(self, room: QSize) -> QSize:
        size = self.pixmap.size()
        return size.scaled(room.boundedTo(size), Qt.AspectRatioMode.KeepAspectRatio)
