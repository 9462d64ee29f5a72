"""A glimpse of an attachment. This blocks."""

import base64
import tarfile
from itertools import islice

from treadle_engine.contracts.attachments import AttachmentPreview
from treadle_engine.store.blobs import Blobs
from treadle_engine.store.tables import AttachmentRow
from treadle_engine.work.attachments.intake import TEXT_TYPE

_TEXT_CHARS = 16 * 1024
_NAMES = 200


def preview(blobs: Blobs, row: AttachmentRow, pixels: int) -> AttachmentPreview:
    if row.picture:
        from treadle_engine.work.attachments.pictures import preview_of

        image = preview_of(blobs.path(row.picture), pixels)
        return AttachmentPreview(image=base64.b64encode(image).decode())
    if row.blob and row.kind == "folder":
        with tarfile.open(blobs.path(row.blob), errors="backslashreplace") as archive:
            names = [member.name + "/" * member.isdir() for member in islice(archive, _NAMES)]
        return AttachmentPreview(text="\n".join(names))
    if row.blob and row.media_type == TEXT_TYPE:
        with blobs.path(row.blob).open(encoding="utf-8-sig", errors="replace") as file:
            return AttachmentPreview(text=file.read(_TEXT_CHARS))
    return AttachmentPreview()
