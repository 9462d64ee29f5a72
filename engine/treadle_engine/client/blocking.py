"""A synchronous client on plain dicts. It imports little, so that a command starts quickly."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

from treadle_engine.client.endpoint import PROOF_SECONDS, Endpoint, engine_lost, read_endpoint
from treadle_engine.contracts.errors import TreadleError

Json = dict[str, Any]


class Client:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint

    def call(self, operation: str, /, **request: Any) -> Json:
        """Fields that are None are left out. Raises `TreadleError` and nothing else."""
        fields = {name: value for name, value in request.items() if value is not None}
        return self.post(operation, json.dumps(fields).encode())

    def post(self, operation: str, body: bytes) -> Json:
        headers = {**self.endpoint.authorization, "Content-Type": "application/json"}
        with self._proven_connection() as connection:
            connection.request("POST", f"/v1/{operation}", body, headers)
            response = connection.getresponse()
            reply: Json = json.load(response)
        if response.status != 200:
            raise TreadleError.from_json(reply)
        return reply

    def answers(self) -> bool:
        try:
            with self._proven_connection():
                return True
        except TreadleError:
            return False

    @contextmanager
    def _proven_connection(self) -> Iterator[HTTPConnection]:
        address = self.endpoint.url.removeprefix("http://")
        path, proof = self.endpoint.challenge()
        try:
            with closing(HTTPConnection(address, timeout=PROOF_SECONDS)) as connection:
                connection.request("GET", path)
                reply = connection.getresponse().read(len(proof))
                if reply != proof or connection.sock is None:
                    raise engine_lost()
                # The engine bounds its own waits, and the connection ends if it dies.
                connection.sock.settimeout(None)
                yield connection
        except (OSError, HTTPException, ValueError):
            raise engine_lost() from None


def find_engine(home: Path) -> Client | None:
    """A client for the folder's engine, if one is running. This starts nothing."""
    endpoint = read_endpoint(home)
    if endpoint is None:
        return None
    client = Client(endpoint)
    return client if client.answers() else None
