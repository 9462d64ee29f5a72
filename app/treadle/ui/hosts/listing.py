"""The hosts, each with its state and the way to bring it online."""

from datetime import UTC, datetime
from functools import partial

from PySide6.QtWidgets import QWidget

from treadle.ui import wording
from treadle.ui.hosts.enrolled import enrolled
from treadle.ui.hosts.enrolling import ask_for_host, ask_to_edit, ask_to_revoke
from treadle.ui.hosts.progress import INSTALLING, Progress, outliving
from treadle.ui.hosts.ssh_terminal import SshTerminalSheet
from treadle.ui.hosts.trouble import Trouble
from treadle.ui.hosts.wording import STATES, host_title
from treadle.ui.kit.controls import Button, restyle
from treadle.ui.kit.entries import Entries, Entry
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
        self._list()

    def _list(self) -> None:
        if hosts := self._enrolled.hosts:
            self.present({name: host for name, host in hosts.items() if self._only in ("", name)})


class HostEntry(Entry[HostInfo]):
    _host: HostInfo

    def __init__(self, link: EngineLink) -> None:
        super().__init__(link)
        self._back = Button("Bring back…", self._edit)
        self._more = Button("•••", self._offer_more, "quiet")
        self.buttons.addWidget(self._back)
        self.buttons.addWidget(self._more)
        self._trouble = Trouble(
            open_terminal=self.open_terminal, install=self.install, retry=self._retry
        )
        self._progress = Progress()
        self.lines.addWidget(self._trouble)
        self.lines.addWidget(self._progress)

    def present(self, thing: HostInfo) -> None:
        self._host = host = thing
        is_revoked = host.state == "revoked"
        state, tone = ("Installing…", "muted") if host.installing else STATES[host.state]
        self.title.setText(host_title(host.name))
        self.state.setText(state)
        restyle(self.state, "tone", tone)
        self.detail.setText(_facts(host))
        self._trouble.present(None if is_revoked or host.installing else host.problem, host.name)
        self._progress.say(INSTALLING if host.installing else "")
        self._back.setVisible(is_revoked)
        self._back.setAccessibleName(f"Bring back: {host.name}")
        self._more.setVisible(host.way is not None and not is_revoked)
        self._more.setAccessibleName(f"More for {host.name}")
        if host.state == "online" or is_revoked:
            self.say("")

    def install(self) -> None:
        request = ChangeHost(host=self._host.name)
        self.attempt(
            "", lambda: outliving(self.link, self, self.link.call(operations.HOST_INSTALL, request))
        )

    def open_terminal(self) -> None:
        if way := self._host.way:
            SshTerminalSheet(self.link, self, way, self._retry).open()

    def _retry(self) -> None:
        async def retry() -> None:
            host = await self.link.call(operations.HOST_CONNECT, ChangeHost(host=self._host.name))
            if host.state != "online":
                self.say("Tried again, with no success.")

        self.attempt("Trying again…", retry)

    def _edit(self) -> None:
        ask_to_edit(self.link, self, self._host)

    def _offer_more(self) -> None:
        popover = Popover(self._more, self._host.name, width=300)
        popover.add_option("Edit…", self._edit, detail="Change how ssh reaches it.")
        if self._host.state != "online":
            detail = "See what ssh says, and answer it."
            popover.add_option("Open a terminal…", self.open_terminal, detail=detail)
        revoke = partial(ask_to_revoke, self.link, self, self._host)
        popover.add_option("Revoke…", revoke, detail="Stop using it. Its threads stay.")
        popover.open()


def _facts(host: HostInfo) -> str:
    facts = [host.way.ssh] if host.way else []
    if host.version:
        facts.append(f"Treadle {host.version}")
    facts.append(wording.counted(host.sources, "project") if host.sources else "no project yet")
    if host.started_runs:
        when = "" if host.state == "online" else " when last seen"
        facts.append(f"{wording.counted(host.started_runs, 'run')} at work{when}")
    if host.since and host.state in ("offline", "blocked"):
        facts.append(f"since {clock(host.since, datetime.now(UTC))}")
    return " · ".join(facts)
