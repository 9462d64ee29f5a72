"""A synchronous client on plain dicts. It imports little, so that a command starts quickly."""

import json
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any
from urllib.parse import quote

from treadle_engine.client.data_folder import owns_folder
from treadle_engine.client.endpoint import (
    PATIENCE_SECONDS,
    PROBE_SECONDS,
    Endpoint,
    engine_lost,
    engine_silent,
    read_endpoint,
)
from treadle_engine.contracts.errors import TreadleError

Json = dict[str, Any]

_LINK_ERRORS = (OSError, HTTPException, ValueError)


class Client:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint

    def call(self, operation: str, /, **request: Any) -> Json:
        """Fields that are None are left out. Raises `TreadleError` and nothing else."""
        fields = {name: value for name, value in request.items() if value is not None}
        return self.post(operation, json.dumps(fields).encode())

    def post(self, operation: str, body: bytes) -> Json:
        headers = {**self.endpoint.authorization, "Content-Type": "application/json"}
        try:
            with closing(self._connection(PATIENCE_SECONDS)) as connection:
                if not self._proves_itself(connection):
                    raise engine_lost()
                # The engine bounds its own waits, and the connection ends if it dies.
                connection.sock.settimeout(None)
                connection.request("POST", f"/v1/{quote(operation, safe='')}", body, headers)
                response = connection.getresponse()
                reply: Json = json.load(response)
        except _LINK_ERRORS:
            raise engine_lost() from None
        if response.status != 200:
            raise TreadleError.from_json(reply)
        return reply

    def answers(self, within: float) -> bool | None:
        """Whether the engine listens at the endpoint. None when something there stays silent."""
        try:
            with closing(self._connection(within)) as connection:
                return self._proves_itself(connection)
        except TimeoutError:
            return None
        except _LINK_ERRORS:
            return False

    def _connection(self, timeout: float) -> HTTPConnection:
        return HTTPConnection(self.endpoint.url.removeprefix("http://"), timeout=timeout)

    def _proves_itself(self, connection: HTTPConnection) -> bool:
        path, proof = self.endpoint.challenge()
        connection.request("GET", path)
        with connection.getresponse() as response:
            return response.read(len(proof)) == proof and not response.will_close


def find_engine(home: Path) -> Client | None:
    """A client for the folder's engine, if one is running. This starts nothing."""
    endpoint = read_endpoint(home)
    if endpoint is None:
        return None
    client = Client(endpoint)
    answered = client.answers(PROBE_SECONDS)
    if answered is None and owns_folder(endpoint.pid, home):
        answered = client.answers(PATIENCE_SECONDS)
        if answered is None:
            raise engine_silent(home, PATIENCE_SECONDS)
    return client if answered else None
