"""Reads a thread through a subscription. A page is confirmed only once it has been printed."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from treadle.cli.engine import call
from treadle.cli.terminal import out
from treadle.cli.transcript import SHORTENED, Transcript
from treadle_engine.client.blocking import Json
from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import TreadleError


@contextmanager
def pages_of(thread: str, name: str | None, *, start: str, wait: bool) -> Iterator[Iterator[Json]]:
    """Without a name, the place is not kept."""
    opened = call(
        "subscription.open",
        thread=thread,
        name=f"follow-{secrets.token_hex(4)}" if name is None else name,
        durable=name is not None,
        start=start,
    )
    try:
        yield _pages(opened, limits.WAIT_SECONDS if wait else 0)
    finally:
        if name is None:
            with suppress(TreadleError):
                call("subscription.close", name=opened["name"])


def _pages(opened: Json, timeout: float) -> Iterator[Json]:
    own = {"name": opened["name"], "incarnation": opened["incarnation"]}
    while True:
        page = call("subscription.next", limit=limits.PAGE_ITEMS, timeout=timeout, **own)["page"]
        if page:
            yield page
            span = {"first": page["first"], "last": page["last"]}
            call("subscription.confirm", page=page["id"], **span, **own)
        elif not timeout:
            return


class Narrator:
    """Shows people what a page's records changed in the narrative."""

    def __init__(self, thread: str) -> None:
        self._thread = thread
        self._transcript = Transcript(thread, live=False)
        self._version = 0

    def show(self, page: Json) -> None:
        self._version = max(self._version, page["first"] - 1)
        while self._version < page["last"]:
            changes = call(
                "thread.read_since", thread=self._thread, since=self._version, **SHORTENED
            )
            for item in changes["items"]:
                self._transcript.show(item)
            self._version = changes["version"]

    def finish(self) -> None:
        self._transcript.finish()
        out.end_line()
