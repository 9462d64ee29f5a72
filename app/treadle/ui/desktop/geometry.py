"""A window opens where it was left."""

from PySide6.QtCore import QByteArray, QEvent, QObject, QTimer
from PySide6.QtWidgets import QWidget

from treadle.ui.saved_state import saved_state

_SETTLE_MILLISECONDS = 500


def remember_geometry(window: QWidget, name: str) -> None:
    """Call it before the window first shows. Qt brings back one whose screen has gone."""
    key = f"geometry/{name}"
    if isinstance(saved := saved_state().value(key), QByteArray):
        window.restoreGeometry(saved)
    window.installEventFilter(_Keeper(window, key))


class _Keeper(QObject):
    def __init__(self, window: QWidget, key: str) -> None:
        super().__init__(window)
        self._window = window
        self._key = key
        self._settled = QTimer(self, singleShot=True, interval=_SETTLE_MILLISECONDS)
        self._settled.timeout.connect(self._save)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Move, QEvent.Type.Resize, QEvent.Type.WindowStateChange):
            self._settled.start()
        elif event.type() == QEvent.Type.Hide and self._settled.isActive():
            self._save()
        return False

    def _save(self) -> None:
        self._settled.stop()
        saved_state().setValue(self._key, self._window.saveGeometry())
