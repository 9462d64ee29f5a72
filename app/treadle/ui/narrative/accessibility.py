"""What a screen reader gets of the rows, which are painted and so are no widgets of their own."""

from PySide6.QtCore import QObject, QPoint, Qt, QTimer
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QLabel, QWidget

from treadle.ui.narrative.documents import plain_text
from treadle.ui.narrative.rows import Row
from treadle.ui.narrative.scroller import Scroller
from treadle_engine.contracts.threads import Activity

_SETTLE_MILLISECONDS = 250
_MARKS = {"✓": "Done:", "●": "In progress:", "○": "To do:", "−": "Stopped:", "•": "", "·": ""}


def announce(widget: QWidget, text: str) -> None:
    if text:
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(widget, text))


def what_changed(before: Activity, now: Activity) -> str:
    """A card never takes the focus, so it has to be announced."""
    known = {action.id for action in before.actions}
    if asked := [action.title for action in now.actions if action.id not in known]:
        return f"Needs you: {asked[0]}"
    if before.live and now.last and now.last.id == before.live.id:
        return "The run has finished." if now.last.status == "succeeded" else "The run ended early."
    return ""


def spoken(row: Row, text: str | None = None) -> str:
    """`text` is that of its body, where that is at hand."""
    is_asked = row.boxes and row.boxes[0].style == "bubble" and row.boxes[0].first
    marker = row.marker.text if row.marker else ""
    parts = [
        "You:" if is_asked else _MARKS.get(marker, marker),
        plain_text(row.body) if text is None else text,
        row.form.question.text if row.form else "",
        ("(closed)" if row.fold.open else "(open)") if row.fold else "",
        ", ".join(each.name for each in row.attachments),
        ", ".join(f"{button.label} button" for button in row.buttons),
    ]
    return " ".join(filter(None, parts))


class RowLabels(QObject):
    """Lays a blank label over each row of text on screen. Its accessible name is the text."""

    def __init__(self, viewport: QWidget, scroller: Scroller) -> None:
        super().__init__(viewport)
        self._viewport = viewport
        self._scroller = scroller
        self._labels: list[QLabel] = []
        self._left = 0
        self._settle = QTimer(self, singleShot=True, interval=_SETTLE_MILLISECONDS)
        self._settle.timeout.connect(self._arrange)

    def keep_up(self, left: int) -> None:
        self._left = left
        if not self._settle.isActive():
            self._settle.start()

    def _arrange(self) -> None:
        # A row that folds is a button already, which bears its text.
        rows = [
            each
            for each in self._scroller.visible
            if each.layout.document and not each.layout.row.fold
        ]
        while len(self._labels) < len(rows):
            label = QLabel(self._viewport)
            label.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
            self._labels.append(label)
        for label, (_, y, layout) in zip(self._labels, rows, strict=False):
            label.setAccessibleName(spoken(layout.row, layout.whole_text))
            label.setGeometry(layout.content.translated(QPoint(self._left, y)))
            label.show()
        for label in self._labels[len(rows) :]:
            label.setAccessibleName("")
            label.hide()
