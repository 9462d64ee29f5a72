"""The API's socket. The HTTP library is large, so it loads when the first client connects."""

import asyncio
import logging
import os
import socket
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from treadle_engine.client.endpoint import Endpoint, remove_endpoint, write_endpoint
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.operation import Served
from treadle_engine.work.clients.credentials import new_secret

if TYPE_CHECKING:
    from treadle_engine.api.routes import Routes

log = logging.getLogger(__name__)


class ApiServer:
    """Serves one engine. Start it while holding the data folder's lock."""

    def __init__(self, service: Served, home: Path) -> None:
        self._service = service
        self._home = home
        self._listener: socket.socket | None = None
        self._opening: asyncio.Task[None] | None = None
        self._routes: Routes | None = None

    async def start(self, *, clients_expected: bool = True) -> str:
        """Listen on a free loopback port, publish the endpoint file, and return the URL."""
        self._listener = listener = socket.create_server(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        endpoint = Endpoint(os.getpid(), url, new_secret())
        if clients_expected:
            await self._open_routes(endpoint, listener)
        else:
            asyncio.get_running_loop().add_reader(listener, self._knocked, endpoint, listener)
        try:
            write_endpoint(self._home, endpoint)
        except OSError as error:
            message = f"The data folder {self._home} cannot be used: {error.strerror}."
            raise TreadleError(Code.STORE_FAILED, message) from error
        return url

    async def stop(self) -> None:
        listener, self._listener = self._listener, None
        if listener is None:
            return
        remove_endpoint(self._home)
        with listener:
            if self._opening:
                await self._opening
            if self._routes:
                await self._routes.stop()
            else:
                asyncio.get_running_loop().remove_reader(listener)

    def _knocked(self, endpoint: Endpoint, listener: socket.socket) -> None:
        """The client waits in the socket's queue meanwhile."""

        async def open_routes() -> None:
            try:
                await self._open_routes(endpoint, listener)
            except Exception:
                log.exception("The API could not start")

        asyncio.get_running_loop().remove_reader(listener)
        self._opening = asyncio.create_task(open_routes())

    async def _open_routes(self, endpoint: Endpoint, listener: socket.socket) -> None:
        await asyncio.to_thread(import_module, "treadle_engine.api.routes")
        from treadle_engine.api.routes import Routes

        self._routes = Routes(self._service, endpoint, listener)
        await self._routes.start()
