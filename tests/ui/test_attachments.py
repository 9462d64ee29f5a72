import io
import threading

import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDragMoveEvent, QDropEvent, QImage
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit

from tests.support.fake_agent import fake_script, logged_images
from tests.support.folders import contents_of
from tests.support.waiting import TIMEOUT
from treadle.ui.attachments import thumbnails
from treadle.ui.attachments.drop import AttachmentDrop
from treadle.ui.attachments.viewer import Picture, show_attachment
from treadle.ui.composer.attaching import LONG_TEXT_CHARS
from treadle.ui.composer.drafts import Draft
from treadle_engine.client.data_folder import default_home
from treadle_engine.contracts import limits, operations
from treadle_engine.work.attachments.intake import Intake

CONTROL = Qt.KeyboardModifier.ControlModifier


@pytest.fixture(autouse=True)
def clipboard(qapp):
    yield qapp.clipboard()
    qapp.clipboard().clear()


@pytest.fixture
def thread(faulty_thread, tmp_path, call, window):
    """Open, with an agent that takes images."""
    (tmp_path / "profile").write_text('{"images": true}')
    call(operations.AGENT_REVALIDATE, agent="faulty")
    window.open_thread(faulty_thread)
    return faulty_thread


@pytest.fixture
def runs(call, thread):
    return lambda: call(operations.RUN_LIST, thread=thread.id).items


@pytest.fixture
def note(tmp_path):
    def note(name, text="id,total\n1,20\n"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return note


def picture(path, colour, image_format="PNG"):
    Image.new("RGB", (640, 400), colour).save(path, image_format)
    return path


def colour_of(content):
    return Image.open(io.BytesIO(content)).convert("RGB").getpixel((0, 0))


def offer_of(*paths):
    offer = QMimeData()
    offer.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    return offer


def paste(window, *paths):
    QApplication.clipboard().setMimeData(offer_of(*paths))
    window.press(Qt.Key.Key_V, CONTROL)


def drag(widget, offer, *, drop=True):
    """Through the widget's window, so that Qt picks the widget that takes it."""
    place = widget.mapTo(widget.window(), QPoint(20, 20))
    actions = Qt.DropAction.CopyAction | Qt.DropAction.MoveAction
    rest = (actions, offer, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier)
    events = [kind(QPointF(place), *rest) for kind in (QDragEnterEvent, QDragMoveEvent, QDropEvent)]
    for event in events[: 2 + drop]:
        QApplication.sendEvent(widget.window().windowHandle(), event)
    return event


def chips(window):
    """The names of those that are copied."""
    slots = window.composer.chips.chips
    return [slot.name for slot in slots if slot.attachment and slot.attachment.state == "ready"]


def test_three_pastes_of_one_temporary_file_are_three_images(window, thread, tmp_path, runs):
    colours = [(255, 0, 0), (0, 255, 0), (0, 0, 255)]
    for count, colour in enumerate(colours, 1):
        paste(window, picture(tmp_path / "shot.png", colour))
        window.until(lambda count=count: len(chips(window)) == count)
    (tmp_path / "shot.png").unlink()
    window.press(Qt.Key.Key_Return)
    [images] = window.until(lambda: logged_images(tmp_path / "prompts"))
    assert [colour_of(content) for _, content in images] == colours
    assert [run.text for run in runs()] == [""]
    assert window.composer.chips.isHidden()


def test_images_pasted_just_before_enter_go_in_order(window, thread, tmp_path, clipboard, runs):
    for colour in ("red", "blue"):
        clipboard.setImage(QImage(picture(tmp_path / "shot.png", colour)))
        window.press(Qt.Key.Key_V, CONTROL)
    window.type("Compare these")
    window.press(Qt.Key.Key_Return)
    [images] = window.until(lambda: logged_images(tmp_path / "prompts"))
    assert [colour_of(content) for _, content in images] == [(255, 0, 0), (0, 0, 255)]
    names = [each.name for each in runs()[0].attachments]
    assert names == ["Pasted image.png", "Pasted image 2.png"]


def test_images_are_typed_by_content_then_converted_or_blocked(
    window, thread, tmp_path, screenshot
):
    damaged = tmp_path / "damaged.png"
    damaged.write_bytes(picture(damaged, "red").read_bytes()[:60])
    disguised = picture(tmp_path / "photo.png", "teal", "JPEG")
    paste(window, disguised, picture(tmp_path / "scan.tiff", "orange", "TIFF"), damaged)
    window.see("“damaged.png” (image/png) is damaged")
    assert not window.composer.send_button.isEnabled()
    window.press(Qt.Key.Key_Return)
    assert not window.composer.draft.sending
    window.press(Qt.Key.Key_Backtab, Qt.KeyboardModifier.ShiftModifier)
    assert QApplication.focusWidget().accessibleName() == "Remove damaged.png"
    screenshot(window.frame, "attachment-blocked")

    window.click("Leave it out")
    window.send("What do they show?")
    window.send("And now?")
    window.until(lambda: len(logged_images(tmp_path / "prompts")) == 2)
    first, later = logged_images(tmp_path / "prompts")
    assert [media_type for media_type, _ in first] == ["image/jpeg", "image/png"]
    assert later == []


def test_refusals_state_the_limit_and_keep_the_rest(window, thread, tmp_path, note, screenshot):
    with (tmp_path / "backup.tar").open("wb") as archive:
        archive.truncate(500 * 2**20)
    drag(window.bench.page, offer_of(tmp_path / "backup.tar", note("small.csv")))
    window.see("“backup.tar” is 500.0 MiB. The limit for an attachment is 100 MiB.")
    window.until(lambda: chips(window) == ["small.csv"])

    paste(window, *(note(f"invoices-{number}.csv") for number in range(20)))
    window.see("at most 16 attachments, so “invoices-15.csv” and 4 more were left out")
    window.until(lambda: len(chips(window)) == limits.ATTACHMENTS)
    window.frame.resize(900, 600)
    screenshot(window.frame, "attachment-limit")


def test_a_message_does_not_go_without_its_attachment(window, thread, tmp_path, runs):
    window.type("Read this")
    paste(window, tmp_path / "gone.txt")
    window.press(Qt.Key.Key_Return)
    window.see("Not sent.")
    window.see("There is no file")
    assert (window.composer.editor.text(), runs()) == ("Read this", [])


def test_a_slow_copy_shows_progress_and_is_cancelled(
    window, thread, note, call, monkeypatch, screenshot
):
    cancelled = threading.Event()

    def stall_halfway(intake, source, target):
        intake.copied = intake.size // 2
        if intake.cancelled.wait(TIMEOUT):
            cancelled.set()

    monkeypatch.setattr(Intake, "_copy_file", stall_halfway)
    paste(window, note("dump.sql", "x" * 1000))
    window.see("50%")
    screenshot(window.composer, "attachment-progress")
    window.click("Cancel dump.sql")
    window.until(cancelled.is_set)
    assert call(operations.DRAFT_SHOW, thread=thread.id).attachments == []
    assert window.composer.chips.isHidden()


def test_a_drop_anywhere_attaches_or_mentions(window, thread, note, tmp_path, link, screenshot):
    inside = [note("ledger-api/src/tax rules.py"), tmp_path / "ledger-api/src"]
    note("samples/march.csv")
    image = picture(tmp_path / "ledger-api/broken-total.png", "tomato")
    offer = offer_of(*inside, image, note("march-invoices.csv"), tmp_path / "samples")
    overlay = window.bench.findChild(AttachmentDrop).overlay
    window.type("Fix")
    drag(window.composer.editor, offer, drop=False)
    assert overlay.isVisible()
    screenshot(window.frame, "attachment-drop")
    assert drag(window.composer.editor, offer).dropAction() == Qt.DropAction.CopyAction
    assert not overlay.isVisible()
    names = ["broken-total.png", "march-invoices.csv", "samples"]
    window.until(lambda: chips(window) == names)
    assert window.composer.editor.text() == 'Fix @"src/tax rules.py" @src/ '
    window.until(lambda: next(iter(window.composer.chips.chips.values())).preview.picture)
    screenshot(window.frame, "attachment-chips")

    window.until(lambda: window.composer.draft.saved)
    after_a_crash = Draft(link, thread.id, window.frame)
    window.until(lambda: after_a_crash.text and after_a_crash.attachments.slots)
    assert [slot.name for slot in after_a_crash.attachments.slots] == names


def test_a_shell_gets_quoted_paths_and_long_text_as_they_are(window, shell_thread, note, clipboard):
    window.open_thread(shell_thread)
    path = note("$(reboot) now.txt")
    paste(window, path)
    clipboard.setText(long := "x\n" * LONG_TEXT_CHARS)
    window.press(Qt.Key.Key_V, CONTROL)
    assert window.composer.editor.text() == f"'{path}' {long}"
    assert window.composer.draft.attachments.slots == []


def test_long_text_is_a_chip_to_read_and_save(window, thread, clipboard, tmp_path, screenshot):
    clipboard.setText(log := "<b>Größe</b> 日本\n" * LONG_TEXT_CHARS)
    window.press(Qt.Key.Key_V, CONTROL)
    window.until(lambda: chips(window) == ["Pasted text.txt"])
    assert window.composer.editor.text() == ""
    window.press(Qt.Key.Key_V, CONTROL | Qt.KeyboardModifier.ShiftModifier)
    assert window.composer.editor.text() == log

    window.click("Pasted text.txt")
    assert window.field("Preview").toPlainText().startswith("<b>Größe</b> 日本\n")
    viewer = window.front()
    screenshot(viewer, "attachment-text")
    (tmp_path / "saved.txt").write_text("mine")
    window.click("Save as…")
    dialog = viewer.findChild(QFileDialog)
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(tmp_path / "saved.txt"))
    dialog.accept()
    window.see("Replace the file?")
    assert (tmp_path / "saved.txt").read_text() == "mine"
    window.click("Replace")
    window.see("Saved as")
    assert (tmp_path / "saved.txt").read_text() == log


def test_picked_files_and_folders_are_previewed(window, thread, note, tmp_path, screenshot):
    note("site/index.html")
    note("site/node_modules/left.js")
    window.click("Attach")
    screenshot(window.frame, "attachment-pickers")
    window.click("A folder…")
    window.pick_folder(tmp_path / "site")
    window.click("Attach")
    window.click("Files or images…")
    window.pick_folder(picture(tmp_path / "chart.png", "teal"))
    window.until(lambda: chips(window) == ["site", "chart.png"])

    window.click("site")
    window.see("node_modules: It holds history or dependencies.")
    assert window.field("Preview").toPlainText() == "index.html"
    screenshot(window.front(), "attachment-folder")
    window.click("Close")
    window.click("chart.png")
    shown = window.until(lambda: window.front().findChild(Picture))
    window.until(lambda: shown.height() == 400)
    screenshot(window.front(), "attachment-image")


def lose_copy(content):
    [copy] = [path for path, held in contents_of(default_home()).items() if held == content]
    copy.unlink()


def test_a_queued_message_keeps_its_attachments(window, thread, note, runs, link, screenshot):
    window.send(fake_script({"say": "Working"}, {"silent": True}))
    window.until(lambda: window.activity.live)
    paste(window, note("a.csv", "first"), note("b.csv", "second"), note("c.csv", "third"))
    window.send("Sum these")
    window.see("With a.csv, b.csv, c.csv")
    window.click("Edit")
    window.field("Queued message").setPlainText("Use AKIA" + "Q" * 16)
    window.click("Remove b.csv")
    window.click("Save")
    window.see("seems to hold an AWS access key")
    screenshot(window.front(), "queue-edit")
    window.click("Save it anyway")
    window.see("With a.csv, c.csv")

    lose_copy(b"first")
    show_attachment(link, window.frame, runs()[1].attachments[0])
    window.see("The copy of “a.csv” is missing")
    window.click("Close")
    window.click("Stop")
    window.click("Resume")
    window.until(lambda: window.buttons("Leave it out"))
    screenshot(window.frame, "queue-attachments")
    window.click("Leave it out")
    window.until(lambda: runs()[-1].status == "succeeded")
    assert [each.name for each in runs()[-1].attachments] == ["c.csv"]


def test_only_so_many_thumbnails_are_kept(link, call, shell_thread, tmp_path, until, monkeypatch):
    monkeypatch.setattr(thumbnails, "KEPT", 2)
    path = str(picture(tmp_path / "shot.png", "red"))
    ids = [call(operations.ATTACHMENT_ADD, thread=shell_thread.id, path=path).id for _ in range(3)]
    cache = thumbnails.Thumbnails(link, link)
    for each in ids:
        assert until(lambda each=each: cache.get(each)).width() == 256
    assert cache.get(ids[0]) is None
    loaded = []
    cache.loaded.connect(loaded.append)
    assert cache.get("gone") is None
    until(lambda: "gone" in loaded)
    assert cache.get("gone") is None
    assert link.failures == []
