"""The Shell agent: an ACP agent with no model, which runs each message as a command.

It runs as a script and imports only the standard library, so that it starts at once.
"""

import codecs
import json
import os
import queue
import select
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import IO, Any

Json = dict[str, Any]

NAME = "treadle-shell"
VERSION = "1"
MODES = [{"id": "ask", "name": "Ask first"}, {"id": "run", "name": "Run at once"}]
OPTIONS = [
    {"optionId": "allow", "name": "Run", "kind": "allow_once"},
    {"optionId": "deny", "name": "Do not run", "kind": "reject_once"},
]
# Linux takes 128 KiB in one argument.
ARGUMENT_BYTES = 100_000
READ_BYTES = 1024 * 1024
# How long output is awaited after the shell has exited, when a background job holds the pipe.
LINGER_SECONDS = 0.2
POLL_SECONDS = 0.05

_writing = threading.Lock()


def send(**message: Any) -> None:
    line = json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"
    with _writing:
        sys.stdout.buffer.write(line)
        sys.stdout.buffer.flush()


def new_id() -> str:
    return os.urandom(8).hex()


class CommandError(Exception):
    pass


class Turn(threading.Thread):
    def __init__(self, request: Json, folder: str, asks: bool) -> None:
        super().__init__(daemon=True)
        self.request_id = request["id"]
        self.session = request["params"]["sessionId"]
        self.command = "".join(block.get("text", "") for block in request["params"]["prompt"])
        self.folder = folder
        self.asks = asks
        self.call = new_id()
        self.decisions: queue.SimpleQueue[Json] = queue.SimpleQueue()
        self.cancelled = threading.Event()

    def cancel(self) -> None:
        self.cancelled.set()
        self.decisions.put({})

    def run(self) -> None:
        title = self.command.strip().partition("\n")[0][:200]
        inputs = {"command": self.command, "cwd": self.folder}
        self.update_call("tool_call", kind="execute", title=title, rawInput=inputs)
        try:
            ran = (not self.asks or self.is_allowed()) and self.execute()
        except CommandError as error:
            send(id=self.request_id, error={"code": -32603, "message": str(error)})
        else:
            send(id=self.request_id, result={"stopReason": "end_turn" if ran else "cancelled"})

    def is_allowed(self) -> bool:
        params = {"sessionId": self.session, "toolCall": {"toolCallId": self.call}}
        send(
            id=self.call, method="session/request_permission", params=params | {"options": OPTIONS}
        )
        outcome = self.decisions.get().get("outcome", {})
        return bool(outcome.get("optionId") == "allow")

    def execute(self) -> bool:
        """Whether the command ran to its end."""
        try:
            status = None if self.cancelled.is_set() else self.run_in_shell()
        except (OSError, ValueError) as error:
            self.update_call(status="failed")
            raise CommandError(f"The command could not be started: {error}.") from error
        if status is None:
            return False
        self.update_call(status="failed" if status else "completed", rawOutput={"exitCode": status})
        if status:
            raise CommandError(f"The command exited with status {status}.")
        return True

    def run_in_shell(self) -> int | None:
        script = self.command.encode()
        if len(script) <= ARGUMENT_BYTES:
            return self.stream([b"-c", script])
        import tempfile  # Rarely needed, and a sixth of the time to start.

        with tempfile.NamedTemporaryFile(prefix="treadle-command-") as file:
            file.write(script)
            file.flush()
            return self.stream([os.fsencode(file.name)])

    def stream(self, arguments: list[bytes]) -> int | None:
        process = subprocess.Popen(
            [os.environ.get("SHELL") or "/bin/sh", *arguments],
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        assert process.stdout is not None
        self.relay(process, process.stdout)
        # A background job must neither block on a full pipe nor die of a closed one.
        threading.Thread(target=discard, args=(process, process.stdout), daemon=True).start()
        while not self.cancelled.is_set():
            with suppress(subprocess.TimeoutExpired):
                status = process.wait(POLL_SECONDS)
                return status if status >= 0 else 128 - status
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)
        return None

    def relay(self, process: subprocess.Popen[bytes], pipe: IO[bytes]) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        deadline = None
        while not self.cancelled.is_set() and (deadline is None or time.monotonic() < deadline):
            if deadline is None and process.poll() is not None:
                deadline = time.monotonic() + LINGER_SECONDS
            if select.select([pipe], [], [], POLL_SECONDS)[0]:
                if not (chunk := os.read(pipe.fileno(), READ_BYTES)):
                    break
                self.say(decoder.decode(chunk))
        self.say(decoder.decode(b"", final=True))

    def say(self, text: str) -> None:
        if text:
            self.update("agent_message_chunk", content={"type": "text", "text": text})

    def update_call(self, update: str = "tool_call_update", **fields: Any) -> None:
        self.update(update, toolCallId=self.call, **fields)

    def update(self, update: str, **fields: Any) -> None:
        params = {"sessionId": self.session, "update": {"sessionUpdate": update, **fields}}
        send(method="session/update", params=params)


def discard(process: subprocess.Popen[bytes], pipe: IO[bytes]) -> None:
    with pipe:
        while os.read(pipe.fileno(), READ_BYTES):
            pass
    process.wait()


class ShellAgent:
    """One session for each process. It keeps nothing between commands, so any id resumes."""

    def __init__(self) -> None:
        self.folder = "."
        self.mode = "ask"
        self.turn: Turn | None = None

    def handle(self, message: Json) -> None:
        params = message.get("params", {})
        match message.get("method"):
            case "initialize":
                result = {
                    "protocolVersion": 1,
                    "agentInfo": {"name": NAME, "version": VERSION},
                    "agentCapabilities": {"sessionCapabilities": {"resume": {}}},
                }
                send(id=message["id"], result=result)
            case "session/new" | "session/resume":
                self.folder = params["cwd"]
                modes = {"currentModeId": self.mode, "availableModes": MODES}
                session = params.get("sessionId") or new_id()
                send(id=message["id"], result={"sessionId": session, "modes": modes})
            case "session/set_mode":
                self.mode = params["modeId"]
                send(id=message["id"], result={})
            case "session/prompt":
                self.turn = Turn(message, self.folder, asks=self.mode != "run")
                self.turn.start()
            case "session/cancel" if self.turn:
                self.turn.cancel()
            case None if self.turn and message["id"] == self.turn.call:
                self.turn.decisions.put(message.get("result") or {})
            case str() if "id" in message:
                send(id=message["id"], error={"code": -32601, "message": "Method not found"})


def main() -> None:
    agent = ShellAgent()
    for line in sys.stdin.buffer:
        agent.handle(json.loads(line))
    if agent.turn:
        agent.turn.cancel()
        agent.turn.join()


if __name__ == "__main__":
    main()
