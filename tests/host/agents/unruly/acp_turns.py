"""A turn as ACP agents tell it, and what the protocol says that such messages mean."""

from tests.host.agents.unruly.reading import ANSWER, CAUSE, End, at, is_reply_to

NAME = "acp"
SESSION = "our-session"
PROMPT = "session/prompt"
_MODEL = {"id": "model", "name": "Model", "category": "model", "type": "select"}
_MODEL |= {"currentValue": "m", "options": [{"value": "m", "name": "M"}]}
OPENING = {
    "initialize": {
        "protocolVersion": 1,
        "agentInfo": {"name": "puppet", "version": "1"},
        "agentCapabilities": {"sessionCapabilities": {"resume": {}}},
        "_meta": {"steering": {"supported": False}},
    },
    "session/new": {"sessionId": SESSION, "configOptions": [_MODEL]},
    "session/resume": {"configOptions": [_MODEL]},
}
FIRST_CALLS = ["initialize", "session/new"]
# Any of these shows that the agent has the prompt.
PROOFS = ["thought", "text", "command", "approval", "answer"]
SAMPLE_PROMPT = {"id": 2}


def transcript(prompt, turn, outcome):
    def update(kind, /, **fields):
        params = {"sessionId": SESSION, "update": {"sessionUpdate": kind, **fields}}
        return {"method": "session/update", "params": params}

    def request(name, method, **params):
        return {"id": f"{name}-{turn}", "method": method, "params": {"sessionId": SESSION} | params}

    def text(words):
        return {"type": "text", "text": words}

    command, edit = {"toolCallId": f"command-{turn}"}, {"toolCallId": f"edit-{turn}"}
    output = [{"type": "content", "content": text("built\n")}]
    diff = [{"type": "diff", "path": "a.txt", "oldText": "a\n", "newText": "b\n"}]
    options = [
        {"optionId": kind, "name": kind, "kind": kind} for kind in ("allow_once", "reject_once")
    ]
    colour = {"type": "string", "title": "Colour", "oneOf": [{"const": "red", "title": "Red"}]}
    form = {"type": "object", "properties": {"colour": colour}}
    step = {"content": "Build", "priority": "high", "status": "in_progress"}
    ends = {
        "succeeded": {"result": {"stopReason": "end_turn"}},
        "cancelled": {"result": {"stopReason": "cancelled"}},
        "failed": {"error": {"code": -32603, "message": CAUSE, "data": {"details": "Later."}}},
        "refused": {"error": {"code": -32602, "message": CAUSE}},
    }
    whole = {
        "commands": update(
            "available_commands_update",
            availableCommands=[{"name": "init", "description": "Begin"}],
        ),
        "thought": update("agent_thought_chunk", content=text("Thinking é")),
        "text": update("agent_message_chunk", content=text("Working 项目"), messageId="first"),
        "plan": update("plan", entries=[step]),
        "command": update(
            "tool_call",
            **command,
            kind="execute",
            title="make",
            status="pending",
            rawInput={"command": "make", "cwd": "."},
        ),
        "approval": request(
            "approval", "session/request_permission", toolCall=command, options=options
        ),
        "output": update("tool_call_update", **command, status="in_progress", content=output),
        "command_end": update(
            "tool_call_update",
            **command,
            status="completed",
            content=output,
            rawOutput={"exitCode": 0},
        ),
        "edit": update(
            "tool_call",
            **edit,
            kind="edit",
            title="Edit",
            content=diff,
            locations=[{"path": "a.txt"}],
        ),
        "edit_approval": request(
            "edit", "session/request_permission", toolCall=edit, options=options
        ),
        "edit_end": update("tool_call_update", **edit, status="completed"),
        "question": request(
            "question", "elicitation/create", mode="form", message="Which?", requestedSchema=form
        ),
        "withdrawal": {"method": "$/cancel_request", "params": {"requestId": f"question-{turn}"}},
        "settings": update("config_option_update", configOptions=[_MODEL]),
        "notice": update("notice", severity="warning", title="Slow", description="Retrying"),
        "answer": update("agent_message_chunk", content=text(ANSWER), messageId="last"),
        "usage": update("usage_update", used=9, size=99, cost={"amount": 0.1, "currency": "USD"}),
        "end": {"id": prompt["id"], **ends[outcome]},
    }
    names = ["end"] if outcome == "refused" else whole
    return {name: {"jsonrpc": "2.0", **whole[name]} for name in names}


def find_end(prompt, messages):
    """The first reply to the prompt ends the turn. Any result shows that the prompt arrived."""
    for place, message in enumerate(messages):
        if not is_reply_to(prompt, message):
            continue
        if message.get("error") is not None:
            return End("failed", place, cause=at(message, "error", "message"))
        reason = at(message, "result", "stopReason")
        outcome = (
            "succeeded"
            if reason == "end_turn"
            else "cancelled"
            if reason == "cancelled"
            else "failed"
        )
        return End(outcome, place, is_proof=True)
    return None


def may_prove(prompt, message):
    return "method" in message and at(message, "params", "sessionId") in (None, SESSION)


def withdrawn(message):
    return (
        at(message, "params", "requestId") if message.get("method") == "$/cancel_request" else None
    )


def allows(reply):
    return at(reply, "result", "outcome", "optionId") == "allow_once"
