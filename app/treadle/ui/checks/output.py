"""A job's output as it comes."""

import asyncio
from collections.abc import AsyncIterator

from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QPlainTextEdit

from treadle.ui.failures import explain
from treadle.ui.kit.inert import without_escapes
from treadle.ui.link import EngineLink
from treadle.ui.theme import theme
from treadle_engine.contracts import limits, operations
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.jobs import JobOutput, ReadJobOutput

_PACE_SECONDS = 0.15
_LINES_KEPT = 5000
_LONGEST_LINE = 2000
_LEFT_OUT = "[Earlier output is left out.]"


async def follow_output(link: EngineLink, job: str) -> AsyncIterator[JobOutput]:
    """Piece by piece until the job ends, and no faster than is worth drawing."""
    offset = 0
    while True:
        request = ReadJobOutput(job=job, offset=offset, timeout=limits.WAIT_SECONDS)
        piece = await link.call(operations.JOB_OUTPUT, request)
        yield piece
        if piece.ended:
            return
        offset = piece.offset
        await asyncio.sleep(_PACE_SECONDS)


class OutputView(QPlainTextEdit):
    """Keeps to the end while the user has not scrolled away from it."""

    def __init__(self, link: EngineLink) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True, undoRedoEnabled=False)
        self.setAccessibleName("Output")
        self.setFont(theme().mono_font())
        self.setMaximumBlockCount(_LINES_KEPT)
        self._link = link
        self._job: str | None = None
        self._task: asyncio.Task[None] | None = None
        self._open_line = ""
        """As it came: the next piece may finish an escape in it, or draw over it."""
        self._follows = True
        bar = self.verticalScrollBar()
        bar.actionTriggered.connect(self._note_scroll)
        bar.rangeChanged.connect(self._keep_to_the_end)

    def show_job(self, job: str | None) -> None:
        if job == self._job:
            return
        if self._task:
            self._task.cancel()
        self.clear()
        self.setPlaceholderText("No output yet.")
        self._job, self._open_line, self._follows = job, "", True
        self._task = self._link.spawn(self._read(job), self) if job else None

    async def _read(self, job: str) -> None:
        try:
            async for piece in follow_output(self._link, job):
                self.add(piece)
            self.setPlaceholderText("It printed nothing.")
        except TreadleError as error:
            self._job = None
            self.appendPlainText(explain(error))

    def add(self, piece: JobOutput) -> None:
        if not piece.text:
            return
        *ended, last = (self._open_line + piece.text).split("\n")
        self._open_line = last[-_LONGEST_LINE:]
        if piece.skipped or len(ended) > _LINES_KEPT - 2:
            self.clear()
            ended = [_LEFT_OUT, *ended[2 - _LINES_KEPT :]]
        lines = [_shortened(without_escapes(line)) for line in (*ended, last)]
        cursor = QTextCursor(self.document().lastBlock())
        cursor.movePosition(QTextCursor.MoveOperation.End, QTextCursor.MoveMode.KeepAnchor)
        cursor.insertText("\n".join(lines))
        self._keep_to_the_end()

    def _note_scroll(self) -> None:
        bar = self.verticalScrollBar()
        self._follows = bar.sliderPosition() >= bar.maximum()

    def _keep_to_the_end(self) -> None:
        if self._follows and not self.textCursor().hasSelection():
            self.verticalScrollBar().setValue(self.verticalScrollBar().maximum())


def _shortened(line: str) -> str:
    half = _LONGEST_LINE // 2
    return line if len(line) <= _LONGEST_LINE else f"{line[:half]} […] {line[-half:]}"
