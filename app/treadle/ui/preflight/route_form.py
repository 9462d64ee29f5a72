"""The sheets that add a route, change it, and take its key."""

import re
from collections.abc import Callable
from typing import Any

from pydantic import ValidationError
from PySide6.QtWidgets import QGridLayout, QLineEdit, QWidget

from treadle.ui.kit.controls import SMALL, ElidedLabel, paragraph, restyle
from treadle.ui.kit.layouts import column, row
from treadle.ui.kit.segments import Segments
from treadle.ui.kit.sheet import Sheet, captioned
from treadle.ui.kit.switch import Switch
from treadle.ui.link import EngineLink
from treadle_engine.contracts import limits, operations
from treadle_engine.contracts.agents import Agent, ListAgents
from treadle_engine.contracts.base import PageRequest, Request
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.routes import API_NAMES, AddRoute, KeyringStatus, ModelApi, Route

_MISTAKES = {
    "name": "Give it a name of up to 64 letters, digits, dots and dashes, with no spaces.",
    "url": "That address is too long.",
    "apis": "Switch on at least one API that the endpoint speaks.",
    "models": f"A route lists up to 1,000 models, of up to {limits.NAME_CHARS} characters each.",
    "secret": "Paste the key, and nothing else.",
    "key_variable": "Give the name of the variable, such as GATEWAY_KEY, and not the key itself.",
}
_NO_VARIABLE = "Name the variable that holds the key, or choose No key."
_KEY_SOURCES = {"keyring": "In the keyring", "variable": "From a variable", "none": "No key"}
_KEY_NOTES = {
    "keyring": "The key goes to your system's keyring, and into none of Treadle's files.",
    "variable": "Treadle reads it from your login shell whenever an agent needs it.",
    "none": "For a server that asks for none, such as one on this computer.",
}


class KeyFields(QWidget):
    def __init__(self, keyring: KeyringStatus, route: Route | None, *, may_keep: bool) -> None:
        super().__init__()
        self._keyring = keyring
        self._may_keep = may_keep and route is not None and route.key_source == "keyring"
        source = "keyring" if keyring.available else "variable"
        self._source = Segments(
            "Key", _KEY_SOURCES, route.key_source if route and may_keep else source
        )
        self._secret = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self._secret.setAccessibleName("Key")
        self._secret.setPlaceholderText("Unchanged" if self._may_keep else "Paste the key")
        self._variable = QLineEdit(route.key_variable or "" if route else "")
        self._variable.setAccessibleName("Variable")
        self._variable.setPlaceholderText("GATEWAY_KEY")
        self._variable.textEdited.connect(lambda: restyle(self._variable, "mistaken", False))
        self._note = paragraph(tone="muted", scale=SMALL)
        fields = row(self._source, self._secret, self._variable)
        fields.setStretch(1, 1)
        fields.setStretch(2, 1)
        captioned("Key", fields, self._note, on=self)
        self._source.chosen.connect(self._show_source)
        self._show_source()

    def values(self) -> dict[str, str | bool]:
        if self._source.value == "variable":
            name = self._variable.text().strip().removeprefix("$")
            if not name:
                restyle(self._variable, "mistaken", True)
                self._variable.setFocus()
                raise TreadleError(Code.INVALID, _NO_VARIABLE)
            return {"key_variable": name}
        if self._source.value == "none":
            return {"no_key": True}
        if self._may_keep and not self._secret.text():
            return {}
        return {"secret": self._secret.text()}

    def _show_source(self) -> None:
        source = self._source.value
        self._secret.setVisible(source == "keyring")
        self._variable.setVisible(source == "variable")
        self.setFocusProxy(self._variable if source == "variable" else self._secret)
        lacking = not self._keyring.available and source != "none"
        self._note.setText(self._keyring.message if lacking else _KEY_NOTES[source])
        restyle(self._note, "tone", "warning" if lacking else "muted")


def ask_for_route(
    link: EngineLink,
    parent: QWidget,
    saved: Callable[[Route], object],
    *,
    route: Route | None = None,
    api: ModelApi | None = None,
) -> None:
    """Change `route`, or add one that speaks `api`: by default what the enabled agents need."""
    link.spawn(_open_form(link, parent, saved, route, api), parent)


async def _open_form(
    link: EngineLink,
    parent: QWidget,
    saved: Callable[[Route], object],
    route: Route | None,
    api: ModelApi | None,
) -> None:
    keyring = await link.call(operations.KEYRING_STATUS, Request())
    agents = await link.read_all(operations.AGENT_LIST, ListAgents())
    sheet = Sheet(link, parent, f"Edit {route.name}" if route else "Add a route", width=660)
    name = None if route else sheet.add_line("Name", placeholder="gateway")
    url = sheet.add_line("Address", route.url if route else "", "http://localhost:8080/v1")
    needed = [api] if api else _needed_by(agents)
    switches = _add_apis(sheet, agents, route.apis if route else needed)
    key = KeyFields(keyring, route, may_keep=True)
    sheet.body.addWidget(key)
    hint = "Separated by commas, the default first. Leave it empty to allow any."
    models = sheet.add_line("Models", placeholder=hint)
    models.setMaxLength(2**20)
    models.setText(", ".join(route.models if route else []))
    models.setCursorPosition(0)

    async def save() -> None:
        request = route_request(
            route,
            **({"name": name.text().strip()} if name else {}),
            url=url.text(),
            apis=[each for each, switch in switches.items() if switch.isChecked()],
            models=[model for model in re.split(r"\s*[,\n]\s*", models.text().strip()) if model],
            **key.values(),
        )
        saved(await link.call(operations.ROUTE_ADD, request))

    sheet.add_submit("Save" if route else "Add", save)
    sheet.open()


def _needed_by(agents: list[Agent]) -> list[ModelApi]:
    needed = [agent.route_apis[0] for agent in agents if agent.enabled and agent.route_apis]
    return needed or ["openai-chat"]


def _add_apis(sheet: Sheet, agents: list[Agent], spoken: list[ModelApi]) -> dict[ModelApi, Switch]:
    switches = {api: Switch(name, api in spoken) for api, name in API_NAMES.items()}
    grid = QGridLayout()
    grid.setSpacing(8)
    for place, (api, switch) in enumerate(switches.items()):
        users = ", ".join(agent.title for agent in agents if api in agent.route_apis)
        switch.setAccessibleDescription(users)
        detail = ElidedLabel(users or "No agent uses it", "muted", scale=SMALL)
        words = column(ElidedLabel(API_NAMES[api]), detail, spacing=0)
        grid.addLayout(row(switch, words), *divmod(place, 2))
        grid.setColumnStretch(place % 2, 1)
    sheet.body.addLayout(captioned("APIs that it speaks", grid))
    return switches


def ask_for_key(link: EngineLink, parent: QWidget, name: str) -> None:
    link.spawn(_open_key_form(link, parent, name), parent)


async def _open_key_form(link: EngineLink, parent: QWidget, name: str) -> None:
    keyring = await link.call(operations.KEYRING_STATUS, Request())
    routes = await link.read_all(operations.ROUTE_LIST, PageRequest())
    if (route := next((each for each in routes if each.name == name), None)) is None:
        raise TreadleError(Code.NOT_FOUND, f"The route “{name}” was removed.")
    sheet = Sheet(link, parent, f"The key of {name}", f"It is sent to {route.url}.", width=600)
    key = KeyFields(keyring, route, may_keep=False)
    sheet.body.addWidget(key)
    sheet.add_submit(
        "Save", lambda: link.call(operations.ROUTE_ADD, route_request(route, **key.values()))
    )
    key.setFocus()
    sheet.open()


def route_request(route: Route | None, **changes: Any) -> AddRoute:
    """A refusal says what to put right, and never repeats what was typed: it may be a key."""
    kept = route.model_dump(include={"name", "url", "apis", "models"}) if route else {}
    try:
        return AddRoute(**kept | changes, replace=route is not None)
    except ValidationError as error:
        raise TreadleError(Code.INVALID, _MISTAKES[str(error.errors()[0]["loc"][0])]) from None
