"""From the first paint to the exit: finds an engine, keeps one, and lets go of it."""

import asyncio
import gc
import logging
import os
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QFileSystemWatcher, QObject, Signal

import treadle_engine
from treadle.ui.frame import Frame
from treadle.ui.refusal import RefusalPage, find_backups
from treadle_engine.client.endpoint import read_endpoint
from treadle_engine.contracts.errors import Code, TreadleError

if TYPE_CHECKING:
    from treadle.ui.desktop.presence import Presence
    from treadle.ui.link import EngineLink
    from treadle.ui.quitting import QuitQuestion
    from treadle.ui.workbench import Workbench
    from treadle_engine.contracts.operation import Connection

log = logging.getLogger(__name__)

_ATTACH_SECONDS = 2
_ATTACH_TRIES = 15
_RECONNECT_SECONDS = 3
_SAVE_SECONDS = 5
_STOPPED = "Treadle's engine was shut down. Nothing runs or is saved until you start it."


class Lifetime(QObject):
    loaded = Signal()
    """The slow imports are done."""
    ending = Signal()

    def __init__(self, frame: Frame, home: Path) -> None:
        super().__init__(frame)
        self.workbench: Workbench | None = None
        self.presence: Presence | None = None
        self.owns_engine = False
        self._frame = frame
        self._home = home
        self._link: EngineLink | None = None
        self._folders: list[Path] = []
        self._quit_question: QuitQuestion | None = None
        self._backup_to_restore: Path | None = None
        self._refused = False
        # The user shut the engine down, so only they start it again.
        self._stopped = False
        self._endpoint_watch = QFileSystemWatcher(self)
        self._endpoint_watch.directoryChanged.connect(self._wake_for_another_engine)
        self._quit = asyncio.Event()
        # Set when there is a reason to look for an engine again, or to stop looking.
        self._woken = asyncio.Event()
        frame.close_requested.connect(self._close)
        frame.retry_requested.connect(self._woken.set)

    def open_folder(self, folder: Path | None) -> None:
        self._frame.come_forward()
        if folder and self.workbench and not self._stopped:
            self.workbench.opener.open_folder(folder)
        elif folder:
            self._folders.append(folder)
        if self._stopped:
            self._woken.set()

    def quit(self) -> None:
        self.ending.emit()
        self._frame.hide()
        self._quit.set()
        self._woken.set()

    async def run(self) -> int:
        """Returns the exit status, after `quit`."""
        try:
            while not self._quit.is_set():
                self._woken.clear()
                if await self._find_engine():
                    await self._woken.wait()
                else:
                    await self._wait_to_retry()
        finally:
            await self._end()
        return 1 if self._refused else 0

    async def _find_engine(self) -> bool:
        try:
            if self._link and self.workbench:
                await self._reconnect(self._link, self.workbench)
            else:
                await self._start()
        except TreadleError as error:
            await self._show_refusal(error.message, damaged=error.code == Code.STORE_DAMAGED)
        except Exception as error:
            log.exception("The window could not start")
            await self._show_refusal(f"Treadle met a fault of its own: {error}")
        else:
            self._refused = False
        return not self._refused

    async def _start(self) -> None:
        self._frame.show_starting()
        await asyncio.to_thread(_import_the_rest)
        self.loaded.emit()
        from treadle.ui.desktop.presence import Presence
        from treadle.ui.link import EngineLink
        from treadle.ui.quitting import QuitQuestion
        from treadle.ui.workbench import Workbench

        await self._restore_if_asked()
        if self._link:
            await self._link.close()
        self._link = link = EngineLink(await self._connect(), self)
        link.failed.connect(self._frame.banner.say)
        link.lost.connect(self._engine_lost)
        await link.start()
        workbench = Workbench(link, self._frame)
        await workbench.load()
        self._frame.show_content(workbench)
        self.workbench = workbench
        folders, self._folders = self._folders, []
        workbench.begin(folders)
        self._quit_question = QuitQuestion(link, workbench.overview, workbench.drafts, self._frame)
        self.presence = Presence(link, workbench, self._frame)
        self.presence.tray.quit_requested.connect(self._ask_to_quit)
        workbench.quit_requested.connect(self._ask_to_quit)

    async def _restore_if_asked(self) -> None:
        backup, self._backup_to_restore = self._backup_to_restore, None
        if backup:
            replaced = await asyncio.to_thread(treadle_engine.restore, self._home, backup)
            kept = f" The store that it replaced is kept in {replaced}." if replaced else ""
            self._frame.banner.say(f"The backup is restored.{kept}")

    def _restore(self, backup: Path) -> None:
        self._backup_to_restore = backup
        self._woken.set()

    def _engine_lost(self) -> None:
        # Only a killed engine leaves its endpoint behind, and ours would have taken us with it.
        if self.workbench and (self.owns_engine or read_endpoint(self._home) is None):
            self._set_stopped(True)
        else:
            self._woken.set()

    def _set_stopped(self, stopped: bool) -> None:
        self._stopped = stopped
        if self.presence:
            self.presence.tray.set_stopped(stopped)
        if stopped:
            self._frame.stopped_banner.say(_STOPPED)
            self._endpoint_watch.addPath(str(self._home))
            self._wake_for_another_engine()
        else:
            self._frame.stopped_banner.hide()
            self._endpoint_watch.removePath(str(self._home))

    def _wake_for_another_engine(self) -> None:
        """A command may start one, and then the window follows it."""
        if (
            self._stopped
            and (endpoint := read_endpoint(self._home))
            and endpoint.pid != os.getpid()
        ):
            self._woken.set()

    async def _reconnect(self, link: "EngineLink", workbench: "Workbench") -> None:
        was_asked_for = self._stopped
        if was_asked_for:
            self._set_stopped(False)
        elif not self._refused:
            self._frame.banner.say("Treadle's engine has stopped. Starting it again…")
        await link.resume(await self._connect())
        if was_asked_for:
            # What failed for want of an engine is no longer true.
            self._frame.banner.hide()
        else:
            self._frame.banner.say(
                "Treadle's engine stopped, and is running again. "
                "Any run that this interrupted says so in its thread."
            )
        while self._folders:
            workbench.opener.open_folder(self._folders.pop(0))

    async def _connect(self) -> "Connection":
        """Start an engine, or attach to the one there is, which may itself be ending."""
        tries = 0
        while True:
            try:
                connection = await treadle_engine.start_engine(self._home)
            except TreadleError as error:
                if error.code != Code.ENGINE_RUNNING:
                    raise
            else:
                self.owns_engine = True
                return connection
            self.owns_engine = False
            await asyncio.to_thread(import_module, "treadle_engine.client.remote")
            from treadle_engine.client.remote import connect

            try:
                return await connect(self._home, timeout=_ATTACH_SECONDS)
            except TreadleError:
                tries += 1
                if tries == _ATTACH_TRIES or self._quit.is_set():
                    raise

    async def _show_refusal(self, message: str, *, damaged: bool = False) -> None:
        self._refused = True
        if self.workbench:
            self._frame.banner.say(f"Treadle's engine has stopped, and cannot start yet. {message}")
            return
        backups = await asyncio.to_thread(find_backups, self._home) if damaged else []
        page = RefusalPage(message, backups, retry=self._woken.set, leave=self.quit)
        page.restore_requested.connect(self._restore)
        self._frame.show_content(page)

    async def _wait_to_retry(self) -> None:
        if self.workbench:
            asyncio.get_running_loop().call_later(_RECONNECT_SECONDS, self._wake_if_refused)
        await self._woken.wait()

    def _wake_if_refused(self) -> None:
        if self._refused:
            self._woken.set()

    def _close(self) -> None:
        if self._stopped or not (self.presence and self.presence.hide_in_tray()):
            self._ask_to_quit()

    def _ask_to_quit(self) -> None:
        if self._quit_question:
            self._quit_question.ask(self.quit, ends_runs=self.owns_engine)
        else:
            self.quit()

    async def _end(self) -> None:
        if self.workbench:
            try:
                await asyncio.wait_for(self.workbench.drafts.flush(), _SAVE_SECONDS)
            except TimeoutError:
                log.warning("The engine did not take the drafts in time")
        if self._link:
            await self._link.close()
        if self.presence:
            await self.presence.close()


def _import_the_rest() -> None:
    """The slow imports, for a worker thread, while the window already paints."""
    import_module("treadle.ui.desktop.presence")
    treadle_engine.start_engine  # noqa: B018 - loads on first use
    # What is loaded now lives as long as the process, so no collection need look at it again.
    gc.freeze()
