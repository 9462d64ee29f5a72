"""Waits for messages, and answers each with the number of words in it.

    TREADLE_TOKEN=SECRET python answer_requests.py DATA_FOLDER

The secret is the one that `treadle client add` showed.
"""

import json
import os
import sys
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

GONE = "Treadle's engine is not running. Start it, and then this script."

try:
    URL = json.loads((Path(sys.argv[1]) / "endpoint.json").read_text())["url"]
except FileNotFoundError:
    sys.exit(GONE)
HEADERS = {"Authorization": f"Bearer {os.environ['TREADLE_TOKEN']}"}
# The engine is on this machine, so the secret must not go to a proxy.
OPENER = build_opener(ProxyHandler({}))


class Refused(Exception):
    """Its arguments are the code and the sentence."""


def call(operation: str, **fields: object) -> Any:
    request = Request(f"{URL}/v1/{operation}", json.dumps(fields).encode(), HEADERS)
    try:
        with OPENER.open(request) as response:
            return json.load(response)
    except HTTPError as refusal:
        error = json.load(refusal)["error"]
        raise Refused(error["code"], error["message"]) from None
    except (OSError, HTTPException):
        sys.exit(GONE)


def handle(claim: str, message: dict[str, Any]) -> None:
    # Answering a reply would keep two such scripts talking for ever.
    if message["reply_to"]:
        call("message.acknowledge", message=message["id"], claim=claim)
        return
    # From here on Treadle never offers it again by itself, even if this script dies.
    call("claim.intend", claim=claim, messages=[message["id"]])
    # Work that takes minutes calls claim.renew as it goes.
    answer = f"Words: {len(message['text'].split())}"
    call("message.reply", message=message["id"], claim=claim, text=answer)


def main() -> None:
    while True:
        claim = call("message.wait", limit=1)["claim"]
        try:
            if claim:
                handle(claim["id"], claim["messages"][0])
        except Refused as refusal:
            # A message that was cancelled meanwhile is no reason to stop.
            print(refusal.args[1], file=sys.stderr)


if __name__ == "__main__":
    try:
        main()
    except Refused as refusal:
        sys.exit(refusal.args[1])
