"""Carries a Treadle thread. Its "agent" adds each request to TODO.md, once the user allows it.

TREADLE_TOKEN=SECRET python3 outside_carrier.py URL PROJECT
"""

import json
import os
import sys
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

URL, PROJECT = sys.argv[1:]
HTTP = build_opener(ProxyHandler({}))  # The secret must not go to a proxy.


class Stale(Exception):
    """The attempt is over, or another carrier has it."""


def call(operation, **request):
    headers = {"Authorization": f"Bearer {os.environ['TREADLE_TOKEN']}"}
    body = json.dumps(request).encode()
    try:
        with HTTP.open(Request(f"{URL}/v1/{operation}", body, headers)) as reply:
            return json.load(reply)
    except HTTPError as refusal:
        error = json.load(refusal)["error"]
        # Any other refusal ends the script, such as `not_found` once the thread is deleted.
        raise (Stale if error["code"] == "stale" else SystemExit)(error["message"]) from None


def carry(attempt):
    fence = {"attempt": attempt["id"], "epoch": attempt["epoch"]}

    def observe(*events):
        following = {"checkpoint": attempt["checkpoint"] + 1, "revision": attempt["revision"]}
        attempt.update(call("attempt.observe", **fence, **following, events=events))

    if attempt["status"] != "starting":
        # An agent with a transcript would go on from attempt["position"] instead.
        call("attempt.settle", **fence, outcome="interrupted", error="The carrier was restarted.")
        return
    prompt = call("attempt.start_turn", **fence)
    edit = {"item": "edit", "tool": "edit", "title": "Add it to TODO.md"}
    observe(
        {"type": "message_arrived", "message": prompt["message"]},
        {"type": "approval_asked", "request": "may-edit", "inside_workspace": True, **edit},
    )
    orders = {"stop": False, "decisions": []}
    while not (orders["stop"] or orders["decisions"]):
        orders = call("attempt.wait", **fence, requests=["may-edit"])
    if orders["stop"]:
        call("attempt.settle", **fence, outcome="cancelled")
        return
    answer = "I left TODO.md as it was."
    if orders["decisions"][0]["allow"]:
        observe({"type": "tool_updated", "status": "running", "paths": ["TODO.md"], **edit})
        with Path(attempt["workspace"], "TODO.md").open("a", encoding="utf-8") as todo:
            todo.write(f"- {prompt['text']}\n")
        observe({"type": "tool_updated", "item": "edit", "status": "completed"})
        answer = "It is on the list."
    observe({"type": "text_added", "item": "answer", "channel": "message", "text": answer})
    call("attempt.settle", **fence, outcome="succeeded")


def own_thread():
    """The one from an earlier start, unless the user has deleted or archived it."""
    me, cursor = call("client.show")["id"], None
    while True:
        page = call("thread.list", project=PROJECT, cursor=cursor)
        for thread in page["items"]:
            if thread["carried_by"] == me:
                return thread
        if not (cursor := page["next_cursor"]):
            return call("carrier.new_thread", project=PROJECT, title="To do")


thread = own_thread()["id"]
print(thread, flush=True)
while True:
    if started := call("attempt.start", thread=thread)["attempt"]:
        try:
            carry(call("attempt.claim", attempt=started["id"]))
        except Stale as error:
            # To claim it back would fence off the carrier that has taken over.
            live = call("attempt.start", thread=thread, timeout=0)["attempt"]
            if live and live["id"] == started["id"]:
                sys.exit(str(error))
