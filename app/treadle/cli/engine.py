"""The engine that commands talk to."""

import sys
from functools import cache
from typing import Any

from treadle_engine.client.blocking import Client, Json, find_engine
from treadle_engine.client.data_folder import default_home
from treadle_engine.contracts import limits

_SERVE = [sys.executable, "-P", "-m", "treadle", "serve", "--exit-when-idle", "--json"]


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


def all_items(operation: str, /, **request: Any) -> list[Json]:
    items: list[Json] = []
    cursor = None
    while True:
        page = call(operation, limit=limits.PAGE_ITEMS, cursor=cursor, **request)
        items += page["items"]
        cursor = page["next_cursor"]
        if cursor is None:
            return items
