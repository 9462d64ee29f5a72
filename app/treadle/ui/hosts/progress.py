"""Waiting on another machine."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

from PySide6.QtWidgets import QProgressBar, QWidget
from shiboken6 import isValid

from treadle.ui.kit.controls import SMALL, paragraph
from treadle.ui.kit.layouts import column
from treadle.ui.link import EngineLink

ResultT = TypeVar("ResultT")

INSTALLING = "Installing Treadle in the remote user’s home. It goes on if you close this."


class Progress(QWidget):
    """For work of unknown length. Hidden while there is none."""

    def __init__(self) -> None:
        super().__init__()
        self._words = paragraph(tone="muted", scale=SMALL)
        self._bar = QProgressBar(textVisible=False, maximum=0)
        column(self._words, self._bar, on=self, spacing=4)
        self.hide()

    def say(self, text: str) -> None:
        self._words.setText(text)
        self._bar.setAccessibleName(text)
        self.setVisible(bool(text))


async def outliving(link: EngineLink, shown_in: QWidget, work: Awaitable[ResultT]) -> ResultT:
    """The work goes on once `shown_in` has closed, and its failure then shows in the window."""

    async def run() -> ResultT | Exception:
        try:
            return await work
        except Exception as error:
            if not (isValid(shown_in) and shown_in.window().isVisible()):
                link.complain(error)
            return error

    outcome: ResultT | Exception = await asyncio.shield(link.spawn(run(), link))
    if isinstance(outcome, Exception):
        raise outcome
    return outcome
