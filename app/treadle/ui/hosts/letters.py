"""Notes and replies for other nodes: those in the outbox, and those that have left."""

from functools import partial
from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from treadle.ui import wording
from treadle.ui.kit.controls import Button, Tone, label, paragraph, restyle
from treadle.ui.kit.entries import Entries, Entry
from treadle.ui.kit.inert import without_controls
from treadle.ui.kit.layouts import STRETCH, column, row
from treadle.ui.link import EngineLink
from treadle_engine.contracts import operations
from treadle_engine.contracts.access import USER
from treadle_engine.contracts.inbox import Note, WithdrawNote
from treadle_engine.contracts.mail import name_of
from treadle_engine.contracts.nodes import Outgoing

_QUOTED_CHARS = 400


class Letter(NamedTuple):
    """A note or a reply for another node."""

    title: str
    when: str
    text: str
    status: str
    tone: Tone
    reply: str | None = None
    withdraws: str | None = None
    """Its id, while it can be taken back."""


class Letters(QWidget):
    def __init__(self, link: EngineLink, title: str) -> None:
        super().__init__()
        self._entries: Entries[Letter] = Entries(title, partial(_LetterEntry, link), "")
        self._rest = label(tone="muted")
        heading = row(label(title, strong=True), STRETCH, self._rest)
        column(heading, self._entries, on=self, margins=(0, 4, 0, 0))

    def present(self, letters: dict[str, Letter], total: int) -> None:
        if list(letters) != list(self._entries.entries):
            # Entries only ever adds at the end, and these keep an order.
            self._entries.present({})
        self._entries.present(letters)
        self._rest.setText(f"and {total - len(letters):,} more" if total > len(letters) else "")
        self.setVisible(bool(letters))


class _LetterEntry(Entry[Letter]):
    _letter: Letter

    def __init__(self, link: EngineLink) -> None:
        super().__init__(link)
        self._withdraw = Button(
            "Withdraw", lambda: self.attempt("Withdrawing…", self._take_back), "quiet"
        )
        self.buttons.addWidget(self._withdraw)
        self._reply = paragraph()
        self._reply.setProperty("role", "reply")
        self._reply.setAccessibleDescription("The reply")
        self.lines.addWidget(self._reply)
        restyle(self.state, "tone", "muted")
        restyle(self.detail, "tone", "text")

    def present(self, thing: Letter) -> None:
        self._letter = thing
        text = without_controls(thing.text).strip()
        self.title.setText(thing.title)
        self.state.setText(thing.when)
        self.detail.setText(wording.clipped(text, _QUOTED_CHARS))
        self.say(without_controls(thing.status), thing.tone)
        self._reply.setText(without_controls(thing.reply or "").strip())
        self._reply.setVisible(bool(thing.reply))
        self._withdraw.setVisible(thing.withdraws is not None)

    async def _take_back(self) -> None:
        if note := self._letter.withdraws:
            await self.link.call(operations.NOTE_WITHDRAW, WithdrawNote(note=note))


def waiting_letter(outgoing: Outgoing) -> Letter:
    sender = "" if outgoing.sender == USER.id else f" from {name_of(outgoing.sender)}"
    title = f"{outgoing.kind.capitalize()}{sender} to {outgoing.node}"
    can_withdraw = outgoing.kind == "note" and not outgoing.may_have_left
    withdraws = outgoing.id if can_withdraw else None
    when = wording.ago(outgoing.at)
    return Letter(title, when, outgoing.text, outgoing.status, "muted", withdraws=withdraws)


def sent_letter(note: Note) -> Letter:
    assert note.crossing
    title = f"Note to {note.crossing.node}"
    tone: Tone = "danger" if note.crossing.stage == "refused" else "muted"
    return Letter(title, wording.ago(note.at), note.text or "", note.status, tone, note.reply)
