"""A session's mode, model and options, which agents offer in up to three different forms."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from treadle_engine.contracts.agents import Choice, SessionOption
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.events import NoteAdded, SessionUpdated
from treadle_engine.host.agents.adapter import Emit
from treadle_engine.host.agents.failures import explain
from treadle_engine.host.agents.wire import Json, RpcError


@dataclass
class Setting:
    id: str
    name: str
    value: str | None
    choices: list[Choice]
    method: str
    """The request that changes it, with `params` and the new value under `value_key`."""
    params: Json
    value_key: str

    def offers(self, value: str) -> bool:
        return any(choice.id == value for choice in self.choices)


class Settings:
    def __init__(self, call: Callable[[str, Json], Awaitable[Json]], emit: Emit) -> None:
        self._call = call
        self._emit = emit
        self._chosen_mode: str | None = None
        self.mode: Setting | None = None
        self.model: Setting | None = None
        self._others: dict[str, Setting] = {}

    def read(self, reply: Json) -> None:
        """Config options are the newer form, so they win over `modes` and `models`."""
        if modes := reply.get("modes"):
            choices = [_choice(mode, "id") for mode in modes["availableModes"]]
            current = modes["currentModeId"]
            self.mode = Setting("mode", "Mode", current, choices, "session/set_mode", {}, "modeId")
        if models := reply.get("models"):
            choices = [_choice(model, "modelId") for model in models["availableModels"]]
            current = models.get("currentModelId")
            method = "session/set_model"
            self.model = Setting("model", "Model", current, choices, method, {}, "modelId")
        if reply.get("configOptions") is not None:
            self._read_options(reply["configOptions"])

    def options(self) -> list[SessionOption]:
        """Without the mode, which is how the authority is put to the agent."""
        return [
            SessionOption(id=other.id, name=other.name, value=other.value, choices=other.choices)
            for other in self._others.values()
        ]

    async def choose_model(self, model: str) -> None:
        setting = self.model
        if setting is None:
            raise TreadleError(Code.MODEL_UNSUPPORTED, "This agent offers no choice of model.")
        try:
            if setting.value != model:
                await self._change(setting, model)
        except RpcError as error:
            message = f"The agent cannot use the model {model}: {explain(error).message}"
            raise TreadleError(Code.MODEL_UNSUPPORTED, message) from error

    async def choose_options(self, options: dict[str, str]) -> None:
        for name, value in options.items():
            setting = self._others.get(name)
            if setting is None or not setting.offers(value):
                text = f"The agent does not offer {name} = {value}, so its own setting applies."
                self._emit(NoteAdded(level="warning", text=text))
            elif setting.value != value:
                await self._change(setting, value)

    async def choose_mode(self, mode: str | None) -> None:
        if mode is None:
            return
        setting = self.mode
        problem = f"The agent cannot enter its mode {mode}, which this authority needs"
        if setting is None or not setting.offers(mode):
            raise TreadleError(Code.AUTHORITY_UNSUPPORTED, f"{problem}.")
        try:
            await self._change(setting, mode)
        except RpcError as error:
            message = f"{problem}: {explain(error).message}"
            raise TreadleError(Code.AUTHORITY_UNSUPPORTED, message) from error
        self._chosen_mode = mode

    async def restore_mode(self) -> None:
        if self._chosen_mode and self.mode and self.mode.value != self._chosen_mode:
            await self._change(self.mode, self._chosen_mode)

    def changed(self, update: Json, *, warns: bool) -> None:
        """By the agent itself."""
        before, chosen = self.mode and self.mode.value, self._chosen_mode
        self.read(update)
        if "configOptions" in update:
            self._emit(SessionUpdated(options=self.options()))
        elif self.mode:
            self.mode.value = update["currentModeId"]
        if warns and chosen and self.mode and self.mode.value not in (before, chosen):
            text = f"The agent went into its mode {self.mode.value}. Treadle sets {chosen} again "
            self._emit(NoteAdded(level="warning", text=f"{text}before the next message."))

    async def _change(self, setting: Setting, value: str) -> None:
        reply = await self._call(setting.method, setting.params | {setting.value_key: value})
        setting.value = value
        self.read(reply)

    def _read_options(self, options: list[Json]) -> None:
        self._others = {}
        for option in options:
            if option.get("type") != "select":
                continue
            setting = _from_option(option)
            match option.get("category") or option["id"]:
                case "mode":
                    self.mode = setting
                case "model":
                    self.model = setting
                case _:
                    self._others[setting.id] = setting


def _from_option(option: Json) -> Setting:
    entries = [entry for group in option["options"] for entry in group.get("options", [group])]
    return Setting(
        id=option["id"],
        name=option["name"],
        value=option.get("currentValue"),
        choices=[_choice(entry, "value") for entry in entries],
        method="session/set_config_option",
        params={"configId": option["id"]},
        value_key="value",
    )


def _choice(entry: Json, key: str) -> Choice:
    name = entry.get("name") or entry[key]
    return Choice(id=entry[key], name=name, description=entry.get("description") or "")
