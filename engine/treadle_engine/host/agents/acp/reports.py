"""What an ACP agent says beside the conversation: usage, commands, notices and a turn's end."""

from acp import schema

from treadle_engine.contracts.agents import SlashCommand
from treadle_engine.contracts.base import Problem
from treadle_engine.contracts.errors import Code
from treadle_engine.contracts.events import (
    AgentEvent,
    NoteAdded,
    SessionUpdated,
    TurnEnded,
    UsageUpdated,
)
from treadle_engine.contracts.evidence import Usage
from treadle_engine.host.agents.adapter import unknown_event
from treadle_engine.host.agents.titles import one_line
from treadle_engine.host.agents.wire import Json

_HOUSEKEEPING = {"user_message_chunk", "session_info_update", "prompt_suggestions_update"}
_CUT_SHORT = {
    "max_tokens": "The model reached its limit of output tokens before it had finished.",
    "max_turn_requests": "The agent reached its limit of model requests for one turn.",
    "refusal": "The model refused to go on.",
    "": "The agent ended its turn without saying how it went.",
}


def read_report(update: Json) -> AgentEvent | None:
    kind = update["sessionUpdate"]
    match kind:
        case "usage_update":
            return UsageUpdated(usage=_usage(schema.UsageUpdate.model_validate(update)))
        case "available_commands_update":
            commands = [
                SlashCommand(name=entry["name"], description=one_line(entry.get("description", "")))
                for entry in update["availableCommands"]
            ]
            return SessionUpdated(commands=commands)
        case "notice":
            text = f"{update['title']}\n{update.get('description') or ''}".strip()
            severity = update.get("severity")
            return NoteAdded(
                level=severity if severity in ("warning", "error") else "info", text=text
            )
    return None if kind in _HOUSEKEEPING else unknown_event(kind, update)


def turn_ended(stop_reason: str) -> TurnEnded:
    if stop_reason == "end_turn":
        return TurnEnded(outcome="succeeded")
    if stop_reason == "cancelled":
        return TurnEnded(outcome="cancelled")
    message = _CUT_SHORT.get(stop_reason, f"The agent ended its turn with {stop_reason!r:.100}.")
    return TurnEnded(outcome="failed", error=Problem(code=Code.AGENT_FAILED, message=message))


def _usage(update: schema.UsageUpdate) -> Usage:
    return Usage(
        context_used=update.used,
        context_size=update.size,
        cost=update.cost.amount if update.cost else None,
        currency=update.cost.currency if update.cost else None,
    )
