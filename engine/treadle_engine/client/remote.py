"""A typed connection to an engine that runs in another process."""

import asyncio
import json
from collections.abc import AsyncIterator
from io import BytesIO
from pathlib import Path

import aiohttp

from treadle_engine.client.endpoint import (
    PATIENCE_SECONDS,
    PROBE_SECONDS,
    Endpoint,
    engine_lost,
    engine_silent,
    read_endpoint,
)
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.operation import Connection, Operation, ReplyT, RequestT
from treadle_engine.contracts.system import FeedPage

_RETRY_SECONDS = 0.05
_LINK_ERRORS = (aiohttp.ClientError, OSError)


async def connect(home: Path, *, timeout: float = PATIENCE_SECONDS) -> Connection:
    """Attach to the folder's engine, allowing it `timeout` seconds to finish starting."""
    try:
        async with asyncio.timeout(timeout):
            while (connection := await _try_to_connect(home)) is None:
                await asyncio.sleep(_RETRY_SECONDS)
    except TimeoutError:
        raise engine_silent(home, timeout) from None
    return connection


async def _try_to_connect(home: Path) -> Connection | None:
    endpoint = read_endpoint(home)
    if endpoint is None:
        return None
    connection = _RemoteConnection(endpoint)
    proven = False
    try:
        proven = await connection.answers(PROBE_SECONDS)
    finally:
        if not proven:
            await connection.close()
    return connection if proven else None


class _RemoteConnection:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        # The engine bounds its own waits, and the connection ends if it dies.
        self._session = aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=None))

    async def call(self, operation: Operation[RequestT, ReplyT], request: RequestT) -> ReplyT:
        try:
            body = request.model_dump_json(exclude_unset=True).encode()
        except ValueError:
            raise TreadleError(Code.INVALID, "The text is not valid Unicode.") from None
        if not await self.answers():
            raise engine_lost()
        try:
            async with self._session.post(
                f"{self._endpoint.url}/v1/{operation.name}",
                data=aiohttp.BytesIOPayload(BytesIO(body), content_type="application/json"),
                headers=self._endpoint.authorization,
            ) as response:
                reply = await response.read()
        except _LINK_ERRORS:
            raise engine_lost() from None
        try:
            if response.status != 200:
                raise TreadleError.from_json(json.loads(reply))
            return operation.reply.model_validate_json(reply)
        except ValueError:
            raise _other_version() from None

    async def feed(self, cursor: int) -> AsyncIterator[FeedPage]:
        if not await self.answers():
            raise engine_lost()
        try:
            async with self._session.ws_connect(
                f"{self._endpoint.url}/v1/feed?cursor={cursor}",
                headers=self._endpoint.authorization,
            ) as socket:
                async for message in socket:
                    if message.type is not aiohttp.WSMsgType.TEXT:
                        break
                    page = json.loads(message.data)
                    if "error" in page:
                        raise TreadleError.from_json(page)
                    yield FeedPage.model_validate(page)
        # aiohttp fails an assertion if the link goes just as the upgrade ends.
        except (*_LINK_ERRORS, AssertionError):
            raise engine_lost() from None
        except ValueError:
            raise _other_version() from None
        raise engine_lost()

    async def close(self) -> None:
        await self._session.close()

    async def answers(self, within: float = PATIENCE_SECONDS) -> bool:
        if self._session.closed:
            return False
        path, proof = self._endpoint.challenge()
        try:
            async with self._session.get(
                self._endpoint.url + path,
                allow_redirects=False,
                timeout=aiohttp.ClientTimeout(total=within),
            ) as response:
                answer = await response.content.readexactly(len(proof))
        except (*_LINK_ERRORS, EOFError):
            return False
        # Another task may have closed the connection meanwhile.
        return answer == proof and not self._session.closed


def _other_version() -> TreadleError:
    return TreadleError(
        Code.UNSUPPORTED,
        "The running engine is of another version of Treadle. Stop it with `treadle shutdown`.",
    )
