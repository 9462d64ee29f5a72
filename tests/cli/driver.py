"""Drives the real `treadle` program, through pipes or on a terminal."""

import json
import os
import pty
import select
import subprocess
import sys
import termios
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.forked_command import run_forked
from tests.support.real_agents import prepare_home
from tests.support.waiting import TIMEOUT, wait_until
from treadle_engine.client.blocking import find_engine

PROGRAM = str(Path(sys.executable).with_name("treadle"))
SHELL = ("--agent", "shell", "--authority", "full")


class Treadle:
    may_fork = True

    def __init__(self, home):
        self.data = home / "treadle"
        self.env = os.environ | prepare_home(home, os.environ["PATH"])
        self.env |= {"TREADLE_HOME": str(self.data), "TERM": "xterm"}

    def run(self, *arguments, code=0, **options):
        """A fork saves the imports. Any option but `input` and `cwd` takes the program itself."""
        command = [PROGRAM, *arguments]
        if self.may_fork and options.keys() <= {"input", "cwd"}:
            result = run_forked(command, env=self.env, timeout=TIMEOUT, **options)
        else:
            options = {"env": self.env, "encoding": "utf-8", "timeout": TIMEOUT} | options
            if "input" not in options:
                options.setdefault("stdin", subprocess.DEVNULL)
            result = subprocess.run(command, capture_output=True, **options)
        assert result.returncode == code, (result.stdout, result.stderr)
        assert "Traceback" not in result.stderr
        return result

    def text(self, *arguments, **options):
        return self.run(*arguments, **options).stdout

    def json(self, command, *arguments, **options):
        return json.loads(self.text(command, "--json", *arguments, **options))

    def error(self, *arguments, code, **options):
        return self.json(*arguments, code=code, **options)["error"]

    def call(self, operation, **request):
        """For what a test only prepares or checks. It saves starting a process."""
        if find_engine(self.data) is None:
            self.run("settings", "show")
        return find_engine(self.data).call(operation, **request)

    def new_thread(self, folder, *options):
        project = self.call("project.add", path=str(folder))["id"]
        return self.json("thread", "new", "--project", project, *(options or SHELL))["id"]

    def runs(self, thread):
        return self.call("run.list", thread=thread)["items"]

    def open_action(self, thread):
        return wait_until(lambda: self.call("action.list", thread=thread)["items"])[0]

    @contextmanager
    def piped(self, *arguments):
        """A running command with no terminal. Its stdout and stderr are read as one."""
        with subprocess.Popen(
            [PROGRAM, *arguments],
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as process:
            try:
                yield Running(process, process.stdout.fileno())
            finally:
                process.kill()

    @contextmanager
    def on_terminal(self, *arguments, typed_ahead=""):
        ours, theirs = pty.openpty()
        os.write(ours, typed_ahead.encode())
        command = ["setsid", "--ctty", PROGRAM, *arguments]
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
        with subprocess.Popen(command, env=self.env, **streams) as process:
            os.close(theirs)
            try:
                yield Running(process, ours)
            finally:
                process.kill()
                os.close(ours)


class Running:
    def __init__(self, process, descriptor):
        self.process = process
        self._descriptor = descriptor
        self._received = b""
        self._matched = 0

    @property
    def output(self):
        with suppress(OSError):  # A terminal reports its end as an error.
            while select.select([self._descriptor], [], [], 0)[0]:
                if not (chunk := os.read(self._descriptor, 65536)):
                    break
                self._received += chunk
        return self._received.decode(errors="replace")

    @property
    def echoes(self):
        return bool(termios.tcgetattr(self._descriptor)[3] & termios.ECHO)

    def expect(self, text):
        """Wait for `text` to appear after what was expected last."""
        wait_until(lambda: text in self.output[self._matched :], describe=lambda: self.output)
        self._matched = self.output.index(text, self._matched) + len(text)

    def type(self, text):
        os.write(self._descriptor, text.encode())

    def finish(self):
        """The exit code."""
        wait_until(
            lambda: self.output is not None and self.process.poll() is not None,
            describe=lambda: self.output,
        )
        assert "Traceback" not in self.output
        return self.process.returncode


class Gate:
    """A shell command that says "at the gate", then waits until the test opens it."""

    def __init__(self, folder):
        self._reached, self._opened = folder / "reached", folder / "opened"
        self.command = (
            f"touch {self._reached}; echo at the 'gate'; "
            f"until [ -e {self._opened} ]; do sleep 0.1; done"
        )

    def wait_until_reached(self):
        wait_until(self._reached.exists)

    def open(self):
        self._opened.touch()
