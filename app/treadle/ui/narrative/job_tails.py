"""The last lines of output of the jobs in a story that run or have failed."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from PySide6.QtCore import QObject, Signal

from treadle.ui.checks.job_output import telling_job
from treadle.ui.checks.output import follow_output
from treadle.ui.kit.inert import without_escapes
from treadle.ui.link import EngineLink
from treadle.ui.narrative.text import LINE_CHARS
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.narrative import Item

_LINES = 8
_CHARS = 8000
_JOBS_FOLLOWED = 8


class JobTails(QObject):
    changed = Signal()

    def __init__(self, link: EngineLink, parent: QObject) -> None:
        super().__init__(parent)
        self.by_item: dict[str, str] = {}
        self._link = link
        self._tasks: dict[tuple[str, str], asyncio.Task[None]] = {}
        link.resumed.connect(self._forget)

    def keep_up(self, items: Sequence[Item]) -> None:
        wanted = [
            (item.id, telling_job(item.job, item.steps).id)
            for item in items
            if item.kind == "job" and item.job.status in ("running", "failed")
        ][-_JOBS_FOLLOWED:]
        for item_id, job in self._tasks.keys() - wanted:
            self._tasks.pop((item_id, job)).cancel()
            self.by_item.pop(item_id, None)
        for key in wanted:
            if key not in self._tasks:
                self._tasks[key] = self._link.spawn(self._follow(*key), self)

    def _forget(self) -> None:
        self.keep_up(())
        self.changed.emit()

    async def _follow(self, item: str, job: str) -> None:
        text = ""
        # The job may be deleted with its thread, and a lost engine is announced elsewhere.
        with suppress(TreadleError):
            async for piece in follow_output(self._link, job):
                if piece.text:
                    text = (text + piece.text)[-_CHARS:]
                    lines = without_escapes(text).rstrip().expandtabs(4).split("\n")[-_LINES:]
                    self.by_item[item] = "\n".join(line[:LINE_CHARS] for line in lines).strip("\n")
                    self.changed.emit()
