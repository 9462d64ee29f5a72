"""Small pictures of image attachments."""

import asyncio
import base64
from collections import OrderedDict

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage, QPixmap

from treadle.ui.failures import is_engine_lost
from treadle.ui.link import EngineLink, Refresher
from treadle_engine.contracts import operations
from treadle_engine.contracts.attachments import PreviewAttachment
from treadle_engine.contracts.errors import TreadleError

KEPT = 64


class Thumbnails(QObject):
    """Loads what is asked for, one at a time and the latest first, and keeps only so many."""

    loaded = Signal(str)
    """An attachment's id, once it is known whether it has a picture."""

    def __init__(self, link: EngineLink, parent: QObject, pixels: int = 256) -> None:
        super().__init__(parent)
        self._link = link
        self._pixels = pixels
        self._kept: OrderedDict[str, QPixmap | None] = OrderedDict()
        self._wanted: list[str] = []
        self._loader = Refresher(link, self, self._load_wanted)
        link.resumed.connect(self._resume)

    def get(self, attachment_id: str) -> QPixmap | None:
        if attachment_id in self._kept:
            self._kept.move_to_end(attachment_id)
            return self._kept[attachment_id]
        if attachment_id not in self._wanted:
            # What was scrolled past long ago is not worth loading.
            self._wanted = [*self._wanted, attachment_id][-KEPT:]
            self._loader.request()
        return None

    def _resume(self) -> None:
        self._loader.request()

    async def _load_wanted(self) -> None:
        while self._wanted:
            attachment_id = self._wanted[-1]
            self._kept[attachment_id] = await self._load(attachment_id)
            self._wanted = [each for each in self._wanted if each != attachment_id]
            if len(self._kept) > KEPT:
                self._kept.popitem(last=False)
            self.loaded.emit(attachment_id)

    async def _load(self, attachment_id: str) -> QPixmap | None:
        request = PreviewAttachment(attachment=attachment_id, pixels=self._pixels)
        try:
            preview = await self._link.call(operations.ATTACHMENT_PREVIEW, request)
        except TreadleError as error:
            if is_engine_lost(error):
                raise
            return None
        return await decoded(preview.image) if preview.image else None


async def decoded(png_in_base64: str) -> QPixmap:
    image = await asyncio.to_thread(lambda: QImage.fromData(base64.b64decode(png_in_base64)))
    return QPixmap.fromImage(image)
