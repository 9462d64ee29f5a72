"""Attachments, in words."""

from treadle.ui.wording import size
from treadle_engine.contracts.attachments import Attached, Attachment

_KINDS = {"image": "Image", "file": "File", "folder": "Folder"}


def size_of(attached: Attached) -> str:
    return size(attached.size) if attached.size < 10**6 else f"{attached.size / 10**6:,.1f} MB"


def summary(attached: Attached) -> str:
    return f"{_KINDS[attached.kind]} · {size_of(attached)}"


def standing(attachment: Attachment) -> str:
    """What a chip says after the name."""
    match attachment.state:
        case "copying":
            return f"{copied_part(attachment):.0%}"
        case "failed":
            return "not copied"
        case "missing":
            return "missing"
        case "ready":
            return size_of(attachment)


def copied_part(attachment: Attachment) -> float:
    return attachment.copied / attachment.size if attachment.size else 0
