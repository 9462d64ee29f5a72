"""What Codex says about a turn as a whole: its plan, usage, warnings and end."""

import re

from treadle_engine.contracts.base import Problem
from treadle_engine.contracts.events import (
    AgentEvent,
    NoteAdded,
    PlanStep,
    PlanUpdated,
    TurnEnded,
    UsageUpdated,
)
from treadle_engine.contracts.evidence import Usage
from treadle_engine.host.agents.adapter import moment, unknown_event
from treadle_engine.host.agents.failures import explain, plain_text
from treadle_engine.host.agents.wire import Json, RpcError, error_object

# These repeat what other messages say, or concern features that Treadle does not use.
_HOUSEKEEPING = re.compile(
    r"(thread|account|app|skills|project|hook|fs|mcpServer|remoteControl|modelProvider|windows)/.*"
    r"|turn/(diff/updated|moderationMetadata)|model/(verification|safetyBuffering/updated)"
    r"|item/(reasoning/textDelta|fileChange/outputDelta|mcpToolCall/progress)"
    r"|item/commandExecution/terminalInteraction|deprecationNotice"
)
# Codex says this at each start on a system without bubblewrap, and then uses its own copy.
_BUNDLED_SANDBOX = "bundled bubblewrap"


def read_report(method: str, params: Json) -> AgentEvent | None:
    match method:
        case "turn/plan/updated":
            return PlanUpdated(steps=list(map(_step, params["plan"])))
        case "thread/tokenUsage/updated":
            return UsageUpdated(usage=_tokens(params["tokenUsage"]))
        case "account/rateLimits/updated":
            return _quota(params["rateLimits"])
        case "error":
            return _retry(params) if params.get("willRetry") else None
        case "warning" | "guardianWarning":
            return NoteAdded(level="warning", text=params["message"])
        case "configWarning" if _BUNDLED_SANDBOX in params["summary"]:
            return None
        case "configWarning":
            text = f"{params['summary']}\n{params.get('details') or ''}".strip()
            return NoteAdded(level="warning", text=text)
        case "model/rerouted":
            text = f"Codex used {params['toModel']} in place of {params['fromModel']}."
            return NoteAdded(level="warning", text=text)
        case "mcpServer/startupStatus/updated" if params.get("error"):
            return NoteAdded(level="warning", text=params["error"])
    return None if _HOUSEKEEPING.fullmatch(method) else unknown_event(method, params)


def turn_ended(turn: Json) -> TurnEnded:
    match turn.get("status"):
        case "completed":
            return TurnEnded(outcome="succeeded")
        case "interrupted":
            return TurnEnded(outcome="cancelled")
    error = error_object(turn.get("error") or f"The turn ended as {turn.get('status')}.")
    return TurnEnded(outcome="failed", error=_problem(error))


def _problem(error: Json) -> Problem:
    details = {"details": error.get("additionalDetails"), "info": error.get("codexErrorInfo")}
    return explain(RpcError(None, error.get("message", ""), details))


def _retry(params: Json) -> NoteAdded:
    error = params["error"]
    cause = plain_text(error.get("additionalDetails") or "")
    text = f"Waiting for the model's provider. {plain_text(error['message'])}\n{cause}".strip()
    return NoteAdded(level="warning", text=text, item=f"retry-{params.get('turnId')}")


def _step(step: Json) -> PlanStep:
    if step["status"] == "inProgress":
        return PlanStep(text=step["step"], status="in_progress")
    done = step["status"] == "completed"
    return PlanStep(text=step["step"], status="completed" if done else "pending")


def _tokens(usage: Json) -> Usage:
    return Usage(
        input_tokens=usage["total"]["inputTokens"],
        output_tokens=usage["total"]["outputTokens"],
        context_used=usage["last"]["totalTokens"],
        context_size=usage.get("modelContextWindow"),
    )


def _quota(quotas: Json) -> UsageUpdated | None:
    """The window that is nearest to being spent."""
    windows = [quotas[name] for name in ("primary", "secondary") if quotas.get(name)]
    if not windows:
        return None
    window = max(windows, key=lambda window: window["usedPercent"])
    resets_at = moment(window.get("resetsAt") or None)
    usage = Usage(quota_used_percent=window["usedPercent"], quota_resets_at=resets_at)
    return UsageUpdated(usage=usage)
