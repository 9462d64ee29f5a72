"""One delivery in the Relay tab."""

import re
from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLabel, QWidget

from treadle.ui.checks.wording import check_state
from treadle.ui.kit.controls import (
    SMALL,
    Button,
    ElidedLabel,
    frame,
    label,
    paragraph,
    restyle,
)
from treadle.ui.kit.inert import without_escapes
from treadle.ui.kit.layouts import STRETCH, column, row
from treadle.ui.kit.sheet import Sheet
from treadle.ui.link import EngineLink
from treadle.ui.relay.refusal import RefusalCard
from treadle.ui.relay.wording import INTENT_NAMES, delivery_state, expiry, moment
from treadle.ui.wording import counted, line_counts
from treadle_engine.contracts import operations
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.relay import ChangeRelay, RelayProgress, ResendRelay

_SHOWN_CHARS = 280
_SHOWN_LINES = 5
# A label cannot break a long word, and clips it.
_LONG_WORD = re.compile(r"\S{36}")

Show = Callable[[str, str | None], object]
"""Opens a thread, at an open action if one is given."""


class DeliveryCard(QFrame):
    """It lasts as long as its delivery is listed, so news takes away no focus."""

    def __init__(self, link: EngineLink, thread_id: str, show: Show) -> None:
        super().__init__()
        self.delivery: RelayProgress | None = None
        self._link = link
        self._thread_id = thread_id
        self._show = show
        self._is_busy = False
        self._asks_if_closed = False
        self.setProperty("role", "card")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._direction = label(tone="muted")
        self._other = ElidedLabel(strong=True)
        self._state = label(scale=SMALL)
        self._facts = paragraph(tone="muted", scale=SMALL)
        self._text = paragraph()
        self._progress = paragraph(tone="muted", scale=SMALL)
        self._answer = paragraph()
        self._quote = QWidget()
        row(frame("quote"), self._answer, on=self._quote)
        self._evidence = paragraph(tone="muted", scale=SMALL)
        self._refusal = RefusalCard(link)
        self._refusal.retry_requested.connect(self._send_again)
        self._refusal.forked.connect(lambda fork: show(fork.id, None))
        self._decide = Button("Go to the proposal", self._go_to_proposal, "link")
        self._open = Button("Open thread", self._open_other, "link")
        self._whole = Button("Read all", self._read_all, "link")
        self._resend = Button("Send again", self._send_again, "link")
        self._cancel = Button("Cancel", self._take_back, "link")
        heading = row(self._direction, self._other, STRETCH, self._state, spacing=6)
        words = (self._text, self._progress, self._quote, self._evidence, self._refusal)
        buttons = (self._decide, self._open, self._whole, STRETCH, self._resend, self._cancel)
        column(
            column(column(heading, self._facts, spacing=2), *words, margins=(7, 0, 7, 0)),
            row(*buttons, spacing=0),
            on=self,
            spacing=4,
            margins=(5, 10, 5, 6),
        )

    @property
    def _is_sent(self) -> bool:
        return self.delivery is not None and self.delivery.receipt.source == self._thread_id

    @property
    def _other_thread(self) -> str | None:
        assert self.delivery
        return self.delivery.target_thread if self._is_sent else self.delivery.receipt.source

    def present(self, delivery: RelayProgress) -> None:
        if delivery == self.delivery:
            return
        self.delivery, receipt = delivery, delivery.receipt
        other = delivery.target_title if self._is_sent else delivery.source_title or "you"
        state, tone = delivery_state(delivery)
        self._direction.setText("To" if self._is_sent else "From")
        self._other.setText(other)
        self._state.setText(state)
        restyle(self._state, "tone", tone)
        self._facts.setText(_facts(delivery))
        text, answer = _shortened(delivery.text), _shortened(delivery.answer or "")
        self._text.setText(text)
        _say(self._progress, _progress(delivery))
        self._answer.setText(answer)
        self._quote.setVisible(bool(answer))
        _say(self._evidence, _evidence(delivery))
        self._decide.setVisible(delivery.action is not None and receipt.source is not None)
        self._open.setVisible(self._other_thread is not None and delivery.action is None)
        self._whole.setVisible(_is_cut(delivery.text) or _is_cut(delivery.answer or ""))
        self._resend.setVisible("resend" in delivery.offers)
        self._cancel.setVisible("cancel" in delivery.offers)
        self.setAccessibleName(f"{self._direction.text()} {self._other.text()}. {state}")
        self.setAccessibleDescription(" ".join([text, self._progress.text(), answer]))
        for button in self.findChildren(Button):
            button.setAccessibleDescription(self.accessibleName())

    def _open_other(self) -> None:
        if self._other_thread:
            self._show(self._other_thread, None)

    def _go_to_proposal(self) -> None:
        if self.delivery and self.delivery.receipt.source:
            self._show(self.delivery.receipt.source, self.delivery.action)

    def _read_all(self) -> None:
        assert self.delivery
        title = f"{self._direction.text()} {self._other.text()}"
        sheet = Sheet(self._link, self, title, dismiss="Close", width=640)
        for name, text in (("Message", self.delivery.text), ("Answer", self.delivery.answer)):
            if text:
                sheet.body.addWidget(label(name, "muted", scale=SMALL))
                sheet.add_text(name, without_escapes(text), read_only=True)
        sheet.open()

    def _take_back(self) -> None:
        self._change(resend=False)

    def _send_again(self) -> None:
        self._change(resend=True)

    def _change(self, *, resend: bool) -> None:
        if self.delivery and not self._is_busy:
            self._is_busy = True
            # The button is about to go.
            self.setFocus()
            self._refusal.hide()
            self._link.spawn(self._call(self.delivery.receipt.id, resend), self)

    async def _call(self, delivery: str, resend: bool) -> None:
        try:
            if resend:
                request = ResendRelay(delivery=delivery, closed_elsewhere=self._asks_if_closed)
                await self._link.call(operations.RELAY_RESEND, request)
            else:
                await self._link.call(operations.RELAY_CANCEL, ChangeRelay(delivery=delivery))
        except TreadleError as error:
            self._refusal.present(error)
            if error.code == Code.CONFIRM_CLOSED:
                self._asks_if_closed = True
                self._resend.setText("It is closed. Send")
        finally:
            self._is_busy = False


def _say(line: QLabel, text: str) -> None:
    line.setText(text)
    line.setVisible(bool(text))


def _shortened(text: str) -> str:
    whole = without_escapes(text).strip()
    shown = "\n".join(whole[:_SHOWN_CHARS].split("\n")[:_SHOWN_LINES])
    return whole if shown == whole else f"{shown.rstrip()}…"


def _is_cut(text: str) -> bool:
    shown = _shortened(text)
    return shown != without_escapes(text).strip() or bool(_LONG_WORD.search(shown))


def _facts(delivery: RelayProgress) -> str:
    receipt = delivery.receipt
    kind = "New child" if delivery.child else INTENT_NAMES[receipt.intent]
    author = "by you" if receipt.mode == "user_authored" else "by the agent"
    return " · ".join(
        filter(None, [f"{kind} {author} {moment(receipt.created_at)}", expiry(delivery)])
    )


def _progress(delivery: RelayProgress) -> str:
    said = [each.message for each in delivery.blockers]
    if delivery.error:
        said.append(delivery.error.message)
    further = [each for each in said if each not in delivery.progress]
    return without_escapes(" ".join([delivery.progress, *further]))


def _evidence(delivery: RelayProgress) -> str:
    counts = [text for text, _ in line_counts(delivery.added, delivery.removed)]
    changes = [" ".join([counted(delivery.files, "file"), *counts])] if delivery.files else []
    checks = [f"{each.name} {check_state(each).word}" for each in delivery.checks]
    return " · ".join([*changes, *checks])
