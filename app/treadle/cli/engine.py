"""The engine that commands talk to."""

import hashlib
import json
import threading
from functools import cache
from typing import TYPE_CHECKING, Any

from treadle.installation import TREADLE
from treadle_engine.client.blocking import Client, Json, find_engine
from treadle_engine.client.data_folder import default_home
from treadle_engine.contracts import limits

if TYPE_CHECKING:
    from concurrent.futures import Future

_SERVE = [*TREADLE, "serve", "--exit-when-idle", "--json"]


@cache
def engine() -> Client:
    """The data folder's engine, started in the background if none is running."""
    home = default_home()
    if client := find_engine(home):
        return client
    from treadle_engine.client.background import start_in_background

    return start_in_background(home, _SERVE)


def call(operation: str, /, **request: Any) -> Json:
    return engine().call(operation, **request)


def call_aside(operation: str, /, **request: Any) -> "Future[Json]":
    """Begin a slow call. The command can exit without waiting for its reply."""
    from concurrent.futures import Future

    client, reply = engine(), Future[Json]()

    def wait_for_reply() -> None:
        try:
            reply.set_result(client.call(operation, **request))
        except Exception as error:
            reply.set_exception(error)

    threading.Thread(target=wait_for_reply, daemon=True).start()
    return reply


def derived_key(purpose: str, *parts: object) -> str:
    """An idempotency key that is the same for the same parts."""
    return f"{purpose}-{hashlib.sha256(json.dumps(parts).encode()).hexdigest()}"


def project_names() -> dict[str, str]:
    return {project["id"]: project["name"] for project in all_items("project.list")}


def all_items(operation: str, /, **request: Any) -> list[Json]:
    items: list[Json] = []
    cursor = None
    while True:
        page = call(operation, limit=limits.PAGE_ITEMS, cursor=cursor, **request)
        items += page["items"]
        cursor = page["next_cursor"]
        if cursor is None:
            return items
