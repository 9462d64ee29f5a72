"""A connection to a private socket, as lines."""

import asyncio

from treadle_engine.contracts.errors import Code, TreadleError

_ENDED = "The link has ended."


class SocketPipe:
    """Implements `contracts.host_links.Pipe`."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer

    async def send(self, line: bytes) -> None:
        try:
            self._writer.write(line + b"\n")
            await self._writer.drain()
        except OSError:
            raise TreadleError(Code.HOST_OFFLINE, _ENDED) from None

    async def receive(self) -> bytes:
        try:
            return await self._reader.readuntil()
        except (OSError, asyncio.IncompleteReadError, asyncio.LimitOverrunError):
            raise TreadleError(Code.HOST_OFFLINE, _ENDED) from None

    async def close(self) -> None:
        self._writer.close()
