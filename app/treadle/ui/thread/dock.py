"""All that leads to Send, beneath a thread's narrative."""

from PySide6.QtWidgets import QWidget

from treadle.ui.composer.box import Composer
from treadle.ui.composer.drafts import Draft
from treadle.ui.composer.queue import Queue
from treadle.ui.foreign.gate import StandInGate
from treadle.ui.kit.layouts import column
from treadle.ui.link import EngineLink
from treadle.ui.overview import Overview
from treadle.ui.preflight.choices import Choices
from treadle.ui.preflight.findings import Findings
from treadle.ui.preflight.line import PreflightLine
from treadle.ui.thread.watch import ThreadWatch


class Dock(QWidget):
    """Queue, findings, preflight line and composer of one thread.

    Each thread gets a new one, so nothing that was read or opened for one acts on another.
    """

    def __init__(
        self, link: EngineLink, overview: Overview, thread_id: str, draft: Draft, page: QWidget
    ) -> None:
        super().__init__(page)
        self.watch = ThreadWatch(link, thread_id, self)
        self.choices = Choices(self.watch, overview, self)
        self.queue = Queue(self.watch)
        self.findings = Findings(self.watch, self.choices)
        self.line = PreflightLine(self.watch, self.choices)
        self.composer = Composer(self.watch, overview, draft)
        self.gate = StandInGate(self.watch, overview, draft)
        self.gate.retry_requested.connect(self.composer.send)
        above = column(self.queue, self.findings, self.gate)
        column(above, self.line, self.composer, on=self, spacing=4, margins=(0, 8, 0, 16))
