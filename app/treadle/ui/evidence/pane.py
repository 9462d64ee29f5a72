"""The evidence pane, to the right of the thread."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame

from treadle.ui.evidence.changes import Changes
from treadle.ui.kit.controls import Button, frame, label
from treadle.ui.kit.layouts import STRETCH, Scroller, clear, column, row
from treadle.ui.link import EngineLink, Refresher
from treadle.ui.thread.header import HEADER_HEIGHT
from treadle_engine.contracts import operations
from treadle_engine.contracts.runs import ShowRun

NARROWEST = 340


class EvidencePane(QFrame):
    close_requested = Signal()

    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self.changes: Changes | None = None
        self._link = link
        self._run_id = ""
        self._reader = Refresher(link, self, self._read_run)
        self.setAccessibleName("Evidence")
        self.setMinimumWidth(NARROWEST)
        tab = label("Changes", strong=True)
        tab.setProperty("role", "tab")
        header = frame("header")
        header.setFixedHeight(HEADER_HEIGHT)
        close = Button("×", self.close_requested.emit, "quiet", name="Close the evidence pane")
        row(tab, STRETCH, close, on=header, margins=(14, 0, 12, 0))
        self._body = column()
        column(header, self._body, STRETCH, on=self, spacing=0).setStretch(1, 1000)

    def show_run(self, run_id: str) -> None:
        self._run_id = run_id
        self._reader.request()

    def forget(self) -> None:
        self.changes = None
        clear(self._body)

    async def _read_run(self) -> None:
        run = await self._link.call(operations.RUN_SHOW, ShowRun(run=self._run_id))
        self.forget()
        self.changes = Changes(self._link, run)
        self._body.addWidget(Scroller(self.changes))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.close_requested.emit()
        else:
            super().keyPressEvent(event)
