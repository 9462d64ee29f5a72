"""An outside carrier that a test moves by hand, and the example as a process."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

GRANTS = ["create_threads", "lifecycle", "carry", "observe"]
EXAMPLE = Path(__file__).parents[2] / "docs/examples/outside_carrier.py"


def say(text, item="answer"):
    return {"type": "text_added", "item": item, "channel": "message", "text": text}


def ask(request, command="make"):
    return {
        "type": "approval_asked",
        "request": request,
        "tool": "command",
        "title": command,
        "command": command,
    }


async def carried_thread(world, client):
    project = await world.call("project.add", path=str(world.workspace))
    return (await client.call("carrier.new_thread", project=project.id)).id


class Turn:
    """A claimed attempt."""

    def __init__(self, client, attempt):
        self.client, self.attempt, self.run = client, attempt, attempt.run
        self.checkpoint, self.revision = attempt.checkpoint, attempt.revision

    @classmethod
    async def claim(cls, client, thread):
        started = (await client.call("attempt.start", thread=thread)).attempt
        return cls(client, await client.call("attempt.claim", attempt=started.id))

    @classmethod
    async def at_work(cls, client, thread, text="Go", *, arrived=True):
        await client.call("carrier.admit", thread=thread, text=text)
        turn = await cls.claim(client, thread)
        prompt = await turn.call("start_turn")
        if arrived:
            await turn.observe({"type": "message_arrived", "message": prompt.message})
        return turn

    async def call(self, name, /, **fields):
        fence = {"attempt": self.attempt.id, "epoch": self.attempt.epoch}
        return await self.client.call(f"attempt.{name}", **fence, **fields)

    async def observe(self, *events, **fields):
        following = {"checkpoint": self.checkpoint + 1, "revision": self.revision}
        reply = await self.call("observe", events=events, **(following | fields))
        self.checkpoint, self.revision = reply.checkpoint, reply.revision
        return reply


@contextmanager
def example(url, secret, project):
    """With no site packages, which shows that it needs the standard library only."""
    command = [sys.executable, "-I", "-S", EXAMPLE, url, project]
    environment = os.environ | {"TREADLE_TOKEN": secret}
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()
