"""Asks a route's endpoint for its models, which tells whether its address and key are right."""

import json

import aiohttp

from treadle_engine.contracts import limits
from treadle_engine.contracts.routes import ModelApi, RouteCheck
from treadle_engine.threads.wording import counted

_MODELS_LISTED = 1000


async def check_endpoint(url: str, api: ModelApi, key: str | None) -> RouteCheck:
    path = "/v1beta/models" if api == "gemini" else "/v1/models"
    timeout = aiohttp.ClientTimeout(total=limits.ROUTE_CHECK_SECONDS)
    try:
        async with (
            aiohttp.ClientSession(timeout=timeout, trust_env=True) as session,
            # A redirect would carry the key to another host.
            session.get(url + path, headers=_headers(api, key), allow_redirects=False) as reply,
        ):
            status, body = reply.status, await reply.read()
    except TimeoutError:
        return RouteCheck(works=False, message=f"{url} did not answer in time.")
    except (aiohttp.ClientError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else type(error).__name__
        return RouteCheck(works=False, message=f"{url} could not be reached: {cause}.")
    if status in (401, 403):
        return RouteCheck(
            works=False, message=f"{url} refused the key." if key else f"{url} needs a key."
        )
    models = _models_in(body) if status == 200 else None
    if models is None:
        message = f"{url} answers, but {path} gave no list of models (HTTP {status})."
        return RouteCheck(works=False, message=message)
    return RouteCheck(
        works=True, message=f"It offers {counted(len(models), 'model')}.", models=models
    )


def _headers(api: ModelApi, key: str | None) -> dict[str, str]:
    if api == "anthropic":
        return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})
    if key is None:
        return {}
    return {"x-goog-api-key": key} if api == "gemini" else {"Authorization": f"Bearer {key}"}


def _models_in(body: bytes) -> list[str] | None:
    try:
        listing = json.loads(body)
        entries = listing["data"] if "data" in listing else listing["models"]
        names = [entry.get("id") or entry["name"].removeprefix("models/") for entry in entries]
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
    return [str(name) for name in names[:_MODELS_LISTED]]
