"""Adds a session's variables, attachments and route to a launch, by the catalogue's templates."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from string import Template

from treadle_engine.contracts.agents import AgentProfile, LaunchTemplate, RouteSupport
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host import OpenSession
from treadle_engine.contracts.routes import API_NAMES
from treadle_engine.host.agents.programs import Invocation, laid_over

# Given no key at all, an agent would send the user's own to the route.
_STAND_IN_KEY = "no-key"


def route_support(profile: AgentProfile, request: OpenSession) -> RouteSupport | None:
    if request.route is None:
        return None
    support = profile.routes.get(request.route.api)
    if support is None:
        message = f"{profile.title} cannot use the {API_NAMES[request.route.api]} API."
        raise TreadleError(Code.ROUTE_UNSUPPORTED, message)
    if support.needs_model and not request.model:
        message = f"On a route, {profile.title} must be told which model to use."
        raise TreadleError(Code.MODEL_UNSUPPORTED, message)
    return support


def for_session(
    invocation: Invocation, profile: AgentProfile, request: OpenSession, shelf: Path
) -> Invocation:
    env, tokens = invocation.env | request.env, tuple(request.env.values())
    invocation = replace(invocation, env=env, tokens=tokens)
    invocation = _apply(invocation, profile.attachments, {"shelf": str(shelf)})
    if request.tools:
        invocation = _apply(invocation, profile.tools, {})
    support = route_support(profile, request)
    if request.route is None or support is None:
        return invocation
    values = {"url": request.route.url, "model": request.model or ""}
    invocation = _apply(invocation, support, values, key=request.route.secret or _STAND_IN_KEY)
    return replace(invocation, secret=request.route.secret)


def _apply(
    invocation: Invocation, template: LaunchTemplate, values: Mapping[str, str], **env_only: str
) -> Invocation:
    env = dict(invocation.env)
    for name, value in template.env.items():
        env[name] = Template(value).substitute(values, **env_only)
    in_json = {name: json.dumps(value)[1:-1] for name, value in values.items()}
    for name, settings in template.json_env.items():
        env[name] = laid_over(env.get(name), Template(json.dumps(settings)).substitute(in_json))
    arguments = [Template(argument).substitute(values) for argument in template.arguments]
    return replace(invocation, command=[*invocation.command, *arguments], env=env)
