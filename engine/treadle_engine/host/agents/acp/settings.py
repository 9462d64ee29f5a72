"""A session's mode, model and options, which agents offer in up to three different forms."""

from dataclasses import dataclass

from treadle_engine.contracts.agents import Choice, SessionOption
from treadle_engine.host.agents.wire import Json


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
    def __init__(self) -> None:
        self.mode: Setting | None = None
        self.model: Setting | None = None
        self.others: dict[str, Setting] = {}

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
            for other in self.others.values()
        ]

    def _read_options(self, options: list[Json]) -> None:
        self.others = {}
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
                    self.others[setting.id] = setting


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
