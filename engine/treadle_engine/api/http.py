"""The HTTP layer under the routes: bounded bodies, and JSON even for what is not valid HTTP."""

import asyncio
import logging
import resource
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from itertools import accumulate

from aiohttp import web
from aiohttp.http import HttpProcessingError

from treadle_engine.api.refusals import refusal
from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import Code, TreadleError

log = logging.getLogger(__name__)

_OPEN_FILES = 4 * limits.WAITERS
# As signed bytes: one level down, or one up.
_BRACKET_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[{]}"))


class JsonServer(web.Server):
    def __init__(self, handler: Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]) -> None:
        super().__init__(handler, handler_cancellation=True)
        _allow_many_connections()

    def __call__(self) -> web.RequestHandler:
        loop = asyncio.get_running_loop()
        return _JsonProtocol(self, loop=loop, auto_decompress=False)


class _JsonProtocol(web.RequestHandler):
    def log_access(self, *_: object) -> None:
        """A streaming run makes many calls a second, which would drown the log."""

    def handle_error(
        self,
        request: web.BaseRequest,
        status: int = 500,
        exc: BaseException | None = None,
        message: str | None = None,
    ) -> web.StreamResponse:
        if status == HTTPStatus.BAD_REQUEST:
            error = _not_http()
        else:
            log.error("An API request failed", exc_info=exc)
            error = TreadleError(Code.INTERNAL, "The request failed. engine.log has the details.")
        response = refusal(error)
        response.force_close()
        return response


async def read_body(request: web.BaseRequest) -> bytes:
    _check_size(request.content_length or 0)
    if request.headers.get("Expect", "").lower() == "100-continue":
        await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
    body = bytearray()
    try:
        async for chunk in request.content.iter_any():
            body += chunk
            _check_size(len(body))
    except (web.RequestPayloadError, HttpProcessingError, ConnectionError):
        raise _not_http() from None
    _check_depth(body)
    return bytes(body)


def _check_depth(body: bytearray) -> None:
    """Before any parser sees it, since those recurse."""
    unescaped = bytes(body).replace(b"\\\\", b"").replace(b'\\"', b"")
    outside_strings = b"".join(unescaped.split(b'"')[::2])
    steps = memoryview(outside_strings.translate(_BRACKET_STEPS, _NOT_BRACKETS)).cast("b")
    if limits.JSON_DEPTH + 1 in accumulate(steps):
        message = f"A request's JSON may be nested at most {limits.JSON_DEPTH} levels deep."
        raise TreadleError(Code.LIMIT, message)


def _allow_many_connections() -> None:
    """Each waiting call holds a socket, and many systems start a process with 1,024 or fewer."""
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if most == resource.RLIM_INFINITY else min(_OPEN_FILES, most)
    if 0 <= allowed < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))


def _check_size(size: int) -> None:
    if size > limits.REQUEST_BYTES:
        message = f"A request may hold at most {limits.REQUEST_BYTES // 2**20} MiB."
        raise TreadleError(Code.LIMIT, message)


def _not_http() -> TreadleError:
    return TreadleError(Code.INVALID, "The request is not valid HTTP, or a header is too long.")
