"""The API server and its routes."""

import os
from pathlib import Path

from aiohttp import web

from treadle_engine.api.calls import Calls
from treadle_engine.api.feed import serve_feed
from treadle_engine.api.gate import Gate, refuse_browsers
from treadle_engine.api.http import JsonServer, read_body
from treadle_engine.api.openapi import openapi_document
from treadle_engine.api.refusals import refusal, wrong_method
from treadle_engine.client.endpoint import PROOF_ROUTE, Endpoint, remove_endpoint, write_endpoint
from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.operation import Served
from treadle_engine.contracts.operations import find_operation

_CALL_GRACE_SECONDS = 3
_REPLY_GRACE_SECONDS = 1
_FEED_ROUTE = "/v1/feed"
_OPENAPI_ROUTE = "/v1/openapi.json"


class ApiServer:
    """Serves one engine. Start it while holding the data folder's lock."""

    def __init__(self, service: Served, home: Path) -> None:
        self._home = home
        self._calls = Calls(service)
        self._gate = Gate(service)
        self._runner: web.ServerRunner | None = None

    async def start(self) -> str:
        """Listen on a free loopback port, publish the endpoint file, and return the URL."""
        self._runner = web.ServerRunner(
            JsonServer(self._handle), shutdown_timeout=_REPLY_GRACE_SECONDS
        )
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self._port: int = self._runner.addresses[0][1]
        url = f"http://127.0.0.1:{self._port}"
        self._endpoint = Endpoint(os.getpid(), url, self._gate.user_token)
        write_endpoint(self._home, self._endpoint)
        return url

    async def stop(self) -> None:
        """Calls in flight get a moment to reply. Waits and feeds end at once."""
        runner, self._runner = self._runner, None
        if runner is None:
            return
        remove_endpoint(self._home)
        await self._calls.close(_CALL_GRACE_SECONDS)
        await runner.cleanup()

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
