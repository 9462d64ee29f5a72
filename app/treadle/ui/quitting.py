"""Before the window closes: what quitting would cost, and whether the user accepts it."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from treadle.ui.composer.drafts import Drafts
from treadle.ui.frame import Frame
from treadle.ui.kit.controls import Button, ElidedLabel, label, paragraph
from treadle.ui.kit.sheet import Sheet
from treadle.ui.link import EngineLink
from treadle.ui.overview import Overview
from treadle.ui.wording import counted
from treadle_engine.contracts import operations
from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.threads import ListThreads, ShowThread, Thread

_ANSWER_SECONDS = 3
_THREADS_NAMED = 6


class QuitQuestion:
    def __init__(self, link: EngineLink, overview: Overview, drafts: Drafts, frame: Frame) -> None:
        self._link = link
        self._overview = overview
        self._drafts = drafts
        self._frame = frame
        self._asking = False

    def ask(self, leave: Callable[[], None], *, ends_runs: bool) -> None:
        """Calls `leave` at once when nothing would be lost."""
        if self._asking:
            self._frame.come_forward()
        else:
            self._asking = True
            self._link.spawn(self._ask(leave, ends_runs), self._frame)

    async def _ask(self, leave: Callable[[], None], ends_runs: bool) -> None:
        running: list[Thread] = []
        # An engine that is gone or stuck must not keep the window open.
        with suppress(TreadleError, TimeoutError):
            running = await asyncio.wait_for(self._running(), _ANSWER_SECONDS) if ends_runs else []
        with suppress(TimeoutError):
            await asyncio.wait_for(self._drafts.flush(), _ANSWER_SECONDS)
        threads = self._overview.threads
        unsaved = [threads[each] for each in self._drafts.unsaved() if each in threads]
        if not running and not unsaved:
            leave()
            return

        self._frame.come_forward()
        sheet = Sheet(self._link, self._frame, "Quit Treadle?", dismiss="Keep working", width=480)
        here = [each for each in running if each.host == LOCAL_HOST]
        if here:
            self._list(
                sheet,
                f"Quitting interrupts {counted(len(here), 'run')}. "
                "You can continue later, and queued messages are kept.",
                here,
            )
        if elsewhere := [each for each in running if each.host != LOCAL_HOST]:
            hosts = ", ".join(sorted({each.host for each in elsewhere}))
            self._list(
                sheet,
                f"{counted(len(elsewhere), 'run')} will go on, on {hosts}. "
                "Approvals and queued messages wait until you open Treadle again.",
                elsewhere,
            )
        if unsaved:
            self._list(sheet, "What you typed here could not be saved, and would be lost.", unsaved)
        sheet.add_button(Button("Quit", sheet.accept, "primary"))
        sheet.accepted.connect(leave)
        sheet.finished.connect(self._answered)
        sheet.open()

    def _answered(self) -> None:
        self._asking = False

    async def _running(self) -> list[Thread]:
        running = []
        for thread in await self._link.read_all(operations.THREAD_LIST, ListThreads()):
            if thread.status in ("working", "needs_you"):
                request = ShowThread(thread=thread.id)
                if (await self._link.call(operations.THREAD_ACTIVITY, request)).live:
                    running.append(thread)
        return running

    def _list(self, sheet: Sheet, sentence: str, threads: list[Thread]) -> None:
        sheet.body.addWidget(paragraph(sentence, "muted"))
        for thread in threads[:_THREADS_NAMED]:
            sheet.body.addWidget(ElidedLabel(self._overview.describe(thread)))
        if len(threads) > _THREADS_NAMED:
            sheet.body.addWidget(label(f"and {len(threads) - _THREADS_NAMED} more", "muted"))
