"""Routes: the endpoint and key that an agent's model uses, in place of the agent's own sign-in."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from treadle_engine.contracts.base import Handle, Model, Mutation, Name, Request

ModelApi = Literal["openai-responses", "openai-chat", "anthropic", "gemini"]

API_NAMES: dict[ModelApi, str] = {
    "openai-responses": "OpenAI Responses",
    "openai-chat": "OpenAI Chat Completions",
    "anthropic": "Anthropic Messages",
    "gemini": "Gemini",
}

Secret = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=8192),
    Field(description="The route's key. It goes to the OS keyring and nowhere else."),
]


class Route(Model):
    name: str
    url: str
    apis: list[ModelApi]
    key_source: Literal["keyring", "variable", "none"]
    key_variable: str | None
    models: list[str]
    """Empty when any model may be asked for."""
    agents: list[str]
    """The agents that speak one of its APIs."""


class AddRoute(Mutation):
    name: Handle
    url: Annotated[str, StringConstraints(strip_whitespace=True, max_length=2048)]
    """The base URL, with or without its `/v1`."""
    apis: list[ModelApi] = Field(min_length=1)
    models: list[Name] = Field(default=[], max_length=1000)
    """The first is the default."""
    secret: Secret | None = Field(default=None, repr=False)
    key_variable: (
        Annotated[str, StringConstraints(pattern=r"^[A-Za-z_]\w*$", max_length=128)] | None
    ) = None
    """The variable of the login shell that holds the key, instead of `secret`."""
    no_key: bool = False
    """With `replace`: take the route's key away."""
    replace: bool = False
    """Change the route of this name. Without `secret` or `key_variable` it keeps its key, which
    needs the same scheme, host and port."""


class SetRouteKey(Mutation):
    route: Name
    secret: Secret = Field(repr=False)


class ChangeRoute(Mutation):
    route: Name


class ShowRoute(Request):
    route: Name


class RouteCheck(Model):
    """What the endpoint said when it was asked for its models."""

    works: bool
    message: str
    models: list[str] = []


class KeyringStatus(Model):
    available: bool
    message: str
