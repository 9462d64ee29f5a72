"""A foreign thread's conversation as its agent has it now, or why it cannot be shown."""

from PySide6.QtWidgets import QStackedWidget, QWidget

from treadle.ui.foreign.conversation import Conversation
from treadle.ui.foreign.listings import Listings
from treadle.ui.foreign.reading import Reading
from treadle.ui.kit.layouts import centred, column
from treadle.ui.kit.placard import Placard
from treadle.ui.link import EngineLink
from treadle.ui.narrative.surface import COLUMN_WIDTH
from treadle.ui.relay.refusal import RefusalCard


class History(QWidget):
    def __init__(self, link: EngineLink, listings: Listings) -> None:
        super().__init__()
        self._listings = listings
        self.agent = ""
        self.reading = Reading(link, self)
        self.conversation = Conversation(link, self.reading)
        self._placard = Placard()
        self._refusal = RefusalCard(link)
        self._body = QStackedWidget()
        self._body.addWidget(self._placard)
        self._body.addWidget(self.conversation)
        parts = column(self._body, centred(self._refusal, COLUMN_WIDTH), on=self, spacing=0)
        parts.setStretch(0, 1)
        self._refusal.retry_requested.connect(self.reading.refresh)
        self.reading.changed.connect(self._show_reading)

    def _show_reading(self) -> None:
        reading = self.reading
        if reading.failure:
            self._refusal.present(reading.failure, self.agent, self.conversation.host)
            self._placard.detail.setText("This conversation cannot be read now.")
        else:
            self._refusal.hide()
            is_empty = reading.newest and not reading.is_busy
            self._placard.detail.setText("Nothing was said here." if is_empty else "Reading…")
        has_rows = reading.messages or reading.cursor
        self._body.setCurrentWidget(self.conversation if has_rows else self._placard)
        if reading.newest and reading.locator:
            self._listings.note_title(reading.locator, reading.newest.title)
