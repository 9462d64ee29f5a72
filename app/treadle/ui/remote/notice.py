"""What stands in for a part of the window that needs a host which is out of reach."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from treadle.ui import on_demand
from treadle.ui.kit.controls import Button, label, paragraph
from treadle.ui.kit.layouts import STRETCH, column, row
from treadle.ui.link import EngineLink
from treadle.ui.remote.absence import Absence


class AbsenceNotice(QWidget):
    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self._host = ""
        self._headline = label("", strong=True, wrap=True)
        self._detail = paragraph(tone="muted")
        for line in (self._headline, self._detail):
            line.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        show = Button("Show the host", lambda: on_demand.open_host(link, self, self._host), "link")
        parts = (self._headline, self._detail, row(STRETCH, show, STRETCH), STRETCH)
        column(*parts, on=self, margins=(28, 72, 28, 8))

    def present(self, absence: Absence, what: str) -> None:
        self._host = absence.host
        self._headline.setText(absence.headline)
        self._detail.setText(f"{what} will show {absence.when}.")
