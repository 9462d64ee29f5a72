"""The sheet in which the user writes to another thread."""

import uuid

from PySide6.QtGui import QKeyEvent, QKeySequence, QShortcut, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from treadle.ui.kit.careful_sheet import CarefulSheet
from treadle.ui.kit.controls import (
    SMALL,
    Button,
    ElidedLabel,
    frame,
    label,
    one_line,
    paragraph,
    restyle,
)
from treadle.ui.kit.layouts import STRETCH, clear, column, row
from treadle.ui.kit.segments import Segments
from treadle.ui.kit.toast import Toast
from treadle.ui.link import EngineLink
from treadle.ui.overview import Overview
from treadle.ui.preflight.findings import Findings
from treadle.ui.relay.destination import Destination
from treadle.ui.relay.recipients import Recipient, RecipientList
from treadle.ui.relay.refusal import ClosedElsewhere, RefusalCard
from treadle.ui.relay.timing import Timing
from treadle.ui.relay.wording import INTENT_CHOICES, why_kept_apart
from treadle.ui.theme import theme
from treadle.ui.wording import THREAD_STATUSES, clipped
from treadle_engine.contracts import limits, operations
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.relay import SendRelay
from treadle_engine.contracts.relay_models import Intent
from treadle_engine.contracts.threads import Thread

_MESSAGE_HEIGHT = 112
_COUNTED_FROM = limits.RELAY_CHARS * 3 // 4
_MOVED_ON = {
    Code.STALE_REVISION: "got another message or setting after you chose it",
    Code.WRONG_TURN: "has ended the turn that you meant to steer",
}


class SendSheet(CarefulSheet):
    def __init__(
        self,
        link: EngineLink,
        overview: Overview,
        parent: QWidget,
        home: str,
        source: str | None,
        text: str = "",
        target: Thread | None = None,
    ) -> None:
        """`home` is the project that it is written in. With no `source`, no answer returns."""
        super().__init__(link, parent, "Send to thread", width=600, snug=True)
        self._opener = parent
        self._overview = overview
        self._home = home
        self._source = source
        self._destination: Destination | None = None
        self._asks_if_closed = False
        self._is_sending = False
        self._attempted: SendRelay | None = None
        self._key = ""
        self._add_recipient()
        self._add_message(text)
        self._add_terms()
        self._send_button = Button("Send", self._send, "primary")
        self._send_button.setToolTip("Ctrl+Enter")
        self.add_button(self._send_button)
        QShortcut(QKeySequence("Ctrl+Return"), self, self._send_button.click)
        theme().changed.connect(self._present)
        if target:
            self._choose(Recipient.own(target)._replace(title=overview.title_of(target)))
        else:
            self._choose_again()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # A stray Esc would discard a message that may yet be refused.
        if not self._is_sending:
            super().keyPressEvent(event)

    def _add_recipient(self) -> None:
        self.recipients = RecipientList(self._overview, self._home, self._source)
        self.recipients.chosen.connect(self._choose)
        self._title = ElidedLabel(strong=True)
        self._standing = label(tone="muted", scale=SMALL)
        change = Button("Change", self._choose_again, "link", name="Change the thread")
        self._chosen = frame("card")
        parts = (label("To", "muted"), self._title, self._standing, STRETCH, change)
        row(*parts, on=self._chosen, margins=(12, 4, 4, 4))
        self._apart = paragraph()
        allow: Button = Button("Allow this pair", lambda: self.attempt(self._allow_pair, allow))
        self._pair = frame("notice")
        row(self._apart, allow, on=self._pair, margins=(12, 7, 8, 7)).setStretch(0, 1)
        self.body.addLayout(column(self.recipients, self._chosen, self._pair))

    def _add_message(self, text: str) -> None:
        self._message = QPlainTextEdit(text, tabChangesFocus=True)
        self._message.setAccessibleName("Message")
        self._message.moveCursor(QTextCursor.MoveOperation.End)
        self._message.setFixedHeight(_MESSAGE_HEIGHT)
        self._message.textChanged.connect(self._note_edit)
        self._count = label(scale=SMALL)
        heading = row(label("Message", "muted", scale=SMALL), STRETCH, self._count)
        self.body.addLayout(column(heading, self._message, spacing=4))

    def _add_terms(self) -> None:
        self._intent: Segments[Intent] = Segments("What to do", INTENT_CHOICES, "follow_up")
        self._intent.chosen.connect(self._note_intent)
        self._timing = Timing(self._link, self._overview, self._home)
        self._timing.changed.connect(self._present)
        self._consequence = paragraph(tone="muted")
        self._closed = ClosedElsewhere()
        self._closed.changed.connect(self._present)
        self._blockers = QWidget()
        self._findings = column(on=self._blockers)
        self._refusal = RefusalCard(self._link)
        self._refusal.retry_requested.connect(self._send)
        self._refusal.secret_allowed.connect(lambda: self._send(allow_secret=True))
        self._refusal.forked.connect(self._choose_fork)
        self._terms = QWidget()
        choices = (self._intent, self._timing, self._consequence, self._closed)
        column(*choices, self._blockers, self._refusal, on=self._terms)
        self.body.addWidget(self._terms)

    def _choose_again(self) -> None:
        if not self._is_sending:
            self._leave_destination()
            self.recipients.begin()
            self._present()

    def _leave_destination(self) -> None:
        if self._destination:
            self._destination.blockSignals(True)
            self._destination.deleteLater()
        self._destination = None
        clear(self._findings)
        self._refusal.hide()

    def _choose(self, recipient: Recipient) -> None:
        self._leave_destination()
        # A stand-in asks by a blocker of its own.
        foreign = None if recipient.thread else recipient.foreign
        self._asks_if_closed = foreign is not None and foreign.confirm_closed
        self._closed.reset()
        self._intent.show_value("follow_up")
        self._destination = to = Destination(
            self._link, self._overview, self._home if self._source else None, recipient, self
        )
        to.changed.connect(self._present)
        if to.watch and to.choices:
            self._findings.addWidget(Findings(to.watch, to.choices, with_warnings=False))
            to.choices.forked.connect(self._choose_fork)
        self._message.setFocus()
        self.recipients.hide()
        self._present()

    def _choose_fork(self, fork: Thread) -> None:
        self._overview.include(fork)
        self._choose(Recipient.own(fork))

    async def _allow_pair(self) -> None:
        if self._destination:
            await self._destination.allow_pair()
            self._message.setFocus()

    def _note_edit(self) -> None:
        self._refusal.hide()
        self._present()

    def _note_intent(self) -> None:
        if self._destination and self._intent.value == "steer":
            self._destination.look_again()
        self._note_edit()

    @property
    def _text(self) -> str:
        # `toPlainText` would turn no-break spaces into ordinary ones.
        return self._message.document().toRawText().replace("\N{PARAGRAPH SEPARATOR}", "\n")

    @property
    def _after_run(self) -> str | None:
        return self._timing.after_run if self._intent.value == "follow_up" else None

    def _obstacle(self) -> str:
        """Why Send is disabled."""
        to = self._destination
        if to is None:
            return "Choose a thread."
        if self._is_sending or not to.is_known or to.is_allowed is None:
            return "Wait a moment."
        if not to.is_allowed:
            return "Allow the pair of projects first."
        if not self._text.strip() or len(self._text) > limits.RELAY_CHARS:
            return f"Write a message of at most {limits.RELAY_CHARS:,} characters."
        if self._asks_if_closed and not self._closed.confirmed:
            return "Confirm that the thread is closed elsewhere."
        if self._intent.value not in to.intents:
            return to.consequence(self._intent.value)
        return to.blockers[0].message if to.blockers and self._intent.value == "follow_up" else ""

    def _present(self) -> None:
        to = self._destination
        self._chosen.setVisible(to is not None)
        self._pair.setVisible(to is not None and to.is_allowed is False)
        self._terms.setVisible(to is not None)
        if to:
            self._present_recipient(to)
            self._present_terms(to)
        self._present_count()
        self._send_button.setText("Sending…" if self._is_sending else "Send")
        self._send_button.setEnabled(not self._obstacle())
        self._send_button.setAccessibleDescription(self._obstacle())

    def _present_recipient(self, to: Destination) -> None:
        projects, recipient = self._overview.projects, to.recipient
        activity = to.watch.activity if to.watch else None
        home, other = (
            clipped(projects[each].name) if each in projects else "a deleted project"
            for each in (self._home, recipient.project)
        )
        facts = (
            "" if recipient.project == self._home else other,
            "Started elsewhere" if recipient.foreign else "",
            THREAD_STATUSES[activity.thread.status] if activity else "",
        )
        self._title.setText(recipient.title)
        self._standing.setText(" · ".join(filter(None, facts)))
        self._apart.setText(why_kept_apart(home, other))

    def _present_terms(self, to: Destination) -> None:
        intent = self._intent.value
        # A steer whose turn has ended stays chosen: it must not become a run unseen.
        offered = {*to.intents, intent}
        self._intent.offer_only(offered)
        self._intent.setVisible(len(offered) > 1)
        self._timing.setVisible(intent == "follow_up" and self._timing.has_choice)
        is_command = to.runs_commands and intent == "follow_up"
        held = "It is held until that run ends with passing checks.\n" if self._after_run else ""
        self._consequence.setText(held + to.consequence(intent))
        warns = is_command or (to.is_known and intent not in to.intents)
        restyle(self._consequence, "tone", "warning" if warns else "muted")
        self._message.setFont(theme().mono_font() if is_command else theme().ui_font())
        self._closed.setVisible(self._asks_if_closed)
        self._blockers.setVisible(intent == "follow_up" and bool(to.blockers))

    def _present_count(self) -> None:
        length = len(self._text)
        over = length - limits.RELAY_CHARS
        count = f"{length:,} of {limits.RELAY_CHARS:,} characters"
        self._count.setText(f"{count}. Cut {over:,} to send it." if over > 0 else count)
        tone = "danger" if over > 0 else "warning" if length >= _COUNTED_FROM else "muted"
        restyle(self._count, "tone", tone)

    def _send(self, *, allow_secret: bool = False) -> None:
        to = self._destination
        if to is None or self._obstacle():
            return
        intent, seen = self._intent.value, to.seen
        request = SendRelay(
            source=self._source,
            target=to.recipient.locator,
            text=self._text,
            intent=intent,
            after_run=self._after_run,
            ttl_seconds=self._timing.seconds if self._after_run else None,
            expected_revision=seen.thread.revision if seen and not seen.thread.foreign else None,
            expected_turn=seen.live.id if intent == "steer" and seen and seen.live else None,
            closed_elsewhere=self._closed.confirmed,
            allow_secret=allow_secret,
        )
        # The same message keeps its key, so a send whose reply was lost is not made twice.
        if request != self._attempted:
            self._attempted, self._key = request, uuid.uuid4().hex
        self._is_sending = True
        self._message.setReadOnly(True)
        self._message.setFocus()
        self._refusal.hide()
        self._present()
        self._link.spawn(self._deliver(request.model_copy(update={"key": self._key}), to), self)

    async def _deliver(self, request: SendRelay, to: Destination) -> None:
        title = clipped(one_line(to.recipient.title))
        try:
            await self._link.call(operations.RELAY_SEND, request)
        except TreadleError as error:
            self._refuse(error, to, title)
        else:
            # A source's narrative shows what was sent.
            if self._source is None:
                done = "Held for" if request.after_run else "Sent to"
                Toast(self._opener, f"{done} “{title}”")
            self.accept()
        finally:
            self._is_sending = False
            self._message.setReadOnly(False)
            self._present()

    def _refuse(self, error: TreadleError, to: Destination, title: str) -> None:
        if error.code in _MOVED_ON:
            to.look_again()
            what = _MOVED_ON[Code(error.code)]
            again = "Send again if your message still fits."
            error = TreadleError(error.code, f"Not sent: “{title}” {what}. {again}")
        self._asks_if_closed |= error.code == Code.CONFIRM_CLOSED
        self._refusal.present(error, to.agent, to.host)


def ask_to_send(
    link: EngineLink,
    overview: Overview,
    parent: QWidget,
    source: str | None,
    text: str = "",
    target: str | None = None,
    *,
    project: str = "",
) -> None:
    """`project` is needed only with no source."""
    home = thread.project if (thread := overview.find(source)) else project
    if home in overview.projects:
        SendSheet(link, overview, parent, home, source, text, overview.find(target)).open()
