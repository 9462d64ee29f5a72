"""From the first paint to the exit: finds an engine, keeps one, and lets go of it."""

import asyncio
import gc
import logging
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

import treadle_engine
from treadle.ui.frame import Frame
from treadle_engine.contracts.errors import Code, TreadleError

if TYPE_CHECKING:
    from treadle.ui.link import EngineLink
    from treadle.ui.workbench import Workbench
    from treadle_engine.contracts.operation import Connection

log = logging.getLogger(__name__)

_ATTACH_SECONDS = 2
_ATTACH_TRIES = 15
_RECONNECT_SECONDS = 3
_SAVE_SECONDS = 5


class Lifetime(QObject):
    ending = Signal()

    def __init__(self, frame: Frame, home: Path) -> None:
        super().__init__(frame)
        self.workbench: Workbench | None = None
        self.owns_engine = False
        self._frame = frame
        self._home = home
        self._link: EngineLink | None = None
        self._folders: list[Path] = []
        self._refused = False
        self._quit = asyncio.Event()
        # Set when there is a reason to look for an engine again, or to stop looking.
        self._woken = asyncio.Event()
        frame.close_requested.connect(self._ask_to_quit)
        frame.retry_requested.connect(self._woken.set)

    def open_folder(self, folder: Path | None) -> None:
        self._frame.come_forward()
        if folder and self.workbench:
            self.workbench.open_folder(folder)
        elif folder:
            self._folders.append(folder)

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
                await self._reconnect(self._link)
            else:
                await self._start()
        except TreadleError as error:
            self._show_refusal(error.message)
        except Exception as error:
            log.exception("The window could not start")
            self._show_refusal(f"Treadle met a fault of its own: {error}")
        else:
            self._refused = False
        return not self._refused

    async def _start(self) -> None:
        self._frame.show_starting()
        await asyncio.to_thread(_import_the_rest)
        from treadle.ui.link import EngineLink
        from treadle.ui.workbench import Workbench

        if self._link:
            await self._link.close()
        self._link = link = EngineLink(await self._connect(), self)
        link.failed.connect(self._frame.banner.say)
        link.lost.connect(self._woken.set)
        await link.start()
        workbench = Workbench(link, self._frame)
        await workbench.load()
        self._frame.show_content(workbench)
        self.workbench = workbench
        workbench.begin(self._folders)

    async def _reconnect(self, link: "EngineLink") -> None:
        if not self._refused:
            self._frame.banner.say("Treadle's engine has stopped. Starting it again…")
        await link.resume(await self._connect())
        self._frame.banner.say(
            "Treadle's engine stopped, and is running again. "
            "Any run that this interrupted says so in its thread."
        )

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
                return await connect(self._home, wait=_ATTACH_SECONDS)
            except TreadleError:
                tries += 1
                if tries == _ATTACH_TRIES or self._quit.is_set():
                    raise

    def _show_refusal(self, message: str) -> None:
        self._refused = True
        if self.workbench:
            self._frame.banner.say(f"Treadle's engine has stopped, and cannot start yet. {message}")
        else:
            self._frame.show_refusal(message)

    async def _wait_to_retry(self) -> None:
        if self.workbench:
            asyncio.get_running_loop().call_later(_RECONNECT_SECONDS, self._wake_if_refused)
        await self._woken.wait()

    def _wake_if_refused(self) -> None:
        if self._refused:
            self._woken.set()

    def _ask_to_quit(self) -> None:
        if self.workbench:
            self.workbench.quit_question.ask(self.quit, ends_runs=self.owns_engine)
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


def _import_the_rest() -> None:
    """The slow imports, for a worker thread, while the window already paints."""
    import_module("treadle.ui.workbench")
    treadle_engine.start_engine  # noqa: B018 - loads on first use
    # What is loaded now lives as long as the process, so no collection need look at it again.
    gc.freeze()
