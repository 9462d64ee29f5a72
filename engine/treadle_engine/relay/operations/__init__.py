"""What each operation of this room does: one module for each area."""

from functools import partial
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from treadle_engine.contracts.operation import AnyOperation
from treadle_engine.relay.operations.table import TABLE
from treadle_engine.relay.service import Relay
from treadle_engine.work.operations.call import Handler

for _area in iter_modules(__path__):
    import_module(f"{__name__}.{_area.name}")


def handlers_of(relay: Relay) -> dict[AnyOperation, Handler[Any, Any]]:
    return {operation: partial(handler, relay) for operation, handler in TABLE.items()}
