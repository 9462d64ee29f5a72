"""One engine process after another on the same data folder, and what each leaves running."""

import asyncio
import multiprocessing
import os
import signal
import time
from contextlib import suppress

import psutil

from tests.campaign.ledger import LEFT, OTHER
from tests.campaign.nursery import raise_engines
from tests.support.forks import fork
from tests.support.processes import processes_in
from treadle_engine.client.remote import connect

PATIENCE_SECONDS = 60


class Engines:
    def __init__(self, folder, ledger, sabotage=None):
        """`sabotage` breaks the engines' code, to show that a fault would be seen."""
        self.home = folder / "data"
        self.connection = None
        self.is_up = asyncio.Event()
        self.grace_seconds = 10
        """For what ends by itself, such as a git that only reads."""
        self._folder = folder
        self._ledger = ledger
        self._log = folder / "engines.log"
        self._log.touch()
        self._orders, taking = multiprocessing.Pipe()
        self._news, telling = multiprocessing.Pipe(duplex=False)
        arguments = (self.home, self._log, taking, telling, sabotage)
        self._nursery = fork(os.environ, raise_engines, *arguments)
        taking.close()
        telling.close()
        self._process = None
        self._survivors = []

    def begin(self):
        self._orders.send(self._ledger.moment)
        self._process = psutil.Process(self._orders.recv())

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
        with suppress(psutil.NoSuchProcess):
            self._process.kill()
        for process in processes_in(self._folder) if with_git else ():
            with suppress(psutil.Error):
                if process.name() == "git":
                    process.kill()
                    self._ledger.seen["git processes killed with the engine"] += 1
        await self._reap(-signal.SIGKILL)

    async def stop(self):
        if self._process:
            with suppress(psutil.NoSuchProcess):
                self._process.terminate()
            await self._reap()
        await self._require_survivors_ended()

    async def close(self):
        try:
            await self.stop()
        finally:
            self._nursery.kill()
            self._nursery.join()
            self._orders.close()
            self._news.close()

    def check_log(self):
        for line in self._log.read_text().splitlines():
            if line.startswith(("ERROR", "CRITICAL")):
                self._ledger.fault(OTHER, line, f"{self._log} has the traceback")

    async def _reap(self, expected_code=0):
        self.is_up.clear()
        connection, self.connection = self.connection, None
        if not await asyncio.to_thread(self._orders.poll, PATIENCE_SECONDS):
            self._ledger.fault(LEFT, "The engine", "did not exit")
            self._process.kill()
        self._process = None
        if (code := self._orders.recv()) != expected_code:
            self._ledger.fault(OTHER, "The engine", f"exited with {code}")
        while self._news.poll():
            self._news.recv()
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
