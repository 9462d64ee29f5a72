"""One engine process after another on the same data folder, and what each leaves running."""

import asyncio
import logging
import multiprocessing
import os
import sys
import time
from contextlib import suppress

import psutil

from tests.campaign.ledger import LEFT, OTHER
from tests.support.forks import fork
from tests.support.processes import processes_in
from treadle_engine.client.remote import connect
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.embedded import serve

PATIENCE_SECONDS = 60


class Engines:
    def __init__(self, folder, ledger, sabotage=None):
        """`sabotage` is called in each engine's process, to show that a fault would be seen."""
        self.home = folder / "data"
        self.connection = None
        self.is_up = asyncio.Event()
        self.grace_seconds = 10
        """For what ends by itself, such as a git that only reads."""
        self._folder = folder
        self._ledger = ledger
        self._sabotage = sabotage
        self._log = folder / "engines.log"
        self._log.touch()
        self._process = self._news = None
        self._survivors = []

    def begin(self):
        self._news, telling = multiprocessing.Pipe(duplex=False)
        arguments = (self.home, self._log, self._ledger.moment, telling, self._sabotage)
        self._process = fork(os.environ, _live, *arguments)
        telling.close()

    async def start(self):
        """Returns the refusal of an engine that would not start."""
        self.begin()
        if not await asyncio.to_thread(self._news.poll, PATIENCE_SECONDS):
            raise TimeoutError("The engine neither started nor refused to.")
        if refusal := self._news.recv():
            await self._reap()
            return refusal
        await self._require_survivors_ended()
        self.connection = await connect(self.home)
        self.is_up.set()
        return None

    @property
    def has_started(self):
        return self._news.poll()

    async def kill(self, *, with_git=False):
        """`with_git` is for what a power cut or the end of a login does to git's locks."""
        if not self._process.is_alive():
            self._ledger.fault(OTHER, "The engine", f"exited with {self._process.exitcode}")
        self._process.kill()
        for process in processes_in(self._folder) if with_git else ():
            with suppress(psutil.Error):
                if process.name() == "git":
                    process.kill()
                    self._ledger.seen["git processes killed with the engine"] += 1
        await self._reap()

    async def stop(self):
        if self._process:
            self._process.terminate()
            await self._reap()
        await self._require_survivors_ended()

    def check_log(self):
        for line in self._log.read_text().splitlines():
            if line.startswith(("ERROR", "CRITICAL")):
                self._ledger.fault(OTHER, line, f"{self._log} has the traceback")

    async def _reap(self):
        self.is_up.clear()
        connection, self.connection = self.connection, None
        await asyncio.to_thread(self._process.join, PATIENCE_SECONDS)
        if self._process.is_alive():
            self._ledger.fault(LEFT, "The engine", "did not exit")
            self._process.kill()
        self._process = None
        self._news.close()
        self._survivors = processes_in(self._folder)
        if connection:
            await connection.close()

    async def _require_survivors_ended(self):
        deadline = time.monotonic() + self.grace_seconds
        self._ledger.seen["processes that outlived an engine"] += len(self._survivors)
        while self._survivors:
            if not _is_alive(process := self._survivors[-1]):
                self._survivors.pop()
            elif time.monotonic() < deadline:
                await asyncio.sleep(0.01)
            else:
                self._ledger.fault(LEFT, f"Process {process.pid}", process.info)
                with suppress(psutil.Error):
                    self._survivors.pop().kill()


def _is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _live(home, log, moment, telling, sabotage):
    """`treadle serve`, with a second log, since the data folder may take none."""
    with log.open("a") as file:
        os.dup2(file.fileno(), sys.stderr.fileno())
    logging.basicConfig(format=f"%(levelname)s {moment}, %(name)s: %(message)s", force=True)
    if sabotage:
        sabotage()
    try:
        serve(home, on_ready=lambda _: telling.send(None))
    except TreadleError as error:
        telling.send((error.code, error.message))
    except Exception as error:
        logging.getLogger(__name__).exception("The engine crashed")
        telling.send(("crash", repr(error)))
