"""Taking files and folders that are dropped."""

from pathlib import Path

from PySide6.QtCore import QEvent, QMimeData, QObject, Qt, Signal
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QWidget


def local_paths(offer: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in offer.urls() if url.isLocalFile()]


def accept_as_copy(event: QDropEvent) -> None:
    """Never as a move, after which the source would delete what was dropped."""
    event.setDropAction(Qt.DropAction.CopyAction)
    event.accept()


class FolderDrop(QObject):
    dropped = Signal(Path)

    def __init__(self, target: QWidget) -> None:
        super().__init__(target)
        target.setAcceptDrops(True)
        target.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QDropEvent):
            return False
        # A file is taken too: the engine then says why it cannot be a project.
        if not (paths := local_paths(event.mimeData())):
            return False
        accept_as_copy(event)
        if event.type() == QEvent.Type.Drop:
            for path in paths:
                self.dropped.emit(path)
        return True
