"""Puts a message's attachments where its agent can read them."""

from pathlib import Path, PurePath

from treadle_engine.contracts.attachments import PromptAttachment
from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.host import Host, Shelve
from treadle_engine.delivery.deliveries import Content
from treadle_engine.store.tables import ATTACHMENTS, AttachmentRow
from treadle_engine.store.transaction import Reader
from treadle_engine.work.attachments import rows
from treadle_engine.work.carriers import Carrier
from treadle_engine.work.placement import host_of

_SUFFIXES = {"image/png": ".png", "image/jpeg": ".jpg"}
_LEFT_OUT_NAMED = 10


async def hand_over(
    host: Host, db: Reader, content: Content, carrier: Carrier
) -> list[PromptAttachment]:
    takes_images = "images" in carrier.abilities
    return await shelve_all(host, db, content, carrier.workspace, takes_images)


async def shelve_all(
    host: Host, db: Reader, content: Content, workspace: str, takes_images: bool
) -> list[PromptAttachment]:
    return [
        await _hand_over(host, db, db.get(ATTACHMENTS, each), workspace, takes_images)
        for each in content.attachment_ids
    ]


async def _hand_over(
    host: Host, db: Reader, row: AttachmentRow, workspace: str, takes_images: bool
) -> PromptAttachment:
    async def shelve(file: Path, place: str, name: str) -> str:
        content = str(file)
        is_folder = row.kind == "folder"
        return await host.shelve(
            Shelve(
                shelf=row.thread, attachment=place, name=name, content=content, is_folder=is_folder
            )
        )

    path = await shelve(rows.content_of(db, row), row.id, row.name)
    picture = None
    if takes_images and row.picture and row.picture_type:
        # Some agents type an image by its name, so this one's name tells the truth.
        name = PurePath(row.name).stem + _SUFFIXES[row.picture_type]
        picture = await shelve(db.blobs.path(row.picture), f"{row.id}-picture", name)
    return PromptAttachment(
        name=row.name,
        kind=row.kind,
        media_type=row.media_type,
        path=path,
        picture=picture,
        picture_type=row.picture_type if picture else None,
        remark=_remark(db, row, workspace),
    )


def _remark(db: Reader, row: AttachmentRow, workspace: str) -> str:
    remarks, source = [], PurePath(row.source)
    # The original is on this machine. The same path on another host is another file.
    host = host_of(db, row.thread)
    if host == LOCAL_HOST and source.is_relative_to(workspace):
        original = source.relative_to(workspace)
        remarks.append(f"It is a copy of {original} in the workspace. Make any change there.")
    if left_out := rows.pointer_to(row).left_out:
        names = ", ".join(each.path for each in left_out[:_LEFT_OUT_NAMED])
        remarks.append(f"Left out: {names}{', and more' * (len(left_out) > _LEFT_OUT_NAMED)}.")
    return " ".join(remarks)
