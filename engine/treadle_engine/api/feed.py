"""The feed over a WebSocket."""

import asyncio
import json
from contextlib import suppress

from aiohttp import WSCloseCode, web

from treadle_engine.contracts import limits
from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.operation import Service
from treadle_engine.contracts.operations import FEED_READ
from treadle_engine.contracts.system import FeedPage, ReadFeed

_CLOSE_SECONDS = 0.5
# A client has nothing to say here.
_INCOMING_BYTES = 1024


async def serve_feed(
    service: Service, actor: Actor, request: web.BaseRequest
) -> web.StreamResponse:
    start = FEED_READ.parse(json.dumps(dict(request.query)))
    socket = web.WebSocketResponse(
        timeout=_CLOSE_SECONDS, max_msg_size=_INCOMING_BYTES, compress=False
    )
    if not socket.can_prepare(request):
        message = "/v1/feed is a WebSocket. To read one page, use POST /v1/feed.read."
        raise TreadleError(Code.INVALID, message)
    # Reading before the upgrade lets a refusal be an ordinary HTTP reply.
    first = await service.call(actor, FEED_READ, ReadFeed(cursor=start.cursor))
    try:
        await socket.prepare(request)
    except ConnectionError:
        # The client has left, so nobody reads this.
        return web.Response()
    sender = asyncio.create_task(_send_pages(service, actor, socket, first, start.cursor))
    try:
        async for _ in socket:
            pass
    finally:
        sender.cancel()
    return socket


async def _send_pages(
    service: Service, actor: Actor, socket: web.WebSocketResponse, page: FeedPage, sent: int | None
) -> None:
    with suppress(ConnectionError):
        try:
            while True:
                if page.items or page.cursor != sent:
                    await socket.send_str(page.model_dump_json())
                sent = page.cursor
                wait = ReadFeed(cursor=sent, timeout=limits.WAIT_SECONDS)
                page = await service.call(actor, FEED_READ, wait)
        except TreadleError as error:
            await socket.send_json(error.to_json())
            # Closing wakes the reader, which cancels this task.
            await asyncio.shield(socket.close(code=WSCloseCode.GOING_AWAY))
