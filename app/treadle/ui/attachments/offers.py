"""What a drag or the clipboard offers."""

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QImage

from treadle.ui.kit.drops import local_paths

_PNG = "image/png"


def is_picture(offer: QMimeData) -> bool:
    """A spreadsheet offers a picture of its cells too, but their text is what was meant."""
    has_words = offer.hasText() and not offer.hasUrls() and bool(offer.text().strip())
    has_picture = offer.hasImage() or offer.hasFormat(_PNG)
    return has_picture and not has_words and len(offer.urls()) <= 1


def picture_of(offer: QMimeData) -> bytes | QImage:
    """The encoded bytes where they are offered, which spares decoding and encoding them."""
    return bytes(offer.data(_PNG).data()) or QImage(offer.imageData() or QImage())


def is_attachable(offer: QMimeData) -> bool:
    return bool(local_paths(offer)) or offer.hasImage() or offer.hasFormat(_PNG)
