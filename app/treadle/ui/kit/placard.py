"""A page with one thing to say."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from treadle.ui.kit.controls import TITLE, Button, label, paragraph
from treadle.ui.kit.layouts import STRETCH, centred, column, row


class Placard(QWidget):
    def __init__(self, title: str = "", detail: str = "", *buttons: Button) -> None:
        super().__init__()
        self.title = label(title, scale=TITLE, strong=True, wrap=True)
        self.detail = paragraph(detail, "muted")
        for line in (self.title, self.detail):
            line.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        words = QWidget()
        column(self.title, self.detail, row(STRETCH, *buttons, STRETCH), on=words, spacing=12)
        page = column(on=self)
        page.addStretch(2)
        page.addLayout(centred(words, 560))
        page.addStretch(3)
