"""Who may call. The actor comes from the token, and never from what a request says."""

import hmac

from aiohttp import web

from treadle_engine.contracts.access import USER, Actor
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.operation import Served


class Gate:
    def __init__(self, engine: Served, user_token: str) -> None:
        self._engine = engine
        self._user_token = user_token

    def actor_of(self, request: web.BaseRequest) -> Actor:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        token = token.strip()
        if scheme.lower() != "bearer":
            raise TreadleError(
                Code.UNAUTHENTICATED,
                "Send the header `Authorization: Bearer TOKEN`, with a client's secret or the "
                "token from endpoint.json in the data folder.",
            )
        if hmac.compare_digest(self._user_token.encode(), token.encode(errors="replace")):
            return USER
        if actor := self._engine.actor_of(token):
            return actor
        raise TreadleError(
            Code.UNAUTHENTICATED,
            "That token is not known. The user's changes each time the engine starts, a client's "
            "secret when it is renewed, and an instance's or an agent's ends with it.",
        )


def refuse_browsers(request: web.BaseRequest, port: int) -> None:
    """A web page can reach loopback: it then sends an Origin, or a Host of its own."""
    if "Origin" in request.headers:
        raise TreadleError(Code.DENIED, "Web pages may not call Treadle. Send no Origin header.")
    if request.headers.get("Host", "").lower() not in (f"127.0.0.1:{port}", f"localhost:{port}"):
        raise TreadleError(Code.DENIED, f"The Host header must be 127.0.0.1:{port}.")
