"""The agents, each with the one step that it needs next."""

from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QTimer
from PySide6.QtWidgets import QWidget

from treadle.ui import wording
from treadle.ui.kit.controls import Button, Tone, restyle
from treadle.ui.kit.entries import Entries, Entry
from treadle.ui.kit.popover import Popover
from treadle.ui.kit.sheet import Sheet
from treadle.ui.link import EngineLink, Refresher
from treadle.ui.preflight.add_agent import ask_for_agent
from treadle.ui.preflight.install import InstallSheet, describe_package
from treadle.ui.preflight.sign_in import SignInSheet
from treadle.ui.settings.page import page
from treadle_engine.contracts import operations
from treadle_engine.contracts.agents import Agent, ChangeAgent, ListAgents, ShowAgent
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
_INSTALL_GLANCE_MS = 1000


def agents_page(link: EngineLink) -> QWidget:
    agents = AgentList(link, manage=True)
    add = Button("Add an agent…", lambda: ask_for_agent(link, agents, lambda _: agents.refresh()))
    return page("Agents", "Treadle starts no agent until you enable it.", agents, action=add)


class AgentList(Entries[Listed]):
    """Reads only while it is in view. Without `manage`, it offers just the way to Ready."""

    def __init__(self, link: EngineLink, *, manage: bool) -> None:
        super().__init__("Agents", lambda: AgentEntry(link, self, manage), "No agent is known.")
        self._link = link
        self._manage = manage
        self._reader = Refresher(link, self, self._read)
        self._install_glance = QTimer(self, singleShot=True, interval=_INSTALL_GLANCE_MS)
        self._install_glance.timeout.connect(self.refresh)
        link.changed.connect(self._note_change)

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
        agents = await self._link.read_all(operations.AGENT_LIST, ListAgents())
        agents.sort(key=lambda agent: (agent.runs_commands, list(_STATES).index(agent.state)))
        listed = {
            agent.name: (agent, await self._is_installing(agent))
            for agent in agents
            if self._manage or agent.origin != "built_in"
        }
        self.present(listed)
        if any(installing for _, installing in listed.values()):
            self._install_glance.start()

    async def _is_installing(self, agent: Agent) -> bool:
        if agent.state != "missing" or agent.package is None:
            return False
        request = ShowAgent(agent=agent.name)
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
        sheet = Sheet(self.link, self, f"Remove {self._agent.title}?", about, width=440)
        sheet.add_submit("Remove", partial(self._call, operations.AGENT_REMOVE))
        sheet.open()

    def _change(self, chore: str, operation: Operation[ChangeAgent, Any]) -> None:
        self.attempt(chore, partial(self._call, operation))

    async def _call(self, operation: Operation[ChangeAgent, ReplyT]) -> ReplyT:
        return await self.link.call(operation, ChangeAgent(agent=self._agent.name))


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
        return " · ".join(filter(None, [agent.version, wording.short_path(agent.path)]))
    if agent.package:
        return describe_package(agent.package)
    return f"Its program, “{agent.command[0]}”, was not found."
