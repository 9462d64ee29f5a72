"""Whose fault a refused sign-in is."""

from treadle_engine.contracts.base import Problem
from treadle_engine.contracts.errors import Code


def blaming_route(problem: Problem, route_url: str | None) -> Problem:
    """On a route, a refused key says nothing of the agent's own sign-in."""
    if route_url is None or problem.code != Code.SIGN_IN_REQUIRED:
        return problem
    message = f"{route_url} refused the route's key. Settings can change it. {problem.message}"
    return Problem(code=Code.KEY_MISSING, message=message)
