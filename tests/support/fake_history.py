"""An ACP agent whose sessions are described in a file, for faults and load. Stdlib only.

Its one argument is that JSON file, which is read at each request and may hold:
    sessions   what `session/list` gives, two a page
    replay     the updates that `session/load` sends. One with `times` is sent that often
    version    what it calls its version
    close      false: it offers no `session/close`
    hang       a method that it never answers
    fail       a method that it refuses

Each request is added to the file of the same name with `.log`.
"""

import json
import sys
import uuid
from pathlib import Path

COMMAND = [sys.executable, "-I", "-S", str(Path(__file__).resolve())]


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def update(session, body):
    send(method="session/update", params={"sessionId": session, "update": body})


def chunk(kind, text, **fields):
    content = {"type": "text", "text": text}
    return {"sessionUpdate": f"{kind}_chunk", "content": content, **fields}


def answer(method, params, state):
    match method:
        case "initialize":
            offered = {"list": {}, "close": {}} if state.get("close", True) else {"list": {}}
            return {
                "protocolVersion": 1,
                "agentInfo": {"name": "fake-history", "version": state.get("version", "1")},
                "agentCapabilities": {"loadSession": True, "sessionCapabilities": offered},
            }
        case "session/new":
            return {"sessionId": f"new-{uuid.uuid4().hex}"}
        case "session/list":
            start, sessions = int(params.get("cursor") or 0), state.get("sessions", [])
            following = str(start + 2) if start + 2 < len(sessions) else None
            return {"sessions": sessions[start : start + 2], "nextCursor": following}
        case "session/load":
            for body in state.get("replay", []):
                for number in range(body.get("times", 0)):
                    update(params["sessionId"], body | {"messageId": str(number)})
                if "times" not in body:
                    update(params["sessionId"], body)
        case "session/prompt":
            update(params["sessionId"], chunk("agent_message", "ok"))
            return {"stopReason": "end_turn"}
    return {}


def main(path):
    for line in sys.stdin:
        request, state = json.loads(line), json.loads(path.read_text())
        method = request.get("method")
        if "id" not in request or method == state.get("hang"):
            continue
        if method == state.get("fail"):
            send(id=request["id"], error={"code": -32603, "message": "The index is broken."})
            continue
        result = answer(method, request["params"], state)
        with path.with_suffix(".log").open("a") as log:
            log.write(json.dumps(request | {"result": result}) + "\n")
        send(id=request["id"], result=result)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
