"""The agents, each with the one step that it needs next."""

from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QTimer
from PySide6.QtWidgets import QWidget

from treadle.ui.hosts.enrolled import enrolled
from treadle.ui.hosts.sheet import open_host
from treadle.ui.hosts.wording import STATES, host_title, on_host, path_on
from treadle.ui.kit.controls import SMALL, Button, Tone, label, restyle
from treadle.ui.kit.entries import Entries, Entry
from treadle.ui.kit.layouts import STRETCH, row
from treadle.ui.kit.picker import Picker
from treadle.ui.kit.popover import Popover
from treadle.ui.kit.sheet import Sheet
from treadle.ui.link import EngineLink, Refresher
from treadle.ui.preflight.add_agent import ask_for_agent
from treadle.ui.preflight.install import InstallSheet, describe_package
from treadle.ui.preflight.sign_in import SignInSheet
from treadle.ui.settings.page import Caution, page
from treadle_engine.contracts import operations
from treadle_engine.contracts.agents import Agent, ChangeAgent, ListAgents, ShowAgent
from treadle_engine.contracts.base import LOCAL_HOST
from treadle_engine.contracts.operation import Operation, ReplyT

Listed = tuple[Agent, bool]
"""An agent, and whether it is being installed."""

# In the order in which agents are listed.
_STATES: dict[str, tuple[str, Tone]] = {
    "ready": ("Ready", "success"),
    "signed_out": ("Not signed in", "warning"),
    "disabled": ("Found, not enabled", "muted"),
    "missing": ("Not installed", "muted"),
}
_INSTALL_GLANCE_MILLISECONDS = 1000


class AgentsPage(QWidget):
    def __init__(self, link: EngineLink) -> None:
        super().__init__()
        self._link = link
        self._enrolled = enrolled(link)
        self._agents = AgentList(link, manage=True)
        self._host = Picker("Host")
        self._host.setMinimumWidth(200)
        self._state = label(scale=SMALL)
        self._mend = Button(
            "Show the host…", lambda: open_host(link, self, self._host.value), "link"
        )
        self._chooser = QWidget()
        row(label("On", "muted"), self._host, self._state, self._mend, STRETCH, on=self._chooser)
        self._caution = Caution()
        self._add = Button("Add an agent…", self._ask_for_agent)
        about = "Treadle starts no agent until you enable it."
        page("Agents", about, self._chooser, self._caution, self._agents, action=self._add, on=self)
        self._host.chosen.connect(self._follow_host)
        self._enrolled.changed.connect(self._follow_host)
        self._follow_host()

    def _follow_host(self) -> None:
        names = self._enrolled.usable or [LOCAL_HOST]
        self._host.offer({name: host_title(name) for name in names}, self._host.value)
        self._chooser.setVisible(len(names) > 1)
        host = self._enrolled.hosts.get(self._host.value)
        is_away = host is not None and host.state != "online"
        state, tone = STATES[host.state] if host and host.way else ("", "muted")
        self._state.setText(state)
        restyle(self._state, "tone", tone)
        self._mend.setVisible(is_away)
        self._add.setEnabled(not is_away)
        self._caution.say("Its agents can be changed once it is online." if is_away else "")
        self._agents.show_host(self._host.value)

    def _ask_for_agent(self) -> None:
        ask_for_agent(self._link, self, lambda _: self._agents.refresh(), self._host.value)


class AgentList(Entries[Listed]):
    """Reads only while it is in view. Without `manage`, it offers just the way to Ready."""

    def __init__(self, link: EngineLink, *, manage: bool) -> None:
        super().__init__("Agents", lambda: AgentEntry(link, self, manage), "No agent is known.")
        self._link = link
        self._manage = manage
        self._host = LOCAL_HOST
        self._reader = Refresher(link, self, self._read)
        self._install_glance = QTimer(self, singleShot=True, interval=_INSTALL_GLANCE_MILLISECONDS)
        self._install_glance.timeout.connect(self.refresh)
        link.changed.connect(self._note_change)

    def show_host(self, name: str) -> None:
        if name != self._host:
            self._host = name
            # No button may be left that acts on the other host while this one is read.
            self.present({})
            self._empty.hide()
        self.refresh()

    def refresh(self) -> None:
        if self.isVisible():
            self._reader.request()

    def event(self, event: QEvent) -> bool:
        # Coming back to the window, the user may have installed one.
        if event.type() in (QEvent.Type.Show, QEvent.Type.WindowActivate):
            self.refresh()
        return super().event(event)

    def _note_change(self, topic: str, _: str) -> None:
        if topic == "agents":
            self.refresh()

    async def _read(self) -> None:
        host = self._host
        listed = await self._list(host)
        if host == self._host:
            self.present(listed)
        if any(installing for _, installing in listed.values()):
            self._install_glance.start()

    async def _list(self, host: str) -> dict[str, Listed]:
        agents = await self._link.read_all(operations.AGENT_LIST, ListAgents(host=host))
        agents.sort(key=lambda agent: (agent.runs_commands, list(_STATES).index(agent.state)))
        return {
            agent.name: (agent, await self._is_installing(agent))
            for agent in agents
            if self._manage or agent.origin != "built_in"
        }

    async def _is_installing(self, agent: Agent) -> bool:
        if agent.state != "missing" or agent.package is None:
            return False
        request = ShowAgent(agent=agent.name, host=agent.host)
        return (await self._link.call(operations.AGENT_INSTALLATION, request)).running


class AgentEntry(Entry[Listed]):
    def __init__(self, link: EngineLink, agents: AgentList, manage: bool) -> None:
        super().__init__(link)
        self._agents = agents
        self._manage = manage
        self._step = Button("", self._take_step)
        self._more = Button("•••", self._offer_more, "quiet")
        self.buttons.addWidget(self._step)
        self.buttons.addWidget(self._more)

    def present(self, thing: Listed) -> None:
        agent, installing = thing
        self._agent = agent
        state, tone = ("Installing…", "muted") if installing else _STATES[agent.state]
        self.title.setText(agent.title)
        self.state.setText(state)
        restyle(self.state, "tone", tone)
        self.detail.setText(_whereabouts(agent))
        step = "Show progress" if installing else _next_step(agent)
        self._step.setText(step)
        self._step.setAccessibleName(f"{step}: {agent.title}")
        self._step.setVisible(bool(step))
        self._more.setAccessibleName(f"More for {agent.title}")
        self._more.setVisible(self._manage and agent.origin != "built_in")

    def _take_step(self) -> None:
        agent = self._agent
        self.say("")
        if agent.state == "disabled":
            self._change("Starting it once, to see what it can do…", operations.AGENT_ENABLE)
        elif agent.state == "missing" and agent.package:
            self._install()
        elif agent.state == "signed_out" and agent.can_sign_in:
            self._sign_in()
        else:
            self._revalidate()

    def _offer_more(self) -> None:
        agent = self._agent
        popover = Popover(self._more, agent.title, width=300)
        detail = "Start it once, and accept what it can do now."
        popover.add_option("Revalidate", self._revalidate, detail=detail)
        if agent.state == "ready" and agent.can_sign_in:
            popover.add_option("Sign in again…", self._sign_in)
        if agent.enabled:
            disable = partial(self._change, "Disabling…", operations.AGENT_DISABLE)
            popover.add_option("Disable", disable, detail="Its threads take no new work.")
        if agent.origin == "added":
            popover.add_option("Remove…", self._ask_to_remove)
        popover.open()

    def _install(self) -> None:
        sheet = InstallSheet(self.link, self, self._agent)
        sheet.finished.connect(self._agents.refresh)
        sheet.open()

    def _sign_in(self) -> None:
        look_again = partial(self._call, operations.AGENT_REVALIDATE)
        SignInSheet(self.link, self, self._agent, look_again).open()

    def _revalidate(self) -> None:
        async def revalidate() -> None:
            agent = await self._call(operations.AGENT_REVALIDATE)
            self.say("It is still not signed in." if agent.state == "signed_out" else "It starts.")

        self.attempt("Checking…", revalidate)

    def _ask_to_remove(self) -> None:
        about = "Its threads stay, and can go on once you add it again under the same name."
        title = f"Remove {self._agent.title}{on_host(self._agent.host)}?"
        sheet = Sheet(self.link, self, title, about, width=440)
        sheet.add_submit("Remove", partial(self._call, operations.AGENT_REMOVE))
        sheet.open()

    def _change(self, chore: str, operation: Operation[ChangeAgent, Any]) -> None:
        self.attempt(chore, partial(self._call, operation))

    async def _call(self, operation: Operation[ChangeAgent, ReplyT]) -> ReplyT:
        request = ChangeAgent(agent=self._agent.name, host=self._agent.host)
        return await self.link.call(operation, request)


def _next_step(agent: Agent) -> str:
    return {
        "ready": "",
        "disabled": "Enable",
        "missing": "Install" if agent.package else "Check again",
        "signed_out": "Sign in" if agent.can_sign_in else "Check again",
    }[agent.state]


def _whereabouts(agent: Agent) -> str:
    if agent.origin == "built_in":
        return "Built in. It runs your message as a command."
    if agent.path:
        return " · ".join(filter(None, [agent.version, path_on(agent.host, agent.path)]))
    if agent.package:
        return describe_package(agent.package)
    return f"Its program, “{agent.command[0]}”, was not found."
