"""What each operation of this room does: one module for each area."""

from collections.abc import Iterator
from functools import partial
from importlib import import_module

from treadle_engine.relay.operations.table import TABLE
from treadle_engine.relay.service import Relay
from treadle_engine.work.operations.call import HandlerTable

_AREAS = ("foreign", "pairs", "proposals", "reading", "sending", "tools")


def relay_handlers(relay: Relay) -> Iterator[HandlerTable]:
    """They load when they are reached."""
    for area in _AREAS:
        import_module(f"{__name__}.{area}")
    yield {operation: partial(handler, relay) for operation, handler in TABLE.items()}
