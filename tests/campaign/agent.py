"""The campaign's ACP agent: `agent.py LOG`. Stdlib only, and quick to start.

It logs each message and each answer as soon as it has read it. A message is `Message NAME: TASK.`:
    say              stream a little text
    linger           also leave a detached process behind, which only Treadle can end
    ask              ask leave for a command
    propose THREAD   propose the message `NAME-relayed` to that thread, through the tools
"""

import json
import os
import re
import sys
import time

MESSAGE = re.compile(r"Message ([\w-]+): (\w+) ?(\w*)\.")


def log(*words):
    with open(sys.argv[1], "a") as file:  # noqa: PTH123
        file.write(" ".join(words) + "\n")


def send(stream=sys.stdout, **message):
    print(json.dumps({"jsonrpc": "2.0", **message}), file=stream, flush=True)


class Agent:
    def __init__(self):
        self.session = self.turn = None
        self.tool_servers = []

    def handle(self, message):
        match message.get("method"):
            case None:
                chosen = message.get("result", {}).get("outcome", {}).get("optionId", "none")
                log("answered", message["id"], chosen)
                self.end_turn()
            case "initialize":
                abilities = {"sessionCapabilities": {"resume": {}}}
                hello = {"protocolVersion": 1, "agentCapabilities": abilities}
                send(id=message["id"], result=hello)
            case "session/new" | "session/resume":
                self.session = message["params"].get("sessionId") or os.urandom(8).hex()
                self.tool_servers = message["params"].get("mcpServers")
                send(id=message["id"], result={"sessionId": self.session})
            case "session/prompt":
                self.turn = message["id"]
                # The blocks before the last are Treadle's own, and may quote earlier messages.
                self.work(MESSAGE.findall(message["params"]["prompt"][-1]["text"]))
            case _ if "id" in message:
                send(id=message["id"], error={"code": -32601, "message": "Method not found"})

    def work(self, messages):
        for name, _, _ in messages:
            log("received", name)
        for word in ("Working ", "on ", "it."):
            self.update("agent_message_chunk", content={"type": "text", "text": word})
            time.sleep(0.01)
        match messages:
            case [(name, "ask", _)]:
                self.ask(name)
                return
            case [(name, "propose", thread)]:
                self.propose(name, thread)
            case [(_, "linger", _)]:
                null = [(os.POSIX_SPAWN_OPEN, each, os.devnull, os.O_RDWR, 0) for each in range(3)]
                command = ["sleep", "3600"]
                os.posix_spawnp(command[0], command, os.environ, file_actions=null, setsid=True)
        self.end_turn()

    def ask(self, name):
        call = {"toolCallId": name, "kind": "execute", "title": name, "rawInput": {"command": name}}
        self.update("tool_call", **call)
        kinds = ("allow_once", "reject_once")
        options = [{"optionId": kind, "name": kind, "kind": kind} for kind in kinds]
        params = {"sessionId": self.session, "toolCall": call, "options": options}
        send(id=name, method="session/request_permission", params=params)

    def propose(self, name, thread):
        import subprocess

        if not self.tool_servers:
            return
        [server] = self.tool_servers
        env = os.environ | {each["name"]: each["value"] for each in server["env"]}
        command, pipe = [server["command"], *server["args"]], subprocess.PIPE
        with subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe, text=True) as tools:
            client = {"name": "campaign", "version": "1"}
            hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
            send(tools.stdin, id=1, method="initialize", params=hello)
            tools.stdout.readline()
            send(tools.stdin, method="notifications/initialized")
            arguments = {"thread": thread, "text": f"Message {name}-relayed: say."}
            call = {"name": "thread_send", "arguments": arguments}
            send(tools.stdin, id=2, method="tools/call", params=call)
            result = json.loads(tools.stdout.readline() or "{}").get("result")
            if result and not result.get("isError"):
                log("proposed", name)

    def update(self, kind, /, **fields):
        update = {"sessionUpdate": kind, **fields}
        send(method="session/update", params={"sessionId": self.session, "update": update})

    def end_turn(self):
        if self.turn is not None:
            send(id=self.turn, result={"stopReason": "end_turn"})
        self.turn = None


if __name__ == "__main__":
    agent = Agent()
    for line in sys.stdin:
        agent.handle(json.loads(line))
