"""The API's routes, served on a socket that already listens."""

import socket

from aiohttp import web

from treadle_engine.api.calls import Calls
from treadle_engine.api.feed import serve_feed
from treadle_engine.api.gate import Gate, refuse_browsers
from treadle_engine.api.http import JsonServer, read_body
from treadle_engine.api.openapi import openapi_document
from treadle_engine.api.refusals import refusal, wrong_method
from treadle_engine.client.endpoint import PROOF_ROUTE, Endpoint
from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.operation import Served
from treadle_engine.contracts.operations import find_operation

_CALL_GRACE_SECONDS = 3
_REPLY_GRACE_SECONDS = 1
_FEED_ROUTE = "/v1/feed"
_OPENAPI_ROUTE = "/v1/openapi.json"


class Routes:
    def __init__(self, service: Served, endpoint: Endpoint, listener: socket.socket) -> None:
        self._endpoint = endpoint
        self._listener = listener
        self._port: int = listener.getsockname()[1]
        self._calls = Calls(service)
        self._gate = Gate(service, endpoint.token)
        self._runner = web.ServerRunner(
            JsonServer(self._handle), shutdown_timeout=_REPLY_GRACE_SECONDS
        )

    async def start(self) -> None:
        await self._runner.setup()
        await web.SockSite(self._runner, self._listener).start()

    async def stop(self) -> None:
        """Calls in flight get a moment to reply. Waits and feeds end at once."""
        await self._calls.close(_CALL_GRACE_SECONDS)
        await self._runner.cleanup()

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        try:
            refuse_browsers(request, self._port)
            if request.path == PROOF_ROUTE:
                return web.Response(body=self._endpoint.proof(request.query.get("nonce", "")))
            return await self._route(self._gate.actor_of(request), request)
        except TreadleError as error:
            return refusal(error)

    async def _route(self, actor: Actor, request: web.BaseRequest) -> web.StreamResponse:
        path = request.path
        if path in (_FEED_ROUTE, _OPENAPI_ROUTE) and request.method != "GET":
            return wrong_method(path, "GET")
        if path == _FEED_ROUTE:
            return await serve_feed(self._calls, actor, request)
        if path == _OPENAPI_ROUTE:
            return web.json_response(openapi_document())
        if not path.startswith("/v1/"):
            message = f"There is no such route. GET {_OPENAPI_ROUTE} lists them."
            raise TreadleError(Code.NOT_FOUND, message)

        operation = find_operation(path.removeprefix("/v1/"))
        if request.method != "POST":
            return wrong_method(path, "POST")
        body = await read_body(request)
        reply = await self._calls.call(actor, operation, operation.parse(body.strip() or b"{}"))
        return web.json_response(text=reply.model_dump_json())
