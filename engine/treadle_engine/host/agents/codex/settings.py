"""The models and options that Codex offers."""

from treadle_engine.contracts.agents import Choice, SessionOption
from treadle_engine.host.agents.wire import Json

EFFORT = "effort"
MODE = "mode"

_MODES = [
    Choice(id="default", name="Default"),
    Choice(id="plan", name="Plan", description="Ask questions and agree on a plan first."),
]


def model_choices(models: list[Json]) -> list[Choice]:
    return [
        Choice(
            id=model["id"],
            name=model.get("displayName") or model["id"],
            description=model.get("description") or "",
        )
        for model in models
        if not model.get("hidden")
    ]


def session_options(models: list[Json], model: str | None, chosen: Json) -> list[SessionOption]:
    """The reasoning efforts differ by model. One that Codex does not list offers none."""
    options = [
        SessionOption(id=MODE, name="Mode", value=chosen.get(MODE, "default"), choices=_MODES)
    ]
    entry = next((entry for entry in models if entry["id"] == model), {})
    efforts = [
        Choice(
            id=effort["reasoningEffort"],
            name=effort["reasoningEffort"].capitalize(),
            description=effort.get("description") or "",
        )
        for effort in entry.get("supportedReasoningEfforts", ())
    ]
    if efforts:
        value = chosen.get(EFFORT) or entry.get("defaultReasoningEffort")
        options.append(SessionOption(id=EFFORT, name="Reasoning", value=value, choices=efforts))
    return options


def usable_choices(options: list[SessionOption], wanted: dict[str, str]) -> dict[str, str]:
    """A thread may keep an effort from another model, which the provider would refuse."""
    offered = {(option.id, choice.id) for option in options for choice in option.choices}
    return {name: value for name, value in wanted.items() if (name, value) in offered}
