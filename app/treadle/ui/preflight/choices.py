"""Choosing a thread's agent, model, options, route, workspace and authority."""

from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from treadle.ui import on_demand, wording
from treadle.ui.kit.controls import Tone
from treadle.ui.kit.filter import add_filter
from treadle.ui.kit.layouts import STRETCH, column
from treadle.ui.kit.popover import Popover
from treadle.ui.kit.sheet import ask_for_name
from treadle.ui.overview import Overview
from treadle.ui.thread.watch import ThreadWatch
from treadle_engine.contracts import operations
from treadle_engine.contracts.agents import Agent, ChangeAgent, ListAgents
from treadle_engine.contracts.base import AUTHORITIES, LOCAL_HOST
from treadle_engine.contracts.routes import Route
from treadle_engine.contracts.threads import NewThread, UpdateThread

# In the order in which agents are listed.
_AGENT_STATES: dict[str, tuple[str, Tone]] = {
    "ready": ("Ready", "success"),
    "signed_out": ("Not signed in", "warning"),
    "disabled": ("Found · Enable", "text"),
    "missing": ("Not installed", "muted"),
}
_MODELS_WITHOUT_FILTER = 12


class Choices(QObject):
    thread_created = Signal(str)
    forked = Signal(object)
    """The thread that goes on from a copy of a foreign one."""

    def __init__(self, watch: ThreadWatch, overview: Overview, parent: QObject) -> None:
        super().__init__(parent)
        self._watch = watch
        self._overview = overview
        self._link = watch.link

    def check_again(self) -> None:
        self._watch.do("Checking…", self._watch.recheck_now())

    def offer_agents(self, anchor: QWidget) -> None:
        self._link.spawn(self._offer_agents(anchor), self)

    async def _offer_agents(self, anchor: QWidget) -> None:
        host = self._watch.host
        agents = await self._link.read_all(operations.AGENT_LIST, ListAgents(host=host))
        if self._watch.activity is None:
            return
        thread = self._watch.activity.thread
        popover = Popover(anchor, "Agent", width=340)
        popover.add_heading("Agent" if host == LOCAL_HOST else f"Agents on {host}")
        if thread.runs:
            popover.add_note("A thread keeps its agent. Choosing another opens a new thread.")
        for agent in sorted(agents, key=lambda each: list(_AGENT_STATES).index(each.state)):
            state, tone = _AGENT_STATES[agent.state]
            popover.add_option(
                agent.title,
                partial(self.use_agent, agent),
                detail="Runs your message as a command" if agent.runs_commands else "",
                aside=state,
                aside_tone=tone,
                chosen=agent.name == thread.agent,
            )
        popover.add_divider()
        popover.add_option(
            "Add an agent…",
            lambda: on_demand.ask_for_agent(self._link, anchor, self.use_agent, host),
        )
        popover.open()

    def use_agent(self, agent: Agent) -> None:
        chore = f"Enabling {agent.title}…" if agent.state == "disabled" else "Checking…"
        self._watch.do(chore, self._use_agent(agent))

    async def _use_agent(self, agent: Agent) -> None:
        assert self._watch.activity
        thread = self._watch.activity.thread
        if agent.name != thread.agent and thread.runs:
            request = NewThread(
                project=thread.project, host=thread.host, agent=agent.name, manager=thread.manager
            )
            self.thread_created.emit((await self._link.call(operations.THREAD_NEW, request)).id)
        elif agent.name != thread.agent:
            await self._update(agent=agent.name)
        if agent.state == "disabled":
            enable = ChangeAgent(agent=agent.name, host=agent.host)
            await self._link.call(operations.AGENT_ENABLE, enable)

    def offer_models(self, anchor: QWidget) -> None:
        preflight, activity = self._watch.preflight, self._watch.activity
        if preflight is None or activity is None:
            return
        agent, thread = preflight.agent, activity.thread
        popover = Popover(anchor, "Model")
        popover.add_heading("Model")
        is_long = len(preflight.models) > _MODELS_WITHOUT_FILTER
        search = add_filter(popover, "Filter the models") if is_long else None
        if preflight.route:
            default = preflight.models[0].name if preflight.models else ""
        else:
            default = agent.default_model or ""
        popover.add_option(
            "The route's default" if preflight.route and default else f"Let {agent.title} choose",
            partial(self._change, model=""),
            aside=default,
            chosen=thread.model is None,
        )
        for model in preflight.models:
            choose = partial(self._change, model=model.id)
            popover.add_option(
                model.name, choose, detail=model.description, chosen=model.id == thread.model
            )
        if preflight.takes_any_model:
            listed = {None, *(model.id for model in preflight.models)}
            popover.add_option(
                "Another model…",
                partial(self._ask_for_model, anchor, thread.model or ""),
                aside="" if thread.model in listed else thread.model or "",
                chosen=thread.model not in listed,
            )
        for option in activity.options or agent.options:
            popover.add_divider()
            popover.add_heading(option.name)
            for choice in option.choices:
                popover.add_option(
                    choice.name,
                    partial(self._change, options={option.id: choice.id}),
                    detail=choice.description,
                    chosen=choice.id == thread.options.get(option.id, option.value),
                )
        if search:
            popover.add(column(STRETCH))
        popover.open()
        if search:
            search.setFocus()

    def offer_routes(self, anchor: QWidget) -> None:
        if (preflight := self._watch.preflight) is None:
            return
        agent = preflight.agent
        popover = Popover(anchor, "Route", width=420)
        popover.add_heading(f"How {agent.title} reaches its model")
        popover.add_option(
            "Its own sign-in",
            partial(self._change, route=""),
            detail="The account and settings that it has in a terminal.",
            aside="not signed in" if agent.state == "signed_out" else "",
            aside_tone="warning",
            chosen=preflight.route is None,
        )
        for route in preflight.routes:
            if route.works:
                choose = partial(self._change, route=route.name)
                chosen = route.name == preflight.route
                popover.add_option(route.name, choose, detail=route.note, chosen=chosen)
        popover.add_divider()
        if unfit := [route for route in preflight.routes if not route.works]:
            popover.add_heading(f"Not for {agent.title}")
            for route in unfit:
                popover.add_note(route.note if agent.route_apis else route.name)
            popover.add_divider()
        if agent.route_apis:
            popover.add_option(
                "Add a route…",
                partial(
                    on_demand.ask_for_route,
                    self._link,
                    anchor,
                    self._use_route,
                    api=agent.route_apis[0],
                ),
                detail="A company gateway, or a local model server.",
            )
        else:
            popover.add_note(f"Treadle knows no way to point {agent.title} at a route.")
        popover.open()

    def _use_route(self, route: Route) -> None:
        self._change(route=route.name)

    def _ask_for_model(self, anchor: QWidget, current: str) -> None:
        ask_for_name(
            self._link,
            anchor,
            "Use another model",
            current,
            lambda name: self._update(model=name.strip()),
        )

    def offer_hosts(self, anchor: QWidget) -> None:
        on_demand.offer_hosts(self._watch, self._overview, anchor)

    def offer_workspaces(self, anchor: QWidget) -> None:
        self._link.spawn(
            on_demand.WorkspaceChooser(self._watch, self._overview, anchor).open(), self
        )

    def offer_authorities(self, anchor: QWidget) -> None:
        if (preflight := self._watch.preflight) is None:
            return
        agent = preflight.agent
        popover = Popover(anchor, "Authority", width=440)
        popover.add_heading(f"What {agent.title} may do unasked")
        for authority in AUTHORITIES:
            enforcement = agent.authorities.get(authority)
            popover.add_option(
                wording.AUTHORITY_NAMES[authority],
                partial(self._change, authority=authority),
                detail=wording.AUTHORITY_MEANINGS[authority],
                aside=wording.ENFORCEMENTS[enforcement] if enforcement else "not supported",
                aside_tone="muted" if enforcement else "danger",
                chosen=authority == preflight.authority,
            )
        if self._watch.activity and self._watch.activity.live:
            popover.add_divider()
            popover.add_note("A change applies from the next run.")
        popover.open()

    def _change(self, **settings: Any) -> None:
        self._watch.do("Checking…", self._update(**settings))

    async def _update(self, **settings: Any) -> None:
        request = UpdateThread(thread=self._watch.thread_id, **settings)
        await self._link.call(operations.THREAD_UPDATE, request)
