"""What `treadle daemon` does. Only `serve` loads the host, so the other commands start quickly.

`treadle` is the command that runs Treadle's command line, and `home` is the data folder.
"""

import json
import os
import select
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import filelock

from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.host.daemon.folders import NodeFolder, identity_of
from treadle_engine.host.link.greeting import Build, greeting_line, this_build
from treadle_engine.sockets import connect_to

_PATIENCE_SECONDS = 30
_CHUNK_BYTES = 64 * 1024


class _Visit:
    """A connection to a daemon that runs, and the status that it sent first."""

    def __init__(self, connection: socket.socket, status: dict[str, Any]) -> None:
        self.connection = connection
        self.status = status
        self.build = Build(status["version"], status["contract"])

    def ask(self, kind: str) -> None:
        """Returns once the daemon has decided."""
        with self.connection, suppress(ConnectionError):
            self.connection.sendall(json.dumps({"kind": kind}).encode() + b"\n")
            self.connection.recv(1)

    def close(self) -> None:
        self.connection.close()


def link(home: Path, node: str, treadle: list[str]) -> None:
    """Join the standard streams to the node's daemon, until either side ends."""
    with _explained(home):
        _write(b"\n" + greeting_line(identity_of(home)) + b"\n")
    # Nothing is started for an engine that wanted another host or version.
    if not (hello := _first_input()):
        return
    try:
        with _explained(home):
            visit = _reach(NodeFolder.of(home, node), node, treadle)
    except TreadleError as error:
        _write(json.dumps({"kind": "end", **error.to_json()}).encode() + b"\n")
        return
    with visit.connection as daemon, suppress(OSError):
        daemon.settimeout(None)
        daemon.sendall(hello)
        threading.Thread(target=_pass_input, args=(daemon,), daemon=True).start()
        while chunk := daemon.recv(_CHUNK_BYTES):
            _write(chunk)


def serve(home: Path, node: str, treadle: list[str], on_ready: Callable[[], None]) -> None:
    """Run the node's daemon in the foreground."""
    from treadle_engine.host.daemon.server import run_daemon

    folder = NodeFolder.of(home, node)
    with _explained(home):
        folder.make(node)
        if visit := _visit(folder):
            visit.close()
            message = f"That node's daemon runs already, as process {visit.status['pid']}."
            raise TreadleError(Code.CONFLICT, message)
        with folder.life_lock(_PATIENCE_SECONDS):
            run_daemon(folder, [*treadle, "daemon", "tidy", "--", node], on_ready)


def tidy(home: Path, node: str) -> None:
    """End the processes of a daemon that was killed, unless the next one is there to do it."""
    import asyncio

    from treadle_engine.host.processes.registry import ProcessRegistry

    folder = NodeFolder.of(home, node)
    if folder.path.is_dir():
        with suppress(filelock.Timeout), folder.life_lock(timeout=1):
            asyncio.run(ProcessRegistry(folder.host / "processes").end_leftovers())


def status(home: Path) -> list[dict[str, Any]]:
    """Of each node that has used this machine. Starts nothing."""
    with _explained(home):
        return [_status_of(folder) for folder in NodeFolder.all(home)]


def stop(home: Path) -> list[str]:
    """End every daemon with its processes, wait for that, and name the nodes of those that ran."""
    stopped = []
    with _explained(home):
        for folder in NodeFolder.all(home):
            with folder.start_lock(_PATIENCE_SECONDS):
                if visit := _visit(folder):
                    visit.ask("stop")
                    stopped.append(folder.node)
                with folder.life_lock(_PATIENCE_SECONDS):
                    pass
    return stopped


@contextmanager
def _explained(home: Path) -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        message = (
            f"Treadle's daemon on the host did not answer within {_PATIENCE_SECONDS} seconds. "
            f"Its log, under {home / 'daemon'}, names its process."
        )
        raise TreadleError(Code.HOST_OFFLINE, message) from None
    except OSError as error:
        message = f"The host's data folder {home} cannot be used: {error.strerror}."
        raise TreadleError(Code.STORE_FAILED, message) from error


def _visit(folder: NodeFolder) -> _Visit | None:
    try:
        connection = connect_to(folder.socket, _PATIENCE_SECONDS)
    except (FileNotFoundError, ConnectionError):
        return None
    with suppress(ConnectionError), connection.makefile("rb") as lines:
        if line := lines.readline():
            return _Visit(connection, json.loads(line))
    connection.close()
    return None


def _status_of(folder: NodeFolder) -> dict[str, Any]:
    from treadle_engine.host.daemon.records import spooled_bytes_at

    absent = {"pid": None, "version": None, "linked": False, "agents": 0, "turns": 0}
    if visit := _visit(folder):
        with closing(visit):
            facts = {name: visit.status[name] for name in (*absent, "spooled_bytes")}
    else:
        facts = {**absent, "spooled_bytes": spooled_bytes_at(folder.records)}
    return {"node": folder.node, **facts, "log": str(folder.log)}


def _reach(folder: NodeFolder, node: str, treadle: list[str]) -> _Visit:
    folder.make(node)
    ours = this_build()
    with folder.start_lock(_PATIENCE_SECONDS):
        visit = _visit(folder)
        if visit and visit.build != ours:
            visit.ask("retire")
            visit = _visit(folder)
        if visit and visit.build != ours:
            visit.close()
            raise TreadleError(
                Code.VERSION_MISMATCH,
                f"The host's daemon is still Treadle {visit.build.named_beside(ours)}, because "
                f"it has work under way, and this is Treadle {ours.named_beside(visit.build)}. "
                "Connect again when that has ended, or end it there with `treadle daemon stop`.",
            )
        return visit or _start(folder, node, treadle)


def _start(folder: NodeFolder, node: str, treadle: list[str]) -> _Visit:
    errors = folder.path / "start.log"
    with errors.open("wb") as stderr:
        # With a session of its own and none of these streams, it outlives the SSH session.
        daemon = subprocess.Popen(
            [*treadle, "daemon", "serve", "--json", "--", node],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=stderr,
            cwd="/",
            env={**os.environ, "TREADLE_HOME": str(folder.home)},
            start_new_session=True,
        )
    assert daemon.stdout is not None
    with daemon.stdout as said:
        if not select.select([said], [], [], _PATIENCE_SECONDS)[0]:
            raise TimeoutError
        first_line = said.readline()
    if visit := _visit(folder):
        return visit
    with suppress(ValueError, KeyError):
        raise TreadleError.from_json(json.loads(first_line))
    message = f"Treadle's daemon on the host ended as it started. {errors} there may say why."
    raise TreadleError(Code.HOST_OFFLINE, message)


def _first_input() -> bytes:
    is_ready = select.select([sys.stdin], [], [], limits.LINK_GREETING_SECONDS)[0]
    return os.read(sys.stdin.fileno(), _CHUNK_BYTES) if is_ready else b""


def _pass_input(daemon: socket.socket) -> None:
    with suppress(OSError):
        while chunk := os.read(sys.stdin.fileno(), _CHUNK_BYTES):
            daemon.sendall(chunk)
    with suppress(OSError):
        daemon.shutdown(socket.SHUT_RDWR)


def _write(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()
