"""Images as a model can take them, and as a chip shows them. All of this blocks."""

import io
import warnings
from pathlib import Path
from typing import NamedTuple

from PIL import ExifTags, Image, ImageOps

from treadle_engine.contracts import limits

_TYPES = {"PNG": "image/png", "JPEG": "image/jpeg"}
# Pillow would hand some other formats to an outside program.
_READ = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF", "AVIF", "ICO")

warnings.simplefilter("error", Image.DecompressionBombWarning)


class Picture(NamedTuple):
    content: bytes
    media_type: str


def picture_of(path: Path) -> Picture | None:
    """The file's own bytes where they will do. None when it cannot be read as an image."""
    try:
        with Image.open(path, formats=_READ) as image:
            image.load()
            is_upright = image.getexif().get(ExifTags.Base.Orientation, 1) == 1
            is_small = (
                max(image.size) <= limits.PICTURE_SIDE_PIXELS
                and path.stat().st_size <= limits.PICTURE_BYTES
            )
            if image.format in _TYPES and image.mode != "CMYK" and is_upright and is_small:
                return Picture(path.read_bytes(), _TYPES[image.format])
            return _converted(_fitted(image, limits.PICTURE_SIDE_PIXELS))
    except Exception:
        # Each decoder has its own ways to fail on damaged bytes.
        return None


def preview_of(picture: Path, pixels: int) -> bytes:
    with Image.open(picture, formats=_READ) as image:
        image.draft(None, (pixels, pixels))
        return _encoded(_fitted(image, pixels), "PNG")


def _fitted(image: Image.Image, pixels: int) -> Image.Image:
    upright = ImageOps.exif_transpose(image)
    fitted = upright.convert("RGBA" if upright.has_transparency_data else "RGB")
    fitted.thumbnail((pixels, pixels))
    return fitted


def _converted(image: Image.Image) -> Picture:
    lossless = _encoded(image, "PNG")
    if len(lossless) <= limits.PICTURE_BYTES:
        return Picture(lossless, _TYPES["PNG"])
    opaque = Image.new("RGB", image.size, "white")
    opaque.paste(image, mask=image if image.mode == "RGBA" else None)
    return Picture(_encoded(opaque, "JPEG"), _TYPES["JPEG"])


def _encoded(image: Image.Image, image_format: str) -> bytes:
    encoded = io.BytesIO()
    image.save(encoded, image_format)
    return encoded.getvalue()
