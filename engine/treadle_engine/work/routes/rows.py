"""Routes as the store holds them."""

import json
from ipaddress import ip_address
from urllib.parse import urlsplit

from treadle_engine.contracts.agents import AgentProfile
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.routes import ModelApi, Route
from treadle_engine.store.tables import ROUTES, RouteRow
from treadle_engine.store.transaction import Reader
from treadle_engine.work.known_agent import KnownAgent


def route_named(db: Reader, name: str) -> RouteRow | None:
    return db.first(ROUTES, ROUTES.c.name == name)


def find_route(db: Reader, name: str) -> RouteRow:
    if route := route_named(db, name):
        return route
    raise TreadleError(
        Code.NOT_FOUND, f"There is no route “{name}”. `treadle route list` shows them."
    )


def apis_of(route: RouteRow) -> list[ModelApi]:
    return list(json.loads(route.apis))


def models_of(route: RouteRow) -> list[str]:
    return list(json.loads(route.models))


def shared_api(route: RouteRow, profile: AgentProfile) -> ModelApi | None:
    return next((api for api in profile.routes if api in apis_of(route)), None)


def base_url(typed: str) -> str:
    """The refusals do not repeat the URL, which may hold a key."""
    try:
        parts = urlsplit(typed)
        is_web = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_web = False
    if not is_web or not typed.isprintable() or " " in typed:
        message = "A route's URL starts with http:// or https://, as in http://localhost:8080/v1."
        raise TreadleError(Code.INVALID, message)
    if "@" in parts.netloc or parts.query or parts.fragment:
        message = (
            "A route's URL is stored, so it takes no password and no query. Give a key instead."
        )
        raise TreadleError(Code.INVALID, message)
    return parts.geturl().rstrip("/").removesuffix("/v1")


def origin_of(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return parts.scheme, parts.netloc.lower()


def is_loopback(url: str) -> bool:
    name = (urlsplit(url).hostname or "").rstrip(".")
    try:
        address = ip_address(name)
    except ValueError:
        return name == "localhost" or name.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def describe_route(route: RouteRow, agents: list[KnownAgent]) -> Route:
    return Route(
        name=route.name,
        url=route.url,
        apis=apis_of(route),
        key_source=route.key_source,
        key_variable=route.key_variable,
        models=models_of(route),
        agents=[agent.name for agent in agents if shared_api(route, agent.profile)],
    )
