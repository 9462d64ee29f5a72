"""The tools as they are listed to a model."""

from functools import cache
from typing import Any

from treadle_engine.contracts.tools import TOOLS

# What every provider accepts. The engine checks the rest, and says what is wrong.
_PORTABLE = ("type", "description", "enum", "minimum", "maximum")


@cache
def tool_specs() -> list[dict[str, Any]]:
    specs = []
    for name, request in TOOLS.items():
        schema = request.model_json_schema()
        properties = {field: _plain(each) for field, each in schema["properties"].items()}
        inputs = {"type": "object", "properties": properties}
        if required := schema.get("required"):
            inputs["required"] = required
        specs.append({"name": name, "description": schema["description"], "inputSchema": inputs})
    return specs


def _plain(field: dict[str, Any]) -> dict[str, Any]:
    """With no union: a field that may be null is simply left out by the model."""
    kinds: list[dict[str, Any]] = field.get("anyOf", [])
    kind = next((each for each in kinds if each["type"] != "null"), {})
    return {key: value for key, value in (kind | field).items() if key in _PORTABLE}
