"""The hosts, each with its state and the way to bring it online."""

from datetime import UTC, datetime
from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from treadle.ui import wording
from treadle.ui.hosts.enrolled import enrolled
from treadle.ui.hosts.enrolling import ask_for_host, ask_to_edit, ask_to_revoke
from treadle.ui.hosts.entry import MachineEntry
from treadle.ui.hosts.progress import INSTALLING, Progress, outliving
from treadle.ui.hosts.wording import host_title, version_on
from treadle.ui.kit.controls import Button, restyle
from treadle.ui.kit.entries import Entries
from treadle.ui.kit.popover import Popover
from treadle.ui.link import EngineLink
from treadle.ui.narrative.wording import clock
from treadle.ui.settings.page import introduction, page
from treadle_engine.contracts import operations
from treadle_engine.contracts.hosts import ChangeHost, HostInfo

_ABOUT = "Machines that run agents for you, reached by your own SSH."
_FIRST_HOST = (
    "Run threads on another machine",
    "Add any machine that you can reach with ssh. Treadle uses your SSH config, keys and jump "
    "hosts, opens no port, and offers to install itself there. A turn there goes on while this "
    "machine sleeps.",
)


class HostsPage(QWidget):
    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self._enrolled = enrolled(link)
        self._introduction = introduction(*_FIRST_HOST)
        add = Button("Add a host…", lambda: ask_for_host(link, self))
        page("Hosts", _ABOUT, HostList(link), self._introduction, action=add, on=self)
        self._enrolled.changed.connect(self._introduce)
        self._introduce()

    def _introduce(self) -> None:
        self._introduction.setVisible(len(self._enrolled.hosts) == 1)


class HostList(Entries[HostInfo]):
    def __init__(self, link: EngineLink, only: str = "") -> None:
        super().__init__("Hosts", partial(HostEntry, link), "No such host is enrolled.")
        self._enrolled = enrolled(link)
        self._only = only
        self._enrolled.changed.connect(self._list)
        link.changed.connect(self._note_change)
        self._list()

    def showEvent(self, event: QShowEvent) -> None:
        self._enrolled.refresh()

    def _note_change(self, topic: str, _: str) -> None:
        if topic in ("project", "thread") and self.isVisible():
            self._enrolled.refresh()

    def _list(self) -> None:
        if hosts := self._enrolled.hosts:
            self.present({name: host for name, host in hosts.items() if self._only in ("", name)})


class HostEntry(MachineEntry[HostInfo]):
    def __init__(self, link: EngineLink) -> None:
        super().__init__(link, self.install)
        self._progress = Progress()
        self.lines.addWidget(self._progress)
        self._forget = Button("Forget", lambda: self.attempt("Forgetting…", self._remove), "quiet")
        self.buttons.addWidget(self._forget)

    def present(self, thing: HostInfo) -> None:
        super().present(thing)
        self.title.setText(host_title(thing.name))
        self.detail.setText(_facts(thing))
        self._progress.say(INSTALLING if thing.installing else "")
        if thing.installing:
            self.state.setText("Installing…")
            restyle(self.state, "tone", "muted")
            self.trouble.hide()
        self._forget.setVisible(thing.state == "revoked" and not thing.sources)
        self._forget.setAccessibleName(f"Forget: {thing.name}")
        if thing.way is None:
            self.more.hide()

    def install(self) -> None:
        install = partial(
            self.link.call, operations.HOST_INSTALL, ChangeHost(host=self.machine.name)
        )
        self.attempt("", lambda: outliving(self.link, self, install()))

    async def reconnect(self) -> HostInfo:
        return await self.link.call(operations.HOST_CONNECT, ChangeHost(host=self.machine.name))

    async def _remove(self) -> None:
        await self.link.call(operations.HOST_REMOVE, ChangeHost(host=self.machine.name))
        await enrolled(self.link).load()
        if self.machine.name in enrolled(self.link).hosts:
            self.say("It stays listed while a thread or a worktree is left on it.")

    def edit(self) -> None:
        ask_to_edit(self.link, self, self.machine)

    def offer_revoking(self, popover: Popover) -> None:
        revoke = partial(ask_to_revoke, self.link, self, self.machine)
        popover.add_option("Revoke…", revoke, detail="Stop using it. Its threads stay.")


def _facts(host: HostInfo) -> str:
    facts = [host.way.ssh] if host.way else []
    if version := version_on(host):
        facts.append(version)
    facts.append(wording.counted(host.sources, "project") if host.sources else "no project yet")
    if host.started_runs:
        when = "" if host.state == "online" else " when last seen"
        facts.append(f"{wording.counted(host.started_runs, 'run')} at work{when}")
    if host.since and host.state in ("offline", "blocked"):
        facts.append(f"since {clock(host.since, datetime.now(UTC))}")
    return " · ".join(facts)
