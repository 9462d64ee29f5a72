"""What a host's entry and a node's have in common."""

from typing import TypeVar

from treadle.ui.hosts.ssh_terminal import SshTerminalSheet
from treadle.ui.hosts.trouble import Step, Trouble
from treadle.ui.hosts.wording import STATES
from treadle.ui.kit.controls import Button, restyle
from treadle.ui.kit.entries import Entry
from treadle.ui.kit.popover import Popover
from treadle.ui.link import EngineLink
from treadle_engine.contracts.hosts import HostInfo
from treadle_engine.contracts.nodes import NodeInfo

MachineT = TypeVar("MachineT", HostInfo, NodeInfo)

_TRIED = "Tried again, with no success."


class MachineEntry(Entry[MachineT]):
    machine: MachineT

    def __init__(self, link: EngineLink, install: Step | None = None) -> None:
        super().__init__(link)
        self._back = Button("Bring back…", self.bring_back)
        self.more = Button("•••", self._offer_more, "quiet")
        self.buttons.addWidget(self._back)
        self.buttons.addWidget(self.more)
        self.trouble = Trouble(
            open_terminal=self._open_terminal, install=install, retry=self._retry
        )
        self.lines.addWidget(self.trouble)
        self._state = ""

    async def reconnect(self) -> MachineT:
        raise NotImplementedError

    def edit(self) -> None:
        raise NotImplementedError

    def bring_back(self) -> None:
        self.edit()

    def offer_revoking(self, popover: Popover) -> None:
        raise NotImplementedError

    def present(self, thing: MachineT) -> None:
        self.machine = thing
        is_revoked = thing.state == "revoked"
        state, tone = STATES[thing.state]
        self.title.setText(thing.name)
        self.state.setText(state)
        restyle(self.state, "tone", tone)
        if thing.problem and thing.way and thing.state in ("offline", "blocked"):
            self.trouble.present(thing.problem, thing.way)
        elif thing.state != "connecting":
            # During a retry it stays, and so does the focus on its button.
            self.trouble.hide()
        self._back.setVisible(is_revoked)
        self._back.setAccessibleName(f"Bring back: {thing.name}")
        self.more.setVisible(not is_revoked)
        self.more.setAccessibleName(f"More for {thing.name}")
        if thing.state != self._state and (is_revoked or thing.problem is None):
            self.say("")
        self._state = thing.state

    def _open_terminal(self) -> None:
        if way := self.machine.way:
            SshTerminalSheet(self.link, self, way, self._retry).open()

    def _retry(self) -> None:
        async def retry() -> None:
            if (await self.reconnect()).problem:
                self.say(_TRIED)

        self.attempt("Trying again…", retry)

    def _offer_more(self) -> None:
        popover = Popover(self.more, self.machine.name, width=300)
        if self.machine.way:
            popover.add_option("Edit…", self.edit, detail="Change how ssh reaches it.")
        if self.machine.way and self.machine.problem:
            detail = "See what ssh says, and answer it."
            popover.add_option("Open a terminal…", self._open_terminal, detail=detail)
        self.offer_revoking(popover)
        popover.open()
