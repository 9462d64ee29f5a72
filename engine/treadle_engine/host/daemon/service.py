"""One node's host, whether its engine is linked or not."""

import asyncio
import logging
import sqlite3
from contextlib import suppress
from operator import attrgetter

from treadle_engine.contracts import limits
from treadle_engine.contracts.host import EventBatch
from treadle_engine.host.daemon.executor import Executor, Method
from treadle_engine.host.daemon.folders import NodeFolder
from treadle_engine.host.daemon.journal import Journal
from treadle_engine.host.daemon.spool import Spool
from treadle_engine.host.daemon.tool_relay import ToolRelay
from treadle_engine.host.daemon.turns import Turns
from treadle_engine.host.daemon.uploads import Uploads
from treadle_engine.host.link.wire import Hello, Message, Wire
from treadle_engine.host.local import LocalHost

log = logging.getLogger(__name__)


class Daemon:
    def __init__(self, folder: NodeFolder, records: sqlite3.Connection) -> None:
        self.leaving = asyncio.Event()
        self._changed = asyncio.Event()
        self._host = host = LocalHost(folder.host, data_folder=folder.home)
        self._journal = Journal(records)
        self._spool = Spool(records)
        self._turns = Turns(host, self._spool, self._changed.set)
        self._tools = ToolRelay(host.tools)
        self._uploads = Uploads(folder.path / "uploads", host)
        self._executor = Executor(self._journal, self._method_for, self._send, self._changed.set)
        self._wire: Wire | None = None
        self._incarnation: int | None = None
        self._alone_since = 0.0
        self._own_methods: dict[str, Method] = {
            "events": self._events,
            "took": self._took,
            "drained": self._spool.drained,
            "living_carriers": self._turns.living_carriers,
            "open_session": self._turns.open_session,
            "prompt": self._turns.prompt,
            "tools.calls": self._tools.calls,
            "tools.answer": self._tools.answer,
            "upload": self._uploads.upload,
            "shelve_upload": self._uploads.shelve_upload,
            "drop_upload": self._uploads.drop_upload,
        }

    @property
    def is_busy(self) -> bool:
        return self._turns.live > 0 or self._executor.is_acting

    def status(self) -> Message:
        return {
            "linked": self._wire is not None,
            "agents": self._turns.agents,
            "turns": self._turns.live,
            "busy": self.is_busy,
            "spooled_bytes": self._spool.size,
        }

    async def start(self) -> None:
        await self._host.start()
        self._spool.add_owed_exits()
        self._alone_since = asyncio.get_running_loop().time()

    async def run(self) -> None:
        """Until it is to leave. Its processes are then ended, and their last events spooled."""
        async with asyncio.TaskGroup() as group:
            spooling = group.create_task(self._turns.spool_events())
            group.create_task(self._tools.run())
            minding = group.create_task(self._mind())
            await self.leaving.wait()
            minding.cancel()
            self._spool.lift_bound()
            await self._executor.close()
            await self._host.close()
            # On a full disk it would never end. The next daemon then gives the exits.
            await asyncio.wait([spooling], timeout=limits.STOP_SECONDS)
            spooling.cancel()

    async def meet(self, hello: Hello) -> None:
        """End what belonged to an earlier engine. Its turns go on."""
        if hello.incarnation == self._incarnation:
            return
        # A daemon that has just started cannot tell, and keeps the uploads of a returning engine.
        if self._incarnation is not None or not hello.awaited:
            self._uploads.clear()
        self._executor.drop_all(hello)
        host = self._host
        await asyncio.gather(
            host.checks.close(), host.terminals.close_all(), host.foreign.end_readers()
        )
        self._incarnation = hello.incarnation

    def link(self, wire: Wire, hello: Hello) -> None:
        self._set_wire(wire)
        self._executor.resume(hello)

    def unlink(self) -> None:
        self._alone_since = asyncio.get_running_loop().time()
        self._set_wire(None)

    def take(self, message: Message) -> None:
        if self.leaving.is_set():
            # The engine sends it again to the next daemon.
            return
        match message["kind"]:
            case "call":
                self._executor.call(message["id"], message["name"], message["arguments"])
            case "taken":
                self._executor.taken(message["id"])
            case "cancel":
                self._executor.cancel(message["id"])
            case "leave":
                log.info("The engine revoked this host")
                self.leaving.set()

    def _set_wire(self, wire: Wire | None) -> None:
        self._wire = wire
        self._tools.set_linked(wire is not None)
        self._changed.set()

    def _send(self, message: Message, lane: str) -> None:
        if self._wire is not None:
            self._wire.send(message, lane)

    def _method_for(self, name: str) -> Method:
        return self._own_methods.get(name) or attrgetter(name)(self._host)

    async def _events(self, confirmed: dict[str, int]) -> list[EventBatch]:
        self._spool.confirm(confirmed)
        return await self._spool.first_portion()

    async def _took(self, message: str) -> bool:
        # Calls are recorded in the order they were made, and an earlier link is no longer read.
        return self._journal.took(message)

    async def _mind(self) -> None:
        """Keep the machine awake for a turn, and wind down while the engine stays away."""
        while not self.leaving.is_set():
            self._changed.clear()
            await self._host.keep_awake(self._turns.live > 0)
            deadline = None if self._wire else await self._wind_down()
            with suppress(TimeoutError):
                async with asyncio.timeout_at(deadline):
                    await self._changed.wait()

    async def _wind_down(self) -> float | None:
        """Returns when to look again, if nothing changes first."""
        now = asyncio.get_running_loop().time()
        if now < (idle_at := self._alone_since + limits.DAEMON_IDLE_SECONDS):
            return idle_at
        await self._turns.close_idle()
        if self._changed.is_set() or self.is_busy:
            return None
        held_until = self._alone_since + limits.DAEMON_HOLD_SECONDS
        if self._executor.holds_anything and now < held_until:
            return held_until
        log.info("No engine is linked and no turn is live")
        self.leaving.set()
        return None
