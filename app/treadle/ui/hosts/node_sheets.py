"""The sheets that link a node, revoke it, and leave a note on it."""

from collections.abc import Container
from functools import partial

from pydantic import ValidationError
from PySide6.QtWidgets import QWidget

from treadle.ui.anyway_button import AnywayButton
from treadle.ui.hosts.revoking import RevokeSheet
from treadle.ui.hosts.way_sheet import WaySheet
from treadle.ui.kit.careful_sheet import CarefulSheet
from treadle.ui.link import EngineLink
from treadle_engine.contracts import operations
from treadle_engine.contracts.access import THREAD_PREFIX
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.hosts import SshWay
from treadle_engine.contracts.inbox import SendNote
from treadle_engine.contracts.nodes import AddNode, ChangeNode, NodeInfo, RemoveNode


def ask_for_node(link: EngineLink, parent: QWidget, taken: Container[str]) -> None:
    about = (
        "Treadle connects with your own ssh to the Treadle there, and records its identity. "
        "Neither may write to the other until an inbox allows it."
    )
    enrol = partial(_link, link)
    WaySheet(link, parent, "Link a node", about, "Link", enrol, taken=taken, installs=False).open()


def ask_to_edit(link: EngineLink, parent: QWidget, node: NodeInfo) -> None:
    assert node.way
    about = "The new way must lead to the same Treadle. Until it does, the old one stays."
    enrol = partial(_link, link)
    sheet = WaySheet(link, parent, f"Edit {node.name}", about, "Save", enrol, installs=False)
    sheet.edit(node.name, node.way)
    sheet.open()


def ask_to_readmit(link: EngineLink, parent: QWidget, node: NodeInfo) -> None:
    about = "It can link again, and starts with no grants."
    sheet = CarefulSheet(link, parent, f"Bring back {node.name}?", about, width=440)
    request = ChangeNode(node=node.name)
    sheet.add_submit("Bring back", lambda: link.call(operations.NODE_READMIT, request))
    sheet.open()


def ask_to_revoke(link: EngineLink, parent: QWidget, node: NodeInfo) -> None:
    about = "Its link and its grants end, and it is refused until you bring it back."
    loss = f"This drops what waits for it in the outbox: {node.queued:,} in all."
    request = RemoveNode(node=node.name, discard=node.queued > 0)
    revoke = partial(link.call, operations.NODE_REMOVE, request)
    RevokeSheet(link, parent, node.name, about, loss if node.queued else "", revoke).open()


async def _link(link: EngineLink, name: str, way: SshWay, _install: bool) -> None:
    await link.call(operations.NODE_ADD, AddNode(name=name, **way.model_dump()))


class NoteSheet(CarefulSheet):
    def __init__(self, link: EngineLink, parent: QWidget, node: str) -> None:
        about = (
            "Over there, a thread’s inbox must allow this node, and then offers its address to "
            f"copy. The note waits in the outbox until {node} takes or refuses it."
        )
        super().__init__(link, parent, f"Leave a note on {node}", about, width=560)
        self._node = node
        self._address = self.add_line("Address", placeholder="Paste the inbox’s address")
        self._text = self.add_text("Note", "")
        self._text.setPlaceholderText("A note for the agent. Ctrl+Enter sends")
        leave_anyway = partial(self._leave, allow_secret=True)
        self._anyway = AnywayButton(self, "Leave it anyway", self._text, leave_anyway)
        self.add_submit("Leave the note", self._leave)

    async def _leave(self, *, allow_secret: bool = False) -> None:
        request = self._request(allow_secret)
        with self._anyway.offered_if_refused():
            await self._link.call(operations.INBOX_SEND, request)

    def _request(self, allow_secret: bool) -> SendNote:
        thread, _, node = self._address.text().strip().removeprefix(THREAD_PREFIX).partition("@")
        if node not in ("", self._node):
            raise TreadleError(Code.INVALID, f"That address is on {node}, not on {self._node}.")
        address = f"{THREAD_PREFIX}{thread}@{self._node}"
        try:
            return SendNote(
                address=address, text=self._text.toPlainText(), allow_secret=allow_secret
            )
        except ValidationError:
            message = "That is no inbox’s address. Copy it from the thread’s inbox over there."
            raise TreadleError(Code.INVALID, message) from None
