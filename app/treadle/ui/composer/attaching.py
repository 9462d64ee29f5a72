"""What becomes of things that are pasted, dropped or picked."""

from pathlib import Path

from PySide6.QtCore import QMimeData, QObject
from PySide6.QtWidgets import QWidget

from treadle.ui.attachments import offers
from treadle.ui.attachments.unsent import UnsentAttachments
from treadle.ui.composer.editor import Editor
from treadle.ui.composer.mentions import mention_instead
from treadle.ui.kit.drops import local_paths
from treadle.ui.kit.file_dialogs import choose_files, choose_folder
from treadle.ui.kit.popover import Popover
from treadle.ui.thread.watch import ThreadWatch

LONG_TEXT_CHARS = 10_000


class Attaching(QObject):
    def __init__(self, watch: ThreadWatch, attachments: UnsentAttachments, editor: Editor) -> None:
        super().__init__(editor)
        self._watch = watch
        self._attachments = attachments
        self._editor = editor

    def take(self, offer: QMimeData) -> bool:
        """False for what is simply text for the message."""
        paths, is_shell = local_paths(offer), self._watch.runs_commands
        # The picture comes before its file, which a screenshot tool may soon use again.
        if offers.is_picture(offer) and not (paths and is_shell):
            self._attachments.add_content("Pasted image", ".png", offers.picture_of(offer))
        elif paths:
            self.take_paths(paths)
        elif not is_shell and len(text := offer.text()) > LONG_TEXT_CHARS:
            self._attachments.add_content("Pasted text", ".txt", text.encode(errors="replace"))
        else:
            return False
        return True

    def take_paths(self, paths: list[Path]) -> None:
        mentions = {path: mention_instead(path, self._watch.preflight) for path in paths}
        if words := " ".join(filter(None, mentions.values())):
            self._editor.insert_words(words)
        self._attachments.add_paths([path for path, words in mentions.items() if not words])
        self._editor.setFocus()

    def offer_pickers(self, anchor: QWidget) -> None:
        popover = Popover(anchor, "Attach")
        popover.add_option("Files or images…", self.choose_files)
        popover.add_option("A folder…", self.choose_folder)
        popover.add_divider()
        popover.add_note("Or drop or paste them. Type @ for a project file.")
        popover.open()

    def choose_files(self) -> None:
        choose_files(self._editor, "Attach files", self.take_paths)

    def choose_folder(self) -> None:
        choose_folder(self._editor, "Attach a folder", lambda folder: self.take_paths([folder]))
