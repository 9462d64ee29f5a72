import base64
import io
import os
import tarfile
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests.support.waiting import eventually
from tests.support.world import refusal
from treadle_engine.contracts import limits
from treadle_engine.store.tables import ATTACHMENTS
from treadle_engine.work.attachments.intake import Intake, safe_name


async def attach(world, thread, path, **options):
    added = await world.call("attachment.add", thread=thread, path=str(path), **options)
    return await world.call("attachment.wait", attachment=added.id)


def write(world, name, content):
    (path := world.folder / name).write_bytes(content)
    return path


def image_bytes(image_format, size=(40, 30), mode="RGB"):
    encoded = io.BytesIO()
    Image.new(mode, size, "red").save(encoded, image_format)
    return encoded.getvalue()


def blobs(world):
    return sorted(path.name for path in (world.home / "blobs").iterdir())


@pytest.mark.parametrize(
    ("content", "kind", "media_type", "picture"),
    [
        (image_bytes("JPEG"), "image", "image/jpeg", ("JPEG", (40, 30))),
        (image_bytes("TIFF"), "image", "image/tiff", ("PNG", (40, 30))),
        (image_bytes("JPEG", mode="CMYK"), "image", "image/jpeg", ("PNG", (40, 30))),
        (image_bytes("PNG", (4000, 100)), "image", "image/png", ("PNG", (2000, 50))),
        (b"BMW sales, by month", "file", "text/plain", None),
        (b"%PDF-1.7\n", "file", "application/pdf", None),
        (b"", "file", "text/plain", None),
    ],
    ids=["jpeg", "tiff", "cmyk", "wide", "text", "pdf", "empty"],
)
async def test_it_is_typed_by_its_bytes(world, content, kind, media_type, picture):
    attachment = await attach(world, await world.thread("shell"), write(world, "a.png", content))
    assert (attachment.state, attachment.kind, attachment.media_type) == ("ready", kind, media_type)
    row = world.store.db.get(ATTACHMENTS, attachment.id)
    assert world.store.db.blobs.read(row.blob) == content
    shown = row.picture and Image.open(io.BytesIO(world.store.db.blobs.read(row.picture)))
    assert (shown and (shown.format, shown.size)) == picture


async def test_a_damaged_image_blocks_the_send_and_later_messages_work(world):
    thread = await world.thread()
    broken = await attach(world, thread, write(world, "cut.png", image_bytes("PNG")[:50]))
    error = await refusal(world.send(thread, "look", attachments=[broken.id]))
    assert [blocker["code"] for blocker in error.blockers] == ["attachment_unsupported"]
    assert (await world.do(thread, "hello")).status == "succeeded"


async def test_a_message_keeps_its_copy_through_the_draft_an_edit_and_a_backup(world):
    thread = await world.thread()
    source = write(world, "data.csv", b"a,b\n")
    attachment = await attach(world, thread, source, draft=True)
    source.write_bytes(b"changed")
    await world.restart()
    assert (await world.call("draft.show", thread=thread)).attachments == [attachment]

    _, gate = await world.busy(thread)
    queued = await world.send(thread, "", attachments=[attachment.id])
    assert (await world.call("draft.show", thread=thread)).attachments == []
    edited = await world.call("run.edit", run=queued, text="sum it")
    gate.touch()
    assert (await world.ended(edited.id)).attachments == [attachment]
    assert [each.name for each in (await world.items(thread, "message"))[-2].attachments] == [
        "data.csv"
    ]
    assert (await world.call("attachment.preview", attachment=attachment.id)).text == "a,b\n"
    removal = world.call("attachment.remove", attachment=attachment.id)
    assert (await refusal(removal)).code == "conflict"
    saved = await world.call(
        "attachment.save", attachment=attachment.id, path=str(source), overwrite=True
    )
    assert (saved.size, source.read_bytes()) == (4, b"a,b\n")


async def test_a_copy_that_went_missing_holds_its_run_and_spoils_no_backup(world):
    thread = await world.thread()
    attachment = await attach(world, thread, write(world, "a.txt", b"a"))
    _, gate = await world.busy(thread)
    queued = await world.send(thread, "read it", attachments=[attachment.id])
    (copy := world.home / "blobs" / blobs(world)[0]).unlink()
    gate.touch()
    held = await world.until_held(queued, "blocker")
    assert [each.state for each in held.attachments] == ["missing"]
    assert held.hold.blockers[0].fix.subject == attachment.id
    await world.call("engine.backup", path=str(world.folder / "backup.db"))
    edited = await world.call("run.edit", run=queued, attachments=[])
    assert (await world.ended(edited.id)).status == "succeeded"
    copy.write_bytes(b"a")


async def test_a_folder_says_what_it_leaves_out(world):
    thread, folder = await world.thread(), world.folder / "notes"
    (folder / "node_modules/x").mkdir(parents=True)
    (folder / "deep").mkdir()
    (folder / "deep/é.txt").write_text("hi")
    (folder / "link").symlink_to("/etc/passwd")
    os.mkfifo(folder / "pipe")
    attachment = await attach(world, thread, folder)
    assert (attachment.kind, attachment.size) == ("folder", 2)
    assert [each.path for each in attachment.left_out] == ["link", "node_modules", "pipe"]
    with tarfile.open(world.home / "blobs" / blobs(world)[0]) as archive:
        assert archive.getnames() == ["deep", "deep/é.txt"]
    preflight = await world.call("thread.preflight", thread=thread, attachments=[attachment.id])
    assert [warning.code for warning in preflight.warnings] == ["attachment_incomplete"]


async def test_limits_and_bad_paths_are_refused_by_name(world):
    thread, folder = await world.thread("shell"), world.folder / "big"
    folder.mkdir()
    with (folder / "archive.zip").open("wb") as file:
        file.truncate(500 * 2**20)
    os.mkfifo(world.folder / "pipe")
    for path, code, words in [
        (folder / "archive.zip", "limit", "100 MiB"),
        (world.folder / "gone", "not_found", "gone"),
        (world.folder / "pipe", "invalid", "no file"),
        (world.home / "treadle.db", "denied", "own files"),
        ("relative", "invalid", "absolute"),
    ]:
        error = await refusal(attach(world, thread, path))
        assert (error.code, words in error.message) == (code, True)
    assert "100 MiB" in (await attach(world, thread, folder)).problem
    assert [each.path for each in (await attach(world, thread, world.home.parent)).left_out] == [
        "treadle"
    ]

    small = write(world, "small", b"x")
    for _ in range(limits.ATTACHMENTS):
        last = await attach(world, thread, small, draft=True)
    assert "16" in (await refusal(attach(world, thread, small, draft=True))).message
    assert await world.blockers(thread, attachments=[last.id]) == ["attachment_unsupported"]
    elsewhere = world.send(await world.thread("shell"), "ls", attachments=[last.id])
    assert (await refusal(elsewhere)).code == "invalid"


async def test_removing_deletes_the_bytes_that_nothing_else_holds(world):
    thread, path = (
        await world.thread("shell"),
        write(world, "a.png", image_bytes("PNG", (900, 300))),
    )
    first, second = await attach(world, thread, path), await attach(world, thread, path)
    await world.call("attachment.remove", attachment=first.id)
    preview = await world.call("attachment.preview", attachment=second.id, pixels=90)
    assert Image.open(io.BytesIO(base64.b64decode(preview.image))).size == (90, 30)
    await world.call("attachment.remove", attachment=second.id)
    assert blobs(world) == []


async def test_a_copy_shows_its_progress_and_can_be_cancelled(world, monkeypatch):
    advance, reached = Intake._advance, threading.Event()

    def stall(intake, count):
        advance(intake, count)
        reached.set()
        intake.cancelled.wait()

    monkeypatch.setattr(Intake, "_advance", stall)
    thread, path = await world.thread("shell"), write(world, "big", bytes(3 * 2**20))
    added = await world.call("attachment.add", thread=thread, path=str(path), draft=True)
    await eventually(reached.is_set)
    now = await world.call("attachment.wait", attachment=added.id, timeout=0)
    assert (now.state, now.copied, now.size) == ("copying", 2**20, 3 * 2**20)
    await world.call("attachment.remove", attachment=added.id)
    await eventually(lambda: blobs(world) == [])

    await world.call("attachment.add", thread=thread, path=str(path), draft=True)
    await world.restart()
    [cut_off] = (await world.call("draft.show", thread=thread)).attachments
    assert (cut_off.state, blobs(world)) == ("failed", [])


@given(st.text(max_size=400))
def test_any_name_becomes_one_harmless_path_component(name):
    safe = safe_name(name)
    assert safe.isprintable() and "/" not in safe and safe.strip(".")
    assert not safe.startswith("-") and len(safe.encode()) <= 255
