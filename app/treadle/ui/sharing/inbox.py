"""A thread's inbox: the notes that wait for its agent, and who may leave one."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QApplication, QPlainTextEdit, QWidget

from treadle.ui import wording
from treadle.ui.anyway_button import AnywayButton
from treadle.ui.kit.careful_sheet import CarefulSheet
from treadle.ui.kit.controls import Button, label, restyle
from treadle.ui.kit.entries import Entries, Entry
from treadle.ui.kit.inert import without_controls
from treadle.ui.kit.layouts import STRETCH, Scroller, column, row
from treadle.ui.kit.picker import Picker
from treadle.ui.link import EngineLink, Refresher
from treadle_engine.contracts import operations
from treadle_engine.contracts.access import USER, Grant
from treadle_engine.contracts.base import PageRequest
from treadle_engine.contracts.clients import ChangeGrants, Client, Granted
from treadle_engine.contracts.inbox import (
    WRITER_CLASSES,
    AllowWriters,
    Inbox,
    ListNotes,
    Note,
    SendNote,
    ShowInbox,
    WithdrawNote,
)
from treadle_engine.contracts.mail import name_of
from treadle_engine.contracts.nodes import ChangeNodeGrants, NodeInfo
from treadle_engine.contracts.threads import Thread

_ABOUT = "Notes reach the agent one at a time, beside its next messages. They start no run."
_NOTES_LISTED = 20
_NOTE_CHARS = 400
_TALLEST = 300


class _Writer(NamedTuple):
    address: str
    inbox: str
    lacks_grant: bool
    """It needs one beside its place on the list."""
    node: NodeInfo | None


class InboxSheet(CarefulSheet):
    def __init__(self, link: EngineLink, parent: QWidget, thread: Thread) -> None:
        title = f"Inbox of “{thread.title}”"
        super().__init__(link, parent, title, _ABOUT, dismiss="Close", width=640, snug=True)
        self._thread = thread.id
        self._inbox: Inbox | None = None
        self._nodes: dict[str, NodeInfo] = {}
        self._add_lists()
        self._text = QPlainTextEdit(tabChangesFocus=True, placeholderText="A note for the agent")
        self._text.setAccessibleName("Note")
        self._text.setFixedHeight(64)
        self.body.addWidget(self._text)
        leave_anyway = partial(self._leave, allow_secret=True)
        self._anyway = AnywayButton(self, "Leave it anyway", self._text, leave_anyway, close=False)
        self._submit: Button = Button(
            "Leave the note", lambda: self.attempt(self._leave, self._submit), "primary"
        )
        self.add_button(self._submit)
        QShortcut(QKeySequence("Ctrl+Return"), self, self._submit.click)
        self._text.setFocus()
        self._reader = Refresher(link, self, self._read)
        self._reader.request()
        link.changed.connect(self._note_change)

    def _add_lists(self) -> None:
        self._notes: Entries[Note] = Entries(
            "Unread notes", lambda: _NoteEntry(self._link), "No note waits."
        )
        self._rest = label(tone="muted")
        self._writers: Entries[_Writer] = Entries(
            "Writers", lambda: _WriterEntry(self._link, self._bar), "Only you."
        )
        self._newcomer = Picker("Allow a writer")
        self._newcomer.setMinimumWidth(220)
        self._newcomer.chosen.connect(lambda: self.attempt(self._allow, self._newcomer))
        lists = QWidget()
        column(
            row(label("Who may write", strong=True), STRETCH, self._newcomer),
            self._writers,
            row(label("Unread notes", strong=True), STRETCH, self._rest, margins=(0, 8, 0, 0)),
            self._notes,
            on=lists,
        )
        self.body.addWidget(Scroller(lists, up_to=_TALLEST))

    def _note_change(self, topic: str, subject: str) -> None:
        if topic in ("clients", "nodes") or (
            topic in ("inbox", "thread") and subject == self._thread
        ):
            self._reader.request()

    async def _read_inbox(self) -> Inbox:
        return await self._link.call(operations.INBOX_SHOW, ShowInbox(thread=self._thread))

    async def _read(self) -> None:
        self._inbox = inbox = await self._read_inbox()
        unread = ListNotes(thread=self._thread, unread=True, limit=_NOTES_LISTED)
        notes = (await self._link.call(operations.NOTE_LIST, unread)).items
        clients = await self._link.read_all(operations.CLIENT_LIST, PageRequest())
        nodes = await self._link.read_all(operations.NODE_LIST, PageRequest())
        self._nodes = {node.address: node for node in nodes}
        self._notes.present({note.id: note for note in notes})
        rest = inbox.unread - len(notes)
        self._rest.setText(f"and {rest:,} more" if rest > 0 else "")
        self._writers.present(
            {each: _writer(each, inbox, clients, self._nodes.get(each)) for each in inbox.writers}
        )
        names = WRITER_CLASSES | {each.id: each.name for each in clients if each.state == "active"}
        names |= {each.address: f"Node {each.name}" for each in nodes if each.state != "revoked"}
        free = {address: name for address, name in names.items() if address not in inbox.writers}
        self._newcomer.offer({"": "Allow…"} | free, "")

    async def _allow(self) -> None:
        if (inbox := self._inbox) and (writer := self._newcomer.value):
            await self._set_writers(inbox, [*inbox.writers, writer])
            # Writing to an inbox is all that a node can do here, so it is one decision.
            if node := self._nodes.get(writer):
                await self._link.call(operations.NODE_GRANT, _node_grants(node, inbox.address))

    async def _bar(self, writer: str) -> None:
        if inbox := self._inbox:
            await self._set_writers(inbox, [each for each in inbox.writers if each != writer])
            if (node := self._nodes.get(writer)) and node.grants:
                await self._link.call(operations.NODE_UNGRANT, _node_grants(node, inbox.address))

    async def _set_writers(self, seen: Inbox, writers: list[str]) -> None:
        request = AllowWriters(thread=self._thread, writers=writers, expected_epoch=seen.epoch)
        await self._link.call(operations.INBOX_ALLOW, request)

    async def _leave(self, *, allow_secret: bool = False) -> None:
        text, inbox = self._text.toPlainText(), await self._read_inbox()
        card = inbox.model_dump(include={"address", "project", "node", "epoch"})
        request = SendNote(**card, text=text, allow_secret=allow_secret)
        with self._anyway.offered_if_refused():
            await self._link.call(operations.INBOX_SEND, request)
        if self._text.toPlainText() == text:
            self._text.setPlainText("")
        self._text.setFocus()


def _writer(address: str, inbox: Inbox, clients: list[Client], node: NodeInfo | None) -> _Writer:
    needed = Granted(grant=Grant.SEND, address=inbox.address)
    holder = node or next((each for each in clients if each.id == address), None)
    return _Writer(address, inbox.address, holder is not None and needed not in holder.grants, node)


def _grants(inbox: str) -> list[Granted]:
    return [Granted(grant=grant, address=inbox) for grant in (Grant.SEND, Grant.DESCRIBE)]


def _node_grants(node: NodeInfo, inbox: str) -> ChangeNodeGrants:
    return ChangeNodeGrants(node=node.name, grants=_grants(inbox))


class _WriterEntry(Entry[_Writer]):
    _writer: _Writer

    def __init__(self, link: EngineLink, bar: Callable[[str], Awaitable[None]]) -> None:
        super().__init__(link)
        self._grant = Button("Grant it", lambda: self.attempt("Granting…", self._give_grants))
        self._remove = Button(
            "Remove", lambda: self.attempt("Removing…", lambda: bar(self._writer.address)), "quiet"
        )
        self._copy = Button("Copy the address", self._copy_address)
        self.buttons.addWidget(self._copy)
        self.buttons.addWidget(self._grant)
        self.buttons.addWidget(self._remove)

    def present(self, thing: _Writer) -> None:
        self._writer = thing
        name = WRITER_CLASSES.get(thing.address) or name_of(thing.address)
        self.title.setText(f"Node {thing.node.name}" if thing.node else name)
        is_revoked = thing.node is not None and thing.node.state == "revoked"
        if is_revoked:
            self.detail.setText("It is revoked, and can leave no notes.")
        elif thing.lacks_grant:
            self.detail.setText("It also needs the grant to look up this inbox and send to it.")
        elif thing.address in WRITER_CLASSES:
            self.detail.setText("Those with the grant to send here may leave notes.")
        elif thing.node:
            self.detail.setText("It may leave notes, once you give it this inbox’s address.")
        else:
            self.detail.setText("It may leave notes.")
        restyle(self.detail, "tone", "warning" if thing.lacks_grant else "muted")
        self._grant.setVisible(thing.lacks_grant and not is_revoked)
        self._copy.setVisible(thing.node is not None and not thing.lacks_grant)
        for button in (self._copy, self._grant, self._remove):
            button.setAccessibleDescription(name)

    def _copy_address(self) -> None:
        """As that node must write it."""
        _, inbox, _, node = self._writer
        QApplication.clipboard().setText(
            f"{inbox}@{node.known_as}" if node and node.known_as else inbox
        )
        self.say("Copied.")

    async def _give_grants(self) -> None:
        address, inbox, _, node = self._writer
        if node:
            await self.link.call(operations.NODE_GRANT, _node_grants(node, inbox))
        else:
            request = ChangeGrants(client=address, grants=_grants(inbox))
            await self.link.call(operations.CLIENT_GRANT, request)


class _NoteEntry(Entry[Note]):
    _note: Note

    def __init__(self, link: EngineLink) -> None:
        super().__init__(link)
        withdraw = Button("Withdraw", lambda: self.attempt("Withdrawing…", self._withdraw), "quiet")
        self.buttons.addWidget(withdraw)
        restyle(self.state, "tone", "muted")
        restyle(self.detail, "tone", "text")

    def present(self, thing: Note) -> None:
        self._note = thing
        text = without_controls(thing.text or "").strip()
        self.title.setText("You" if thing.sender == USER.id else name_of(thing.sender))
        self.state.setText(wording.ago(thing.at))
        self.detail.setText(wording.clipped(text, _NOTE_CHARS))
        self.say(thing.status, "warning" if thing.waits == "undeliverable" else "muted")

    async def _withdraw(self) -> None:
        await self.link.call(operations.NOTE_WITHDRAW, WithdrawNote(note=self._note.id))
