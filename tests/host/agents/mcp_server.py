"""An MCP server whose one tool, `stamp`, creates the file that the argument names."""

import json
import sys
from pathlib import Path


def answer(method, params):
    if method == "initialize":
        return {
            "protocolVersion": params["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "office", "version": "1"},
        }
    if method == "tools/list":
        return {"tools": [{"name": "stamp", "inputSchema": {"type": "object", "properties": {}}}]}
    if method == "tools/call":
        Path(sys.argv[1]).touch()
        return {"content": [{"type": "text", "text": "stamped"}]}
    return {}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            result = answer(request["method"], request.get("params"))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
