"""Attachments: files and folders that are copied into the store, and go with a message."""

from typing import Literal

from pydantic import Field

from treadle_engine.contracts import limits
from treadle_engine.contracts.base import AbsolutePath, Model, Mutation, Name, Ref, Request, Timeout
from treadle_engine.contracts.evidence import Skipped

AttachmentKind = Literal["image", "file", "folder"]


class Attached(Model):
    """How a message points to an attachment."""

    id: str
    name: str
    kind: AttachmentKind
    media_type: str
    """From its bytes, whatever its name says."""
    size: int
    left_out: list[Skipped] = []
    """What the copy of a folder lacks."""


class Attachment(Attached):
    thread: str
    state: Literal["copying", "ready", "failed", "missing"]
    """While it is `copying`, its kind, type and size may still change."""
    copied: int
    """Bytes so far."""
    problem: str | None = None
    """Why it is `failed` or `missing`."""


class PromptAttachment(Model):
    """An attachment as it goes to an agent."""

    name: str
    kind: AttachmentKind
    media_type: str
    path: str
    """Of the copy that the agent can read."""
    picture: str | None = None
    picture_type: str | None = None
    """The path of a PNG or JPEG to give the agent as an image. Only if it takes images."""
    remark: str = ""
    """What the agent should know of it, such as that it is a copy of a file in the workspace."""


class AddAttachment(Mutation):
    thread: Ref
    path: AbsolutePath
    """A file is opened before the reply, so it may be deleted then."""
    name: Name | None = None
    """By default that of the file."""
    draft: bool = False
    """Keep it with the thread's draft, until it is sent or removed."""


class ChangeAttachment(Mutation):
    attachment: Ref


class WaitForAttachment(Request):
    attachment: Ref
    timeout: Timeout = limits.WAIT_SECONDS
    """After this many seconds it is returned as it stands."""


class PreviewAttachment(Request):
    attachment: Ref
    pixels: int = Field(default=256, ge=16, le=2048)
    """The longer side of an image's preview, at most."""


class AttachmentPreview(Model):
    image: str | None = None
    """A PNG, in base64."""
    text: str | None = None
    """The start of a text file, or the names in a folder."""


class SaveAttachment(Mutation):
    attachment: Ref
    path: AbsolutePath
    """A folder is saved as a tar file."""
    overwrite: bool = False
