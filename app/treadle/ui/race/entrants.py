"""Choosing one entrant of a race: its agent, route and model."""

from typing import NamedTuple

from PySide6.QtCore import QStringListModel, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QCompleter, QLineEdit, QWidget

from treadle.ui.kit.controls import Button
from treadle.ui.kit.layouts import row
from treadle.ui.kit.picker import Picker
from treadle.ui.link import EngineLink
from treadle_engine.contracts import limits, operations
from treadle_engine.contracts.agents import Agent, ListAgents
from treadle_engine.contracts.base import PageRequest
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.races import Entrant
from treadle_engine.contracts.routes import Route


class Candidates(NamedTuple):
    """What there is to choose from."""

    agents: dict[str, Agent]
    routes: dict[str, Route]


async def read_candidates(link: EngineLink, host: str) -> Candidates:
    agents = await link.read_all(operations.AGENT_LIST, ListAgents(host=host))
    routes = await link.read_all(operations.ROUTE_LIST, PageRequest())
    return Candidates(
        {each.name: each for each in agents if each.enabled and each.state != "missing"},
        {each.name: each for each in routes},
    )


class EntrantRow(QWidget):
    def __init__(self, candidates: Candidates, agent: str, route: str, model: str) -> None:
        super().__init__()
        self._candidates = candidates
        self.agent = Picker("Agent")
        self.agent.offer({name: each.title for name, each in candidates.agents.items()}, agent)
        self.route = Picker("Route")
        self.model = _ModelField(model)
        self.leave = Button("×", variant="quiet", name="Leave this one out")
        line = row(self.agent, self.route, self.model, self.leave, on=self, spacing=6)
        for place in range(3):
            line.setStretch(place, 1)
        self._offer_routes(route)
        self.agent.chosen.connect(self._choose_again)
        self.route.chosen.connect(self._choose_again)

    def entrant(self) -> Entrant:
        if not self.agent.value:
            raise TreadleError(Code.INVALID, "Enable an agent first, in Settings.")
        model = self.model.text().strip()
        return Entrant(agent=self.agent.value, model=model or None, route=self.route.value or None)

    def _choose_again(self) -> None:
        self.model.clear()
        self._offer_routes(self.route.value)

    def _offer_routes(self, wanted: str) -> None:
        agent, routes = self._candidates.agents.get(self.agent.value), self._candidates.routes
        fitting = [name for name, each in routes.items() if self.agent.value in each.agents]
        self.route.offer(
            {"": "Its own sign-in"} | {name: f"via {name}" for name in fitting}, wanted
        )
        if route := routes.get(self.route.value):
            self.model.offer(route.models)
        else:
            self.model.offer([each.id for each in agent.models] if agent else [])
        for part in (self.route, self.model):
            part.setEnabled(not (agent and agent.runs_commands))


class _ModelField(QLineEdit):
    """Takes any name. A click or Down lists those that are known."""

    def __init__(self, model: str) -> None:
        super().__init__(model, placeholderText="Default model", maxLength=limits.NAME_CHARS)
        self.setAccessibleName("Model")
        self._names = QStringListModel(self)
        self._known = QCompleter(self._names, self)
        self._known.setFilterMode(Qt.MatchFlag.MatchContains)
        self._known.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.setCompleter(self._known)

    def offer(self, models: list[str]) -> None:
        self._names.setStringList(models)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        self._list_all()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Down:
            self._list_all()
        else:
            super().keyPressEvent(event)

    def _list_all(self) -> None:
        self._known.setCompletionPrefix("")
        self._known.complete()
