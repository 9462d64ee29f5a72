"""Attachments, in words."""

from treadle.ui.wording import size
from treadle_engine.contracts.attachments import Attached, Attachment

_KINDS = {"image": "Image", "file": "File", "folder": "Folder"}


def summary(attached: Attached) -> str:
    return f"{_KINDS[attached.kind]} · {size(attached.size)}"


def chip_caption(attachment: Attachment) -> str:
    match attachment.state:
        case "copying":
            return f"{copied_part(attachment):.0%}"
        case "failed":
            return "not copied"
        case "missing":
            return "missing"
        case "ready":
            return size(attachment.size)


def copied_part(attachment: Attachment) -> float:
    return attachment.copied / attachment.size if attachment.size else 0
