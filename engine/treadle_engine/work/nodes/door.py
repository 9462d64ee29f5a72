"""The private socket through which `treadle node link` joins another node to this engine."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from treadle_engine.client.node_bridge import FOLDER, SOCKET
from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.socket_pipe import SocketPipe
from treadle_engine.sockets import listen_at
from treadle_engine.work.nodes.link import Link


class Door:
    def __init__(self, home: Path, on_caller: Callable[[Link], object]) -> None:
        self._path = home / FOLDER / SOCKET
        self._on_caller = on_caller
        self._server: asyncio.Server | None = None
        self._opening = asyncio.Lock()

    async def open(self) -> None:
        """Nothing listens until a node has called."""
        async with self._opening:
            try:
                self._server = self._server or await asyncio.start_unix_server(
                    self._accept, sock=listen_at(self._path), limit=limits.MESSAGE_BYTES
                )
            except OSError as error:
                message = f"Treadle could not listen at {self._path}: {error.strerror}."
                raise TreadleError(Code.STORE_FAILED, message) from error

    def close(self) -> None:
        if self._server:
            self._server.close()
            self._path.unlink(missing_ok=True)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._on_caller(Link(SocketPipe(reader, writer)))
