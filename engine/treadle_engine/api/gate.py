"""Who may call. The actor comes from the token, and never from what a request says."""

import hmac
import secrets

from aiohttp import web

from treadle_engine.contracts.access import Actor
from treadle_engine.contracts.errors import Code, TreadleError


class Tokens:
    def __init__(self) -> None:
        self._actors: dict[bytes, Actor] = {}

    def issue(self, actor: Actor) -> str:
        token = secrets.token_urlsafe(32)
        self._actors[token.encode()] = actor
        return token

    def actor_of(self, request: web.BaseRequest) -> Actor:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        offered = token.strip().encode(errors="replace")
        if scheme.lower() == "bearer":
            for known, actor in self._actors.items():
                if hmac.compare_digest(known, offered):
                    return actor
        raise TreadleError(
            Code.UNAUTHENTICATED,
            "Send the header `Authorization: Bearer TOKEN`, with the token from endpoint.json in "
            "the data folder. It changes each time the engine starts.",
        )


def refuse_browsers(request: web.BaseRequest, port: int) -> None:
    """A web page can reach loopback: it then sends an Origin, or a Host of its own."""
    if "Origin" in request.headers:
        raise TreadleError(Code.DENIED, "Web pages may not call Treadle. Send no Origin header.")
    if request.headers.get("Host", "").lower() not in (f"127.0.0.1:{port}", f"localhost:{port}"):
        raise TreadleError(Code.DENIED, f"The Host header must be 127.0.0.1:{port}.")
