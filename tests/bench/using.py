"""The real window as a benchmark uses it, and replies for its agents to stream."""

import json
import re
import subprocess
import sys
from pathlib import Path

from tests.bench.work_mix import Author
from tests.support.fake_agent import fake_script

SCRIPT = Path(__file__).with_name("watched_use.py")


class Window:
    """Its methods are those of `User` in the script, and take keywords."""

    def __init__(self, desktop):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = desktop.spawn(sys.executable, "-P", SCRIPT, **pipes)
        self.began = self.begin()

    def __getattr__(self, name):
        def order(**arguments):
            print(json.dumps([name, arguments], default=str), file=self.process.stdin, flush=True)
            line = self.process.stdout.readline()
            assert line, f"The window ended in {name}"
            return json.loads(line)

        return order

    def new_thread(self, folder, agent="fake"):
        folder.mkdir(exist_ok=True)
        project = self.call(operation="project.add", path=folder)["id"]
        return self.call(operation="thread.new", project=project, agent=agent, authority="full")

    def play(self, thread, *steps):
        return self.call(operation="thread.send", thread=thread, text=fake_script(*steps))["id"]

    def ended(self, run):
        while not (shown := self.call(operation="run.wait", run=run))["ended_at"]:
            pass
        assert shown["status"] == "succeeded", shown
        return shown

    def quit(self):
        self.process.terminate()
        assert self.process.wait() == 0


def reply(characters, seed):
    """Markdown as a model writes it: paragraphs, headings, lists, tables and code."""
    author = Author(seed)
    words = author.words

    def sentence():
        return f"{words(3, 9).capitalize()} `{words(1, 1)}` {words(2, 6)} **{words(1, 2)}**."

    def paragraph():
        return " ".join(sentence() for _ in range(author.random.randint(2, 4)))

    def code():
        lines = (f"    {words(1, 1)} = {words(1, 1)}({n}, '{words(1, 3)}')\n" for n in range(12))
        return f"```python\ndef {words(1, 1)}():\n{''.join(lines)}```"

    def bullets():
        return "\n".join(f"- {sentence()}" for _ in range(4))

    def table():
        lines = (f"| {words(1, 2)} | {words(2, 5)} |\n" for _ in range(4))
        return f"| Name | Meaning |\n|---|---|\n{''.join(lines)}".rstrip()

    def heading():
        return f"## {words(2, 4).capitalize()}"

    text = ""
    while len(text) < characters:
        blocks = (paragraph, heading, bullets, code, paragraph, table)
        text += "".join(f"{block()}\n\n" for block in blocks)
    return text[:characters]


def tokens(text):
    """About a word each."""
    return re.findall(r"\s*\S{1,8}|\s+", text)
