"""A real daemon, reached through `treadle daemon link` on a plain local pipe."""

import asyncio
import os
import signal
import sys
from contextlib import suppress

import psutil

import treadle_engine
from tests.support.folders import contents_of
from treadle_engine.contracts.agents import AgentLaunch
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.events import TextAdded
from treadle_engine.contracts.host import OpenSession, Prompt
from treadle_engine.contracts.host_links import Caller
from treadle_engine.contracts.hosts import SshWay
from treadle_engine.host.link.proxy import HostProxy
from treadle_engine.host.link.wire import LINE_BYTES

WAY = SshWay(ssh="box")
NODE = "laptop"
SHELL = AgentLaunch(protocol="acp", command=["treadle-shell"], profile="shell")
TREADLE = [sys.executable, "-P", "-m", "treadle"]


class LocalPipe:
    """`deaf` loses what comes up, and `mute` what goes down."""

    def __init__(self, process):
        self.process = process
        self.deaf = self.mute = False
        self.lost = []

    async def send(self, line):
        if not self.mute:
            self.process.stdin.write(line + b"\n")
            with suppress(ConnectionError):
                await self.process.stdin.drain()

    async def receive(self):
        while line := await self.process.stdout.readline():
            if not self.deaf:
                return line
            self.lost.append(line)
        raise TreadleError(Code.HOST_OFFLINE, "The pipe has ended.")

    async def close(self):
        if self.process.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(self.process.pid, signal.SIGKILL)
        self.process.stdin.close()
        await self.process.wait()


class Box:
    def __init__(self, data, workspace):
        self.data = data
        self.workspace = workspace
        self.treadle = TREADLE
        self.pipe = None
        self._hosts = []
        self._served = []

    @property
    def env(self):
        return {**os.environ, "TREADLE_HOME": str(self.data)}

    def host(self):
        """The proxy of a new incarnation of the engine."""
        self._hosts.append(
            HostProxy("box", self._open, Caller(node=NODE, incarnation=len(self._hosts)))
        )
        return self._hosts[-1]

    async def linked_host(self):
        host = self.host()
        await host.connect(WAY, None)
        return host

    async def serve(self, setup):
        """Start a daemon that runs this code first, with `limits` and `greeting` at hand."""
        program = (
            "from treadle_engine.contracts import limits\n"
            "from treadle_engine.host.link import greeting\n"
            f"{setup}\nfrom treadle.__main__ import main\nmain()"
        )
        words = ["-c", program, "daemon", "serve", NODE]
        daemon = await asyncio.create_subprocess_exec(
            sys.executable, *words, env=self.env, stdout=asyncio.subprocess.PIPE
        )
        self._served.append(daemon)
        assert b"is listening" in await daemon.stdout.readline()
        return daemon

    async def cut(self, host):
        await self.pipe.close()
        return await host.lost()

    async def kill_daemon(self, host):
        os.kill(self.status()["pid"], signal.SIGKILL)
        await host.lost()

    def status(self):
        (only,) = treadle_engine.host_daemon.status(self.data)
        return only

    def stored(self):
        """All the bytes that the daemon keeps."""
        return b"".join(contents_of(self.data).values())

    def working(self):
        """The processes in the workspace."""
        found = psutil.process_iter(["cwd"])
        return [each for each in found if each.info["cwd"] == str(self.workspace)]

    def session(self, carrier, **fields):
        defaults = {"launch": SHELL, "authority": "full", "workspace": str(self.workspace)}
        return OpenSession(carrier=carrier, shelf="shelf", **defaults | fields)

    async def begin(self, host, carrier, command):
        await host.open_session(self.session(carrier))
        await host.prompt(carrier, Prompt(message=f"to-{carrier}", text=command))

    async def close(self):
        for host in self._hosts:
            await host.close()
        await asyncio.to_thread(treadle_engine.host_daemon.stop, self.data)
        for daemon in self._served:
            await daemon.wait()

    async def _open(self, way, words):
        process = await asyncio.create_subprocess_exec(
            *self.treadle,
            *words,
            env=self.env,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            limit=LINE_BYTES,
        )
        self.pipe = LocalPipe(process)
        return self.pipe


def until_file(name):
    """A shell command that waits for the test to make that file."""
    return f"until [ -e {name} ]; do sleep 0.02; done"


def events_of(batches):
    return [event for batch in batches for event in batch.events]


def output_of(batches):
    texts = (event for event in events_of(batches) if isinstance(event, TextAdded))
    return "".join(event.text for event in texts)


async def receive_until(host, kind, batches=None):
    batches = [] if batches is None else batches
    while not any(isinstance(event, kind) for event in events_of(batches)):
        more = await host.receive()
        assert more, "The host has closed"
        batches += more
    return batches


async def refusal(call):
    try:
        reply = await call
    except TreadleError as error:
        return error
    raise AssertionError(f"It was not refused, and gave {reply!r}")
