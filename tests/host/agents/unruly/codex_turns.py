"""A turn as Codex tells it, and what its protocol says that such messages mean."""

from tests.host.agents.unruly.reading import ANSWER, CAUSE, End, at, is_reply_to

NAME = "codex"
SESSION = "our-session"
PROMPT = "turn/start"
_THREAD = {
    "thread": {"id": SESSION, "modelProvider": "openai"},
    "model": "m",
    "reasoningEffort": "low",
}
_MODEL = {"id": "m", "isDefault": True, "supportedReasoningEfforts": [{"reasoningEffort": "low"}]}
OPENING = {
    "initialize": {"userAgent": "treadle/1 puppet"},
    "treadle/listMethods": {},
    "account/read": {"account": None, "requiresOpenaiAuth": False},
    "config/read": {"config": {"developer_instructions": "Be brief."}},
    "model/list": {"data": [_MODEL], "nextCursor": None},
    "thread/start": _THREAD,
    "thread/read": _THREAD,
    "thread/resume": _THREAD,
    "thread/items/list": {"data": []},
}
FIRST_CALLS = ["initialize", "config/read", "thread/start", "model/list"]
# Only the echo shows that Codex has the prompt.
PROOFS = ["echo"]
SAMPLE_PROMPT = {"id": 2, "params": {"clientUserMessageId": "message"}}


def transcript(prompt, turn, outcome):
    if outcome == "refused":
        return {"end": {"id": prompt["id"], "error": {"code": -32600, "message": CAUSE}}}

    def tell(method, **params):
        return {"method": method, "params": {"threadId": SESSION, "turnId": turn} | params}

    def of_turn(method, **fields):
        return {"method": method, "params": {"threadId": SESSION, "turn": {"id": turn} | fields}}

    def request(name, method, **params):
        return {"id": f"{name}-{turn}", **tell(method, **params)}

    def item(name, kind, **fields):
        return {"id": f"{name}-{turn}", "type": kind} | fields

    echo = item("user", "userMessage", clientId=prompt["params"]["clientUserMessageId"])
    thought = item("thought", "reasoning", summary=["Thinking é"])
    command = item("command", "commandExecution", command="/bin/bash -lc make", status="inProgress")
    done = {"status": "completed", "exitCode": 0, "aggregatedOutput": "built\n"}
    change = {"path": "a.txt", "kind": {"type": "update"}, "diff": "@@ -1 +1 @@\n-a\n+b\n"}
    edit = item("edit", "fileChange", changes=[change], status="inProgress")
    answer = item("answer", "agentMessage", text=ANSWER)
    red = {"label": "Red", "description": "Warm"}
    question = {"id": "colour", "question": "Which?", "options": [red]}
    tokens = {"inputTokens": 7, "outputTokens": 2, "totalTokens": 9}
    quota = {"primary": {"usedPercent": 5.5, "resetsAt": 1_800_000_000}}
    error = {"message": CAUSE, "codexErrorInfo": "other", "additionalDetails": "Later."}
    ends = {
        "succeeded": {"status": "completed", "error": None},
        "cancelled": {"status": "interrupted", "error": None},
        "failed": {"status": "failed", "error": error},
    }
    return {
        "reply": {"id": prompt["id"], "result": {"turn": {"id": turn, "status": "inProgress"}}},
        "start": of_turn("turn/started", status="inProgress"),
        "echo": tell("item/completed", item=echo),
        "thought": tell("item/reasoning/summaryTextDelta", itemId=thought["id"], delta="Think"),
        "thought_end": tell("item/completed", item=thought),
        "plan": tell("turn/plan/updated", plan=[{"step": "Build", "status": "inProgress"}]),
        "command": tell("item/started", item=command),
        "approval": request(
            "approval",
            "item/commandExecution/requestApproval",
            itemId=command["id"],
            command="make",
            cwd=".",
            reason="To build",
        ),
        "output": tell("item/commandExecution/outputDelta", itemId=command["id"], delta="built\n"),
        "command_end": tell("item/completed", item=command | done),
        "edit": tell("item/started", item=edit),
        "edit_approval": request("edit", "item/fileChange/requestApproval", itemId=edit["id"]),
        "edit_end": tell("item/completed", item=edit | {"status": "completed"}),
        "question": request("question", "item/tool/requestUserInput", questions=[question]),
        "withdrawal": tell("serverRequest/resolved", requestId=f"question-{turn}"),
        "tool": request("tool", "item/tool/call", tool="thread_list", arguments={"limit": 1}),
        "notice": tell("error", error=error, willRetry=True),
        "text": tell("item/agentMessage/delta", itemId=answer["id"], delta=ANSWER[:3]),
        "answer": tell("item/completed", item=answer),
        "usage": tell(
            "thread/tokenUsage/updated",
            tokenUsage={"total": tokens, "last": tokens, "modelContextWindow": 99},
        ),
        "quota": {"method": "account/rateLimits/updated", "params": {"rateLimits": quota}},
        "idle": tell("thread/status/changed", status={"type": "idle"}),
        "end": of_turn("turn/completed", **ends[outcome]),
    }


def find_end(prompt, messages):
    """A refusal of the prompt, or the completion of a turn that its reply or its echo names."""
    replied, names, completions = False, [], []
    for place, message in enumerate(messages):
        if is_reply_to(prompt, message) and not replied:
            replied = True
            if message.get("error") is not None:
                return End("failed", place, cause=at(message, "error", "message"))
            names.append(at(message, "result", "turn", "id"))
        elif "id" in message or at(message, "params", "threadId") not in (None, SESSION):
            continue
        elif message.get("method") == "turn/completed":
            completions.append(at(message, "params", "turn"))
        elif may_prove(prompt, message):
            names.append(at(message, "params", "turnId"))
        for turn in completions:
            if isinstance(at(turn, "id"), str) and turn["id"] in names:
                status = turn.get("status")
                outcome = (
                    "succeeded"
                    if status == "completed"
                    else "cancelled"
                    if status == "interrupted"
                    else "failed"
                )
                return End(outcome, place, cause=at(turn, "error", "message"))
    return None


def may_prove(prompt, message):
    item = at(message, "params", "item")
    return (
        message.get("method") == "item/completed"
        and at(item, "type") == "userMessage"
        and at(item, "clientId") == prompt["params"]["clientUserMessageId"]
    )


def withdrawn(message):
    return (
        at(message, "params", "requestId")
        if message.get("method") == "serverRequest/resolved"
        else None
    )


def allows(reply):
    return at(reply, "result", "decision") == "accept"
