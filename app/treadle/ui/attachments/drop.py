"""Lets files, folders and images be dropped anywhere on a thread."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QDropEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from treadle.ui.attachments.offers import is_attachable
from treadle.ui.kit.controls import TITLE, label
from treadle.ui.kit.drops import accept_as_copy
from treadle.ui.kit.layouts import STRETCH, column
from treadle.ui.theme import theme
from treadle_engine.contracts import limits

if TYPE_CHECKING:
    from treadle.ui.composer.box import Composer

_INSET = 12


class AttachmentDrop(QObject):
    def __init__(self, target: QWidget, composer: Callable[[], "Composer | None"]) -> None:
        super().__init__(target)
        self._composer = composer
        self.overlay = _Overlay(target)
        target.setAcceptDrops(True)
        target.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.DragLeave:
            self.overlay.hide()
        if not isinstance(event, QDropEvent):
            return False
        composer = self._composer()
        if composer is None or not is_attachable(event.mimeData()):
            return False
        accept_as_copy(event)
        if event.type() == QEvent.Type.Drop:
            self.overlay.hide()
            composer.take(event.mimeData())
            composer.setFocus()
        elif self.overlay.isHidden():
            self.overlay.cover(paths_only=composer.runs_commands)
        return True


class _Overlay(QWidget):
    def __init__(self, target: QWidget) -> None:
        super().__init__(target)
        self._target = target
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._title = label(scale=TITLE, strong=True)
        self._detail = label(tone="muted")
        for words in (self._title, self._detail):
            words.setAlignment(Qt.AlignmentFlag.AlignCenter)
        column(STRETCH, self._title, self._detail, STRETCH, on=self)
        self.hide()

    def cover(self, *, paths_only: bool) -> None:
        if paths_only:
            self._title.setText("Drop to insert the path")
            self._detail.setText("This agent runs commands, and takes no attachments.")
        else:
            self._title.setText("Drop to attach")
            self._detail.setText(
                f"Images, files and folders: up to {limits.ATTACHMENTS}, "
                f"of {limits.ATTACHMENT_BYTES // 2**20} MiB each."
            )
        self.setGeometry(self._target.rect())
        self.raise_()
        self.show()

    def paintEvent(self, event: QPaintEvent) -> None:
        veil = theme().color("canvas")
        veil.setAlphaF(0.94)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), veil)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(theme().color("accent"), 1.5, Qt.PenStyle.DashLine))
            painter.drawRoundedRect(self.rect().adjusted(_INSET, _INSET, -_INSET, -_INSET), 12, 12)
