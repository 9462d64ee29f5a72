import os

from PySide6.QtGui import QColor, QImage

from tests.support.folders import contents_of
from tests.ui.narrative.history import asked, said, write_history
from treadle.ui.attachments.viewer import Viewer
from treadle_engine.client.data_folder import default_home
from treadle_engine.contracts import operations

LOST = b"These bytes will be lost."


def test_attachments_show_with_their_message_and_say_what_is_missing(desk, tmp_path, screenshot):
    image = QImage(400, 300, QImage.Format.Format_RGB32)
    image.fill(QColor("teal"))
    image.save(str(tmp_path / "invoice.png"))
    (tmp_path / "lost.txt").write_bytes(LOST)
    (logs := tmp_path / "logs").mkdir()
    (logs / "today.log").write_text("fine")
    os.mkfifo(logs / "pipe")
    thread = desk.add_thread()

    def attach(name):
        added = desk.call(operations.ATTACHMENT_ADD, thread=thread, path=str(tmp_path / name))
        return desk.call(operations.ATTACHMENT_WAIT, attachment=added.id)

    picture, lost, folder = map(attach, ("invoice.png", "lost.txt", "logs"))
    for file, held in contents_of(default_home()).items():
        if held == LOST:
            file.unlink()
    write_history(thread, [asked("Why?", [picture, lost]), said("Hm."), asked("", [folder])])
    desk.call(operations.THREAD_MARK_READ, thread=thread)
    desk.open(thread)
    places = desk.until(desk.on_screen)
    desk.until(lambda: desk.button("invoice.png").picture)
    desk.button("lost.txt, Missing")
    desk.button("logs, Folder · 1 left out")
    assert desk.on_screen() == places
    assert sum(bool(row.boxes) for row in desk.view.visible_rows()) == 1
    screenshot(desk, "narrative-attachments")
    desk.click("invoice.png")
    desk.until(lambda: desk.findChild(Viewer)).reject()
