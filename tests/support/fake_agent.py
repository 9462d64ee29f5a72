"""An ACP agent for faults and load, which real agents do not produce on demand. Stdlib only.

Start it with `COMMAND`, and put a script in the prompt. A prompt with no script gets "ok".

    prompt = "tidy up " + fake_script({"say": "Working"}, {"wait_for": path}, {"exit": 3})

Each step is a dict, named by its first key. Paths may be relative to the workspace.
    say: TEXT                  a message chunk
    think: TEXT                a thought chunk
    tool: COMMAND              a command call that is only reported; `output`, `status`
    ask: COMMAND               ask leave for a command, then say "allowed" or "denied"
    question: TEXT             ask by a form, with `choices`; say the answer, or "skipped"
    wait_for: PATH             wait for the file, looking `every` so often, or for a cancel
    silent: True               send nothing more until the turn is cancelled
    ignore_cancel: True        from now on ignore cancel, SIGTERM and the end of stdin
    exit: CODE                 exit at once, after writing `stderr`
    error: MESSAGE             end the turn with an error reply; `code`, or `auth: True`
    end_turn: True             reply now (or with this stop reason); later steps follow the turn
    raw: TEXT                  write this line as Latin-1, so "\\xff" is invalid UTF-8
    huge: BYTES                write a line of that length
    update: DICT               send this session update, known or not
    request: METHOD            send a request with `params`, then say its reply as JSON
    spawn: PATH                start a detached, orphaned child, whose pid goes to the file
    pid: PATH                  write the agent's own pid to the file
    clock: PATH                write the monotonic time, as the prompt has just been read
    write: PATH                write `text` to the file, without reporting it
    flood: COUNT               that many chunks of `text` ("chunk N\\n" by default), each written
                               when it is due, one every `delay` seconds. `texts` names a JSON
                               file that lists the chunks

Variables, all optional:
    FAKE_LOG         a file that gets each prompt first of all: see `logged_prompts`
    FAKE_STATE       a file of the sessions that had a prompt. Deleting it makes resume fail.
                     Without the variable, any session resumes.
    FAKE_SIGNED_OUT  while this file exists, the agent is signed out
    FAKE_PROFILE     a JSON file with any of: `name`, `version`, `models` or `modes` (ids),
                     `resume` (true; false; or "load", which first replays the updates in `replay`),
                     `steer` (false), `images` (false),
                     `commands` (slash commands, as {name: description})
"""

import base64
import json
import os
import queue
import re
import signal
import sys
import threading
import time
from pathlib import Path

COMMAND = [sys.executable, "-I", "-S", str(Path(__file__).resolve())]

MARKER = re.compile(r"FAKE:([A-Za-z0-9_=-]+):END")
AUTH_REQUIRED = -32000
# No child of a failed test runs for ever.
LIFETIME_SECONDS = 600

writing = threading.Lock()


def fake_script(*steps):
    encoded = base64.urlsafe_b64encode(json.dumps(steps, default=str).encode()).decode()
    return f"FAKE:{encoded}:END"


def logged_prompts(log):
    """Each prompt or steer in a FAKE_LOG file, as the list of its blocks' texts."""
    return [texts_of(blocks) for blocks in logged_blocks(log)]


def logged_images(log):
    """Each prompt or steer in a FAKE_LOG file, as the list of its images' (type, bytes)."""
    return [
        [(each["mimeType"], base64.b64decode(each["data"])) for each in blocks if "data" in each]
        for blocks in logged_blocks(log)
    ]


def logged_blocks(log):
    lines = Path(log).read_text().splitlines() if Path(log).exists() else []
    return [json.loads(line) for line in lines]


def texts_of(blocks):
    return [block["text"] for block in blocks if block["type"] == "text"]


def write_line(line):
    with writing:
        sys.stdout.buffer.write(line + b"\n")
        sys.stdout.buffer.flush()


def encode(**message):
    return json.dumps({"jsonrpc": "2.0", **message}).encode()


def send(**message):
    write_line(encode(**message))


def new_id():
    return os.urandom(16).hex()


def named_file(variable):
    return Path(os.environ[variable]) if variable in os.environ else None


def append(variable, line):
    if path := named_file(variable):
        with path.open("a") as file:
            file.write(line + "\n")


def write_whole(path, text):
    """A test that waits for the file never finds it half written."""
    partial = Path(f"{path}.partial")
    partial.write_text(text)
    partial.replace(path)


class Turn(threading.Thread):
    def __init__(self, agent, request):
        super().__init__(daemon=True)
        self.agent = agent
        self.request = request
        self.session = request["params"]["sessionId"]
        self.cancelled = threading.Event()
        self.replied = False

    def run(self):
        scripts = MARKER.findall(texts_of(self.request["params"]["prompt"])[-1])
        steps = json.loads(base64.urlsafe_b64decode(scripts[-1])) if scripts else [{"say": "ok"}]
        for step in steps:
            if self.cancelled.is_set():
                break
            (name, value), *options = step.items()
            getattr(self, f"step_{name}")(value, **dict(options))
        self.step_end_turn("cancelled" if self.cancelled.is_set() else True)

    def reply(self, **reply):
        if not self.replied:
            self.replied = True
            send(id=self.request["id"], **reply)

    def call(self, method, params):
        request_id = new_id()
        replies = self.agent.replies[request_id] = queue.SimpleQueue()
        send(id=request_id, method=method, params={"sessionId": self.session, **params})
        return replies.get()

    def begin_tool(self, command):
        call = {"toolCallId": new_id()}
        details = {"kind": "execute", "title": command, "rawInput": {"command": command}}
        self.step_update({"sessionUpdate": "tool_call", **call, **details})
        return call

    def end_tool(self, call, status, output=""):
        content = [{"type": "content", "content": {"type": "text", "text": output}}]
        update = {"sessionUpdate": "tool_call_update", "status": status, "content": content}
        self.step_update(call | update)

    def step_update(self, update):
        send(method="session/update", params={"sessionId": self.session, "update": update})

    def step_say(self, text, kind="agent_message_chunk"):
        self.step_update({"sessionUpdate": kind, "content": {"type": "text", "text": text}})

    def step_think(self, text):
        self.step_say(text, "agent_thought_chunk")

    def step_tool(self, command, output="", status="completed"):
        self.end_tool(self.begin_tool(command), status, output)

    def step_ask(self, command):
        call = self.begin_tool(command)
        kinds = ("allow_always", "allow_once", "reject_always", "reject_once")
        options = [{"optionId": kind, "name": kind, "kind": kind} for kind in kinds]
        reply = self.call("session/request_permission", {"toolCall": call, "options": options})
        chosen = reply["result"]["outcome"].get("optionId")
        self.end_tool(call, "completed" if chosen == "allow_once" else "failed")
        if chosen:
            self.step_say({"allow_once": "allowed", "reject_once": "denied"}.get(chosen, chosen))

    def step_question(self, text, choices=None):
        field = {"type": "string", "title": text} | ({"enum": choices} if choices else {})
        form = {"type": "object", "properties": {"answer": field}}
        params = {"mode": "form", "message": text, "requestedSchema": form}
        result = self.call("elicitation/create", params)["result"]
        self.step_say(result.get("content", {}).get("answer", "skipped"))

    def step_request(self, method, params=None):
        reply = self.call(method, params or {})
        self.step_say(json.dumps({key: reply[key] for key in ("result", "error") if key in reply}))

    def step_wait_for(self, path, every=0.01):
        while not Path(path).exists() and not self.cancelled.wait(every):
            pass

    def step_silent(self, _):
        self.cancelled.wait()

    def step_ignore_cancel(self, _):
        self.agent.stubborn = True

    def step_exit(self, code, stderr=""):
        print(stderr, file=sys.stderr, flush=True)
        os._exit(code)

    def step_error(self, message, code=-32603, auth=False):
        self.reply(error={"code": AUTH_REQUIRED if auth else code, "message": message})

    def step_end_turn(self, reason):
        self.reply(result={"stopReason": "end_turn" if reason is True else reason})

    def step_raw(self, text):
        write_line(text.encode("latin-1"))

    def step_huge(self, size):
        write_line(b"x" * size)

    def step_spawn(self, path):
        import subprocess

        script = f"sleep {LIFETIME_SECONDS} </dev/null >/dev/null 2>&1 & echo $!"
        pid = subprocess.check_output(["sh", "-c", script], text=True, start_new_session=True)
        write_whole(path, pid)

    def step_pid(self, path):
        write_whole(path, str(os.getpid()))

    def step_clock(self, path):
        write_whole(path, str(time.monotonic()))

    def step_write(self, path, text=""):
        write_whole(path, text)

    def step_flood(self, count, text=None, delay=0, texts=None):
        listed = json.loads(Path(texts).read_text()) if texts else None
        update = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": "@"}}
        params = {"sessionId": self.session, "update": update}
        before, _, after = encode(method="session/update", params=params).rpartition(b'"@"')
        began = time.monotonic()
        for number in range(count):
            if (early := began + (number + 1) * delay - time.monotonic()) > 0:
                time.sleep(early)
            if self.cancelled.is_set():
                return
            chunk = listed[number] if listed else text or f"chunk {number}\n"
            write_line(before + json.dumps(chunk).encode() + after)


class FakeAgent:
    def __init__(self):
        path = named_file("FAKE_PROFILE")
        self.profile = json.loads(path.read_text()) if path and path.exists() else {}
        self.models = self.profile.get("models", [])
        self.model = next(iter(self.models), None)
        self.replies = {}
        self.turn = None
        self.stubborn = False

    def handle(self, message):
        method, params = message.get("method"), message.get("params")
        if method in ("session/prompt", "_session/steering"):
            append("FAKE_LOG", json.dumps(params["prompt"]))
        if method is None:
            self.replies.pop(message["id"]).put(message)
        elif method == "session/cancel" and self.turn and not self.stubborn:
            self.turn.cancelled.set()
        elif "id" in message and (reply := self.answer(message, method, params)):
            send(id=message["id"], **reply)
            if "result" in reply and method in ("session/new", "session/resume", "session/load"):
                self.offer_commands((params | reply["result"])["sessionId"])

    def offer_commands(self, session):
        if commands := self.profile.get("commands"):
            offered = [{"name": name, "description": text} for name, text in commands.items()]
            update = {"sessionUpdate": "available_commands_update", "availableCommands": offered}
            send(method="session/update", params={"sessionId": session, "update": update})

    def answer(self, message, method, params):
        signed_out = named_file("FAKE_SIGNED_OUT")
        match method:
            case "initialize":
                return {"result": self.hello()}
            case _ if signed_out and signed_out.exists():
                return {"error": {"code": AUTH_REQUIRED, "message": "Authentication required"}}
            case "session/new":
                return {"result": {"sessionId": new_id(), **self.settings()}}
            case "session/resume" | "session/load":
                return self.resume(params["sessionId"])
            case "session/set_mode":
                return {"result": {}}
            case "session/set_config_option" if params["value"] in self.models:
                self.model = params["value"]
                return {"result": self.settings()}
            case "session/set_config_option":
                return {"error": {"code": -32602, "message": "No such model"}}
            case "_session/steering":
                idle = self.turn is None or self.turn.replied
                return {"result": {"outcome": "promptRequired" if idle else "injected"}}
            case "session/prompt":
                append("FAKE_STATE", params["sessionId"])
                self.turn = Turn(self, message)
                self.turn.start()
                return None
        return {"error": {"code": -32601, "message": "Method not found"}}

    def hello(self):
        resume = self.profile.get("resume", True)
        return {
            "protocolVersion": 1,
            "agentInfo": {
                "name": self.profile.get("name", "fake"),
                "version": self.profile.get("version", "1.0.0"),
            },
            "agentCapabilities": {
                "promptCapabilities": {"image": self.profile.get("images", False)},
                "loadSession": resume == "load",
                "sessionCapabilities": {"resume": {}} if resume is True else {},
            },
            "_meta": {"steering": {"supported": self.profile.get("steer", False)}},
        }

    def settings(self):
        if modes := self.profile.get("modes"):
            offered = [{"id": mode, "name": mode} for mode in modes]
            return {"modes": {"currentModeId": modes[0], "availableModes": offered}}
        option = {"id": "model", "name": "Model", "category": "model", "type": "select"}
        choices = [{"value": model, "name": model} for model in self.models]
        option |= {"currentValue": self.model, "options": choices}
        return {"configOptions": [option] if self.models else []}

    def resume(self, session):
        state = named_file("FAKE_STATE")
        if state and not (state.exists() and session in state.read_text().split()):
            return {"error": {"code": -32002, "message": "No such session"}}
        for update in self.profile.get("replay", []):
            send(method="session/update", params={"sessionId": session, "update": update})
        return {"result": self.settings()}


def main():
    agent = FakeAgent()
    signal.signal(signal.SIGTERM, lambda *_: agent.stubborn or os._exit(128 + signal.SIGTERM))
    for line in sys.stdin.buffer:
        agent.handle(json.loads(line))
    if agent.stubborn:
        time.sleep(LIFETIME_SECONDS)
    os._exit(0)


if __name__ == "__main__":
    main()
