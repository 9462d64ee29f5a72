"""Treadle's own four tools, as they appear among an ACP agent's tool calls."""

import json
import re
from string import Template
from typing import Any

from acp import schema

from treadle_engine.contracts.agents import AgentProfile
from treadle_engine.contracts.tools import TOOL_SERVER, TOOLS

_TOOL = f"({'|'.join(TOOLS)})"
_NAMED = re.compile(rf"{TOOL_SERVER}\W?_*{_TOOL}|^{_TOOL}\b")


def named_tool(update: schema.ToolCallUpdate) -> str | None:
    """The tool that a call seems to be of. A model can imitate this, so it allows nothing."""
    if update.kind not in (None, "other", "read"):
        return None
    return _tool_in(update.title or "") or _tool_in(update.tool_call_id)


def scripted_tool(update: schema.ToolCallUpdate) -> str | None:
    """Some agents reach MCP tools only from a script, whose output may then be their result."""
    return _tool_in(json.dumps(update.raw_input))


def _tool_in(text: str) -> str | None:
    found = _NAMED.search(text)
    return found and (found[1] or found[2])


def is_proven(update: schema.ToolCallUpdate, profile: AgentProfile) -> bool:
    """Whether the agent's program, and not its model, says that a call is of one of the four."""
    proof = Template(json.dumps(profile.tools.proof))
    return bool(profile.tools.proof) and any(
        _holds(update.field_meta, json.loads(proof.substitute(tool=tool))) for tool in TOOLS
    )


def _holds(value: Any, part: Any) -> bool:
    if not isinstance(part, dict):
        return bool(value == part)
    return isinstance(value, dict) and all(_holds(value.get(key), part[key]) for key in part)
