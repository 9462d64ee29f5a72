"""Keeps Treadle within reach while its window is closed or behind others."""

from collections.abc import Callable
from contextlib import suppress

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QApplication

from treadle.ui.desktop.announcer import Announcer
from treadle.ui.desktop.icons import icon_path
from treadle.ui.desktop.notification_service import NoServiceError, NotificationService
from treadle.ui.desktop.services import missing_services
from treadle.ui.desktop.tray import Tray
from treadle.ui.frame import Frame
from treadle.ui.link import EngineLink
from treadle.ui.saved_state import saved_state
from treadle.ui.workbench import Workbench

_TRAY_LOOK_MILLISECONDS = 2000
_STILL_RUNNING = "Your agents keep working. Open or quit Treadle from its tray icon."
_TRAY_GONE = "The tray has gone, so Treadle's window is back."


class Presence(QObject):
    def __init__(self, link: EngineLink, workbench: Workbench, frame: Frame) -> None:
        super().__init__(frame)
        self._link = link
        self._workbench = workbench
        self._frame = frame
        self._service = NotificationService(icon_path())

        self.tray = Tray(workbench.overview, frame)
        self.tray.open_requested.connect(frame.come_forward)
        self.tray.item_requested.connect(self._show_item)
        frame.activated.connect(self.tray.look_for_tray)

        announcer = Announcer(link, self._service, workbench.is_looking_at, self)
        announcer.item_requested.connect(self._show_item)
        announcer.undelivered.connect(self._announce_without_service)

        # Qt does not tell when a tray goes. This runs only while the tray is the one way back.
        self._tray_watch = QTimer(self, interval=_TRAY_LOOK_MILLISECONDS)
        self._tray_watch.timeout.connect(self._come_back_if_stranded)
        self._tray_was_gone = False
        link.spawn(self._say_what_is_missing(), self)

    def hide_in_tray(self) -> bool:
        """False when there is no tray, or the user wants closing to quit."""
        if not (self._link.settings.close_to_tray and self.tray.look_for_tray()):
            return False
        self._frame.hide()
        self._tray_was_gone = False
        self._tray_watch.start()
        if _is_news(_STILL_RUNNING):
            self._link.spawn(self._say_still_running(), self)
        return True

    async def close(self) -> None:
        self._tray_watch.stop()
        self.tray.remove()
        await self._service.close()

    def _show_item(self, thread_id: str, item_id: str | None) -> None:
        self._frame.come_forward()
        self._workbench.show_item(thread_id, item_id)

    def _announce_without_service(
        self, title: str, text: str, on_click: Callable[[], object]
    ) -> None:
        self.tray.say(title, text, on_click)
        QApplication.alert(self._frame)

    def _come_back_if_stranded(self) -> None:
        is_gone = not self.tray.look_for_tray()
        if self._frame.isVisible():
            self._tray_watch.stop()
        # A panel that only restarts is back by the second look.
        elif is_gone and self._tray_was_gone:
            self._frame.banner.say(_TRAY_GONE)
            self._frame.come_forward()
        self._tray_was_gone = is_gone

    async def _say_still_running(self) -> None:
        with suppress(NoServiceError):
            title = "Treadle is still running"
            await self._service.show(title, _STILL_RUNNING, self._frame.come_forward)

    async def _say_what_is_missing(self) -> None:
        missing = await missing_services()
        # What the banner already says matters more. This can wait for the next launch.
        if self._frame.banner.isHidden() and (news := list(filter(_is_news, missing))):
            self._frame.banner.say(" ".join(news))


def _is_news(sentence: str) -> bool:
    """True only the first time, across launches."""
    state = saved_state()
    said = str(state.value("desktop/said", "")).splitlines()
    if sentence in said:
        return False
    state.setValue("desktop/said", "\n".join([*said, sentence]))
    return True
