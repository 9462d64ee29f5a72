"""A daemon's process, and its private socket.

Whoever connects is first sent the daemon's status, and may then send one of `hello`, `retire` and
`stop`. The status and the last two keep their form in every version.
"""

import asyncio
import json
import logging
import os
import signal
import sqlite3
import subprocess
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from logging.handlers import RotatingFileHandler

from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.host.daemon.folders import NodeFolder
from treadle_engine.host.daemon.records import open_records
from treadle_engine.host.daemon.service import Daemon
from treadle_engine.host.link.greeting import this_build
from treadle_engine.host.link.wire import LINE_BYTES, Hello, Wire, encode
from treadle_engine.socket_pipe import SocketPipe
from treadle_engine.sockets import listen_at

log = logging.getLogger(__name__)

_REPLACED = TreadleError(Code.HOST_OFFLINE, "A newer connection to the host took this one's place.")
_LEFT = TreadleError(Code.HOST_OFFLINE, "Treadle's daemon on the host was stopped.")
# Runs its arguments if its input closes without a line, as when the daemon is killed.
_GUARD = 'read _ || exec "$@"'


def run_daemon(folder: NodeFolder, tidy: list[str], on_ready: Callable[[], None]) -> None:
    """The caller holds the folder's lock. `tidy` is the command that ends what it leaves."""
    handler = RotatingFileHandler(folder.log, maxBytes=limits.DAEMON_LOG_BYTES, backupCount=1)
    logging.basicConfig(handlers=[handler], format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger(__package__).setLevel(logging.INFO)
    try:
        with closing(open_records(folder.records)) as records, _guarded(tidy):
            asyncio.run(_serve(folder, records, on_ready))
    except sqlite3.Error as error:
        raise TreadleError(
            Code.STORE_FAILED,
            f"The host cannot use {folder.records}: {error}. "
            "Make room on its disk, or move that file away if it is damaged.",
        ) from error
    except Exception:
        log.exception("The daemon failed")
        raise


@contextmanager
def _guarded(tidy: list[str]) -> Iterator[None]:
    guard = subprocess.Popen(
        ["/bin/sh", "-c", _GUARD, "sh", *tidy],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        start_new_session=True,
    )
    yield
    guard.communicate(b"\n")


async def _serve(
    folder: NodeFolder, records: sqlite3.Connection, on_ready: Callable[[], None]
) -> None:
    daemon = Daemon(folder, records)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, daemon.leaving.set)
    await daemon.start()
    door = _Door(daemon)
    server = await asyncio.start_unix_server(
        door.accept, sock=listen_at(folder.socket), limit=LINE_BYTES
    )
    log.info("Treadle %s is listening, as process %d", this_build().version, os.getpid())
    on_ready()
    try:
        await daemon.run()
    finally:
        server.close()
        folder.socket.unlink(missing_ok=True)
        await door.close()
    log.info("The daemon has left")


class _Visitor(SocketPipe):
    async def close(self) -> None:
        self.hang_up()

    def hang_up(self, cause: TreadleError | None = None) -> None:
        if cause is not None and not self._writer.is_closing():
            self._writer.write(encode({"kind": "end", **cause.to_json()}) + b"\n")
        # Waiting for a reader that is gone would keep the socket for ever.
        self._writer.transport.abort()


class _Door:
    """Lets in one link at a time: the newest."""

    def __init__(self, daemon: Daemon) -> None:
        self._daemon = daemon
        self._visits: dict[asyncio.Task[None], _Visitor] = {}
        self._link: asyncio.Task[None] | None = None
        self._admitting = asyncio.Lock()
        self._newest: Hello | None = None

    def accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        pipe = _Visitor(reader, writer)
        visit = asyncio.create_task(self._visit(pipe))
        self._visits[visit] = pipe
        visit.add_done_callback(lambda _: self._visits.pop(visit).hang_up())

    async def close(self) -> None:
        await asyncio.gather(*(self._dismiss(visit, _LEFT) for visit in self._visits))

    async def _visit(self, pipe: _Visitor) -> None:
        daemon = self._daemon
        if daemon.leaving.is_set():
            return
        with suppress(TreadleError, TimeoutError, ValueError, KeyError, TypeError):
            async with asyncio.timeout(limits.LINK_GREETING_SECONDS):
                status = {"pid": os.getpid(), **this_build()._asdict(), **daemon.status()}
                await pipe.send(encode(status))
                request = json.loads(await pipe.receive())
            if request["kind"] == "hello":
                await self._carry(pipe, Hello.model_validate(request))
            elif request["kind"] == "stop" or (request["kind"] == "retire" and not daemon.is_busy):
                log.info("Asked to %s", request["kind"])
                daemon.leaving.set()

    async def _carry(self, pipe: _Visitor, hello: Hello) -> None:
        async with self._admitting:
            newest = self._newest
            if newest and newest.sender == hello.sender and newest.connection > hello.connection:
                return pipe.hang_up(_REPLACED)
            self._newest = hello
            if self._link is not None:
                await self._dismiss(self._link, _REPLACED)
            await self._daemon.meet(hello)
            if self._daemon.leaving.is_set():
                return pipe.hang_up(_LEFT)
            self._link = asyncio.current_task()
        wire = Wire(pipe)
        wire.send({"kind": "welcome"})
        self._daemon.link(wire, hello)
        log.info("Linked to incarnation %d of the engine", hello.incarnation)
        try:
            log.info("The link ended: %s", (await wire.run(self._daemon.take)).message)
        finally:
            self._daemon.unlink()

    async def _dismiss(self, visit: asyncio.Task[None], cause: TreadleError) -> None:
        if visit.cancel():
            self._visits[visit].hang_up(cause)
            await asyncio.wait([visit])
