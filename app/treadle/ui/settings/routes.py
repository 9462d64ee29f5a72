"""The routes: which agents each one serves, and whether its endpoint answers."""

from functools import partial

from PySide6.QtWidgets import QWidget

from treadle.ui import wording
from treadle.ui.kit.controls import Button
from treadle.ui.kit.entries import Entries, Entry
from treadle.ui.kit.layouts import STRETCH, row
from treadle.ui.kit.sheet import Sheet
from treadle.ui.link import EngineLink, Follower
from treadle.ui.preflight.route_form import ask_for_route, route_request
from treadle.ui.settings.page import Caution, page
from treadle_engine.contracts import operations
from treadle_engine.contracts.agents import ListAgents
from treadle_engine.contracts.base import PageRequest, Request
from treadle_engine.contracts.routes import ChangeRoute, Route, ShowRoute

Listed = tuple[Route, list[str]]
"""A route, and the titles of the agents that can use it."""


def routes_page(link: EngineLink) -> QWidget:
    routes, no_keyring = RouteList(link), Caution()

    async def read_keyring() -> None:
        keyring = await link.call(operations.KEYRING_STATUS, Request())
        no_keyring.say("" if keyring.available else keyring.message)

    link.spawn(read_keyring(), no_keyring)
    add = Button("Add a route…", lambda: ask_for_route(link, routes, lambda _: None))
    about = (
        "A route points an agent at another endpoint, such as a company gateway or a local "
        "model server. The agent's own files are not changed."
    )
    return page("Routes", about, no_keyring, routes, action=add)


class RouteList(Entries[Listed]):
    def __init__(self, link: EngineLink) -> None:
        empty = "None yet. Each agent uses its own sign-in."
        super().__init__("Routes", partial(RouteEntry, link), empty)
        self._link = link
        Follower(link, self, self._read, "routes", "agents")

    async def _read(self) -> None:
        routes = await self._link.read_all(operations.ROUTE_LIST, PageRequest())
        agents = await self._link.read_all(operations.AGENT_LIST, ListAgents())
        self.present(
            {
                route.name: (route, [agent.title for agent in agents if agent.name in route.agents])
                for route in routes
            }
        )


class RouteEntry(Entry[Listed]):
    def __init__(self, link: EngineLink) -> None:
        super().__init__(link)
        self._offered: list[str] = []
        self._testing = Button("Test", lambda: self.attempt("Asking for its models…", self._test))
        self._actions = {
            "Test": self._testing,
            "Edit": Button("Edit…", self._edit, "quiet"),
            "Remove": Button("Remove…", self._ask_to_remove, "quiet"),
        }
        for button in self._actions.values():
            self.buttons.addWidget(button)
        self._take = Button("Use these models", lambda: self.attempt("Saving…", self._take_models))
        self.lines.addLayout(row(self._take, STRETCH))
        self._take.hide()

    def present(self, thing: Listed) -> None:
        route, agents = thing
        self._route = route
        self.title.setText(route.name)
        key = {"keyring": "key in the keyring", "variable": f"key from {route.key_variable}"}
        models = wording.counted(len(route.models), "model") if route.models else "any model"
        facts = " · ".join([route.url, key.get(route.key_source, "no key"), models])
        users = f"Works with {', '.join(agents)}" if agents else "No agent speaks its API"
        self.detail.setText(f"{facts}\n{users}")
        for action, button in self._actions.items():
            button.setAccessibleName(f"{action}: {route.name}")

    async def _test(self) -> None:
        self._take.hide()
        check = await self.link.call(operations.ROUTE_CHECK, ShowRoute(route=self._route.name))
        self._offered = check.models
        self.say(check.message, "success" if check.works else "danger")
        self._take.setVisible(bool(check.models) and set(check.models) != set(self._route.models))

    async def _take_models(self) -> None:
        # The first is the default, which stays if it is still offered.
        default = self._route.models[:1]
        models = sorted(self._offered, key=lambda model: model not in default)
        await self.link.call(operations.ROUTE_ADD, route_request(self._route, models=models))
        self._testing.setFocus()
        self._take.hide()
        self.say(f"Its default model is {models[0]}.")

    def _edit(self) -> None:
        ask_for_route(self.link, self, self._forget_test, route=self._route)

    def _forget_test(self, _: Route) -> None:
        self._take.hide()
        self.say("")

    def _ask_to_remove(self) -> None:
        route = self._route
        key = " Its key is deleted from the keyring." if route.key_source == "keyring" else ""
        about = f"Threads that use it are blocked until you choose another route for them.{key}"
        sheet = Sheet(self.link, self, f"Remove {route.name}?", about, width=440)
        request = ChangeRoute(route=route.name)
        sheet.add_submit("Remove", partial(self.link.call, operations.ROUTE_REMOVE, request))
        sheet.open()
