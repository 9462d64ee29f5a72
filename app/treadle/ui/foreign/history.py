"""A foreign thread's conversation as its agent has it now, or why it cannot be shown."""

from PySide6.QtWidgets import QStackedWidget, QWidget

from treadle.ui.failures import is_for_want_of_host
from treadle.ui.foreign.conversation import Conversation
from treadle.ui.foreign.listings import Listings
from treadle.ui.foreign.reading import Reading
from treadle.ui.hosts.enrolled import enrolled
from treadle.ui.kit.controls import paragraph
from treadle.ui.kit.layouts import centred, column
from treadle.ui.kit.placard import Placard
from treadle.ui.link import EngineLink
from treadle.ui.narrative.surface import COLUMN_WIDTH
from treadle.ui.relay.refusal import RefusalCard
from treadle.ui.remote.absence import absence_of
from treadle.ui.remote.notice import AbsenceNotice


class History(QWidget):
    def __init__(self, link: EngineLink, listings: Listings) -> None:
        super().__init__()
        self._link = link
        self._listings = listings
        self.agent = ""
        self.reading = Reading(link, self)
        self.conversation = Conversation(link, self.reading)
        self._placard = Placard()
        self._refusal = RefusalCard(link)
        self._notice = AbsenceNotice(link)
        self._outage = paragraph(tone="muted")
        self._outage.hide()
        self._body = QStackedWidget()
        self._body.addWidget(self._placard)
        self._body.addWidget(self.conversation)
        self._body.addWidget(self._notice)
        below = (centred(each, COLUMN_WIDTH) for each in (self._outage, self._refusal))
        parts = column(self._body, *below, on=self, spacing=0)
        parts.setStretch(0, 1)
        self._refusal.retry_requested.connect(self.reading.refresh)
        self.reading.changed.connect(self._show_reading)
        enrolled(link).changed.connect(self._follow_host)

    def _follow_host(self) -> None:
        is_back = not absence_of(self._link, self.conversation.host)
        if is_back and is_for_want_of_host(self.reading.failure):
            self.reading.refresh()
        elif self.reading.failure:
            self._show_reading()

    def _show_reading(self) -> None:
        reading = self.reading
        is_missed = is_for_want_of_host(reading.failure)
        absence = absence_of(self._link, self.conversation.host) if is_missed else None
        if absence:
            self._refusal.hide()
            self._notice.present(absence, "This conversation")
            self._outage.setText(absence.puts_off("This conversation will be read again"))
        elif reading.failure:
            self._refusal.present(reading.failure, self.agent, self.conversation.host)
            self._placard.detail.setText("This conversation cannot be read now.")
        else:
            self._refusal.hide()
            is_empty = reading.newest and not reading.is_busy
            self._placard.detail.setText("Nothing was said here." if is_empty else "Reading…")
        has_rows = reading.messages or reading.cursor
        vacant = self._notice if absence else self._placard
        self._body.setCurrentWidget(self.conversation if has_rows else vacant)
        self._outage.setVisible(bool(absence and has_rows))
        if reading.newest and reading.locator:
            self._listings.note_title(reading.locator, reading.newest.title)
