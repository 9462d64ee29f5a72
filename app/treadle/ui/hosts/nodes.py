"""The linked nodes, with what waits for each and what became of the notes left there."""

from functools import partial
from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from treadle.ui import wording
from treadle.ui.hosts import node_sheets
from treadle.ui.hosts.entry import MachineEntry
from treadle.ui.hosts.wording import version_on
from treadle.ui.kit.controls import Button, Tone, label, paragraph, restyle
from treadle.ui.kit.entries import Entries, Entry
from treadle.ui.kit.inert import without_controls
from treadle.ui.kit.layouts import STRETCH, column, row
from treadle.ui.kit.popover import Popover
from treadle.ui.link import EngineLink, Follower
from treadle.ui.overview import Overview
from treadle.ui.settings.page import introduction, page
from treadle.ui.sharing.wording import address_name
from treadle_engine.contracts import limits, operations
from treadle_engine.contracts.access import USER, Grant
from treadle_engine.contracts.base import PageRequest
from treadle_engine.contracts.inbox import ListSentNotes, Note, WithdrawNote
from treadle_engine.contracts.mail import name_of
from treadle_engine.contracts.nodes import ChangeNode, ListOutbox, NodeInfo, Outgoing

_ABOUT = "Other Treadles, whose threads’ inboxes take notes from here and reply."
_FIRST_NODE = (
    "Exchange notes with another Treadle",
    "A node has its own projects and threads, and decides for itself which notes it takes. "
    "Notes for it wait in an outbox while it is away. To run your own threads on another "
    "machine, add a host instead.",
)
_LISTED = 20
_QUOTED_CHARS = 400
_INBOXES_NAMED = 4


class _Letter(NamedTuple):
    """A note or a reply for another node."""

    title: str
    when: str
    text: str
    status: str
    tone: Tone
    reply: str | None = None
    withdraws: str | None = None
    """Its id, while it can be taken back."""


class NodesPage(QWidget):
    def __init__(self, link: EngineLink, overview: Overview) -> None:
        super().__init__()
        self._link = link
        self._nodes: Entries[NodeInfo] = Entries("Nodes", partial(_NodeEntry, link, overview), "")
        self._introduction = introduction(*_FIRST_NODE)
        self._outbox = _Letters(link, "Outbox")
        self._sent = _Letters(link, "Notes that you left")
        add = Button("Link a node…", lambda: node_sheets.ask_for_node(link, self, self._linked))
        self._linked: list[str] = []
        parts = (self._nodes, self._introduction, self._outbox, self._sent)
        page("Nodes", _ABOUT, *parts, action=add, on=self)
        for part in parts:
            part.hide()
        Follower(link, self, self._read, "nodes")

    async def _read(self) -> None:
        nodes = await self._link.read_all(operations.NODE_LIST, PageRequest())
        waiting = (await self._link.call(operations.NODE_OUTBOX, ListOutbox(limit=_LISTED))).items
        sent = await self._link.call(operations.NOTE_SENT, ListSentNotes(limit=limits.PAGE_ITEMS))
        self._linked = [node.name for node in nodes if node.way and node.state != "revoked"]
        self._nodes.present({node.name: node for node in nodes})
        self._nodes.setVisible(bool(nodes))
        self._introduction.setVisible(not nodes)
        queued = sum(node.queued for node in nodes)
        self._outbox.present({each.id: _waiting(each) for each in waiting}, queued)
        gone = [n for n in sent.items if n.crossing and n.crossing.stage not in ("queued", "sent")]
        self._sent.present({note.id: _gone(note) for note in gone[:_LISTED]}, len(gone))


class _NodeEntry(MachineEntry[NodeInfo]):
    def __init__(self, link: EngineLink, overview: Overview) -> None:
        super().__init__(link)
        self._overview = overview
        self._write = Button(
            "Leave a note…", lambda: node_sheets.NoteSheet(link, self, self.machine.name).open()
        )
        self.buttons.insertWidget(0, self._write)
        QWidget.setTabOrder(self._write, self.more)

    def present(self, thing: NodeInfo) -> None:
        super().present(thing)
        facts = [thing.way.ssh if thing.way else "It links to this machine"]
        if version := version_on(thing):
            facts.append(version)
        if thing.state == "asleep":
            facts.append("a note wakes it")
        if thing.queued:
            facts.append(f"{thing.queued:,} in the outbox")
        self.detail.setText("\n".join(filter(None, [" · ".join(facts), self._inboxes()])))
        self._write.setVisible(thing.state != "revoked")
        self._write.setAccessibleName(f"Leave a note: {thing.name}")

    def _inboxes(self) -> str:
        addresses = [each.address for each in self.machine.grants if each.grant == Grant.SEND]
        names = [address_name(each or "", self._overview) for each in addresses[:_INBOXES_NAMED]]
        if rest := len(addresses[_INBOXES_NAMED:]):
            names.append(f"{rest:,} more")
        return f"May send to {', '.join(names)}" if names else ""

    async def reconnect(self) -> NodeInfo:
        return await self.link.call(operations.NODE_CONNECT, ChangeNode(node=self.machine.name))

    def edit(self) -> None:
        node_sheets.ask_to_edit(self.link, self, self.machine)

    def bring_back(self) -> None:
        node_sheets.ask_to_readmit(self.link, self, self.machine)

    def offer_removal(self, popover: Popover) -> None:
        remove = partial(node_sheets.ask_to_remove, self.link, self, self.machine)
        popover.add_option("Revoke…", remove, detail="End its link and its grants.")


class _Letters(QWidget):
    def __init__(self, link: EngineLink, title: str) -> None:
        super().__init__()
        self._entries: Entries[_Letter] = Entries(title, partial(_LetterEntry, link), "")
        self._rest = label(tone="muted")
        heading = row(label(title, strong=True), STRETCH, self._rest)
        column(heading, self._entries, on=self, margins=(0, 4, 0, 0))

    def present(self, letters: dict[str, _Letter], total: int) -> None:
        if list(letters) != list(self._entries.entries):
            # Entries only ever adds at the end, and these keep an order.
            self._entries.present({})
        self._entries.present(letters)
        self._rest.setText(f"and {total - len(letters):,} more" if total > len(letters) else "")
        self.setVisible(bool(letters))


class _LetterEntry(Entry[_Letter]):
    _letter: _Letter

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

    def present(self, thing: _Letter) -> None:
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


def _waiting(outgoing: Outgoing) -> _Letter:
    sender = "" if outgoing.sender == USER.id else f" from {name_of(outgoing.sender)}"
    title = f"{outgoing.kind.capitalize()}{sender} to {outgoing.node}"
    can_withdraw = outgoing.kind == "note" and not outgoing.may_have_left
    withdraws = outgoing.id if can_withdraw else None
    when = wording.ago(outgoing.at)
    return _Letter(title, when, outgoing.text, outgoing.status, "muted", withdraws=withdraws)


def _gone(note: Note) -> _Letter:
    assert note.crossing
    title = f"Note to {note.crossing.node}"
    tone: Tone = "danger" if note.crossing.stage == "refused" else "muted"
    return _Letter(title, wording.ago(note.at), note.text or "", note.status, tone, note.reply)
