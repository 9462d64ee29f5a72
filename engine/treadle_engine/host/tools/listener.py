"""The private socket through which the agents' bridges reach the MCP server."""

import asyncio
import hmac
import importlib
import logging
import socket
from pathlib import Path

from treadle_engine.contracts import limits
from treadle_engine.host.tools.line import ToolLine
from treadle_engine.sockets import listen_at

log = logging.getLogger(__name__)

_SERVER_MODULE = "treadle_engine.host.tools.mcp_server"


class Listener:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._socket: socket.socket | None = None
        self._server: asyncio.Server | None = None
        self._lines: dict[ToolLine, bytes] = {}
        self._connections: set[asyncio.Task[None]] = set()

    async def admit(self, line: ToolLine, token: str) -> None:
        """Nothing listens until an agent needs it. Raises `OSError` if it cannot."""
        if self._socket is None:
            self._socket = listen_at(self.path)
            self._server = await asyncio.start_unix_server(
                self._accept, sock=self._socket, limit=limits.AGENT_LINE_BYTES
            )
        self._lines[line] = token.encode()

    def dismiss(self, line: ToolLine) -> None:
        self._lines.pop(line, None)

    async def close(self) -> None:
        if self._server is not None:
            self._server.close()
            self.path.unlink(missing_ok=True)
        for connection in self._connections:
            connection.cancel()
        await asyncio.gather(*self._connections, return_exceptions=True)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connection = asyncio.create_task(self._serve(reader, writer))
        self._connections.add(connection)
        connection.add_done_callback(self._connections.discard)
        connection.add_done_callback(lambda _: writer.close())

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            if line := self._holder_of((await reader.readline()).strip()):
                line.is_connected = True
                server = await asyncio.to_thread(importlib.import_module, _SERVER_MODULE)
                await server.serve(line, reader, writer)
        except* (ConnectionError, ValueError) as errors:
            log.info("An agent's connection to the tools broke: %r", errors.exceptions[0])

    def _holder_of(self, offered: bytes) -> ToolLine | None:
        holders = (
            each for each, token in self._lines.items() if hmac.compare_digest(token, offered)
        )
        return next(holders, None)
