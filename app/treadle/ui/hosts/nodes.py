"""The linked nodes, with what waits for each and what became of the notes left there."""

from functools import partial

from PySide6.QtWidgets import QWidget

from treadle.ui.hosts import node_sheets
from treadle.ui.hosts.entry import MachineEntry
from treadle.ui.hosts.letters import Letters, sent_letter, waiting_letter
from treadle.ui.hosts.wording import version_on
from treadle.ui.kit.controls import Button
from treadle.ui.kit.entries import Entries
from treadle.ui.kit.popover import Popover
from treadle.ui.link import EngineLink, Follower
from treadle.ui.overview import Overview
from treadle.ui.settings.page import introduction, page
from treadle.ui.sharing.wording import address_name
from treadle_engine.contracts import limits, operations
from treadle_engine.contracts.access import Grant
from treadle_engine.contracts.base import PageRequest
from treadle_engine.contracts.inbox import ListSentNotes
from treadle_engine.contracts.nodes import ChangeNode, ListOutbox, NodeInfo

_ABOUT = "Other Treadles, whose threads’ inboxes take notes from here and reply."
_FIRST_NODE = (
    "Exchange notes with another Treadle",
    "A node has its own projects and threads, and decides for itself which notes it takes. "
    "Notes for it wait in an outbox while it is away. To run your own threads on another "
    "machine, add a host instead.",
)
_LISTED = 20
_INBOXES_NAMED = 4


class NodesPage(QWidget):
    def __init__(self, link: EngineLink, overview: Overview) -> None:
        super().__init__()
        self._link = link
        self._nodes: Entries[NodeInfo] = Entries("Nodes", partial(_NodeEntry, link, overview), "")
        self._introduction = introduction(*_FIRST_NODE)
        self._outbox = Letters(link, "Outbox")
        self._sent = Letters(link, "Notes that you left")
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
        self._outbox.present({each.id: waiting_letter(each) for each in waiting}, queued)
        gone = [
            note
            for note in sent.items
            if note.crossing and note.crossing.stage not in ("queued", "sent")
        ]
        self._sent.present({note.id: sent_letter(note) for note in gone[:_LISTED]}, len(gone))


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

    def offer_revoking(self, popover: Popover) -> None:
        revoke = partial(node_sheets.ask_to_revoke, self.link, self, self.machine)
        popover.add_option("Revoke…", revoke, detail="End its link and its grants.")
