"""What each operation of the contract does: one module for each area."""

from importlib import import_module
from pkgutil import iter_modules

_AREAS = [module.name for module in iter_modules(__path__) if module.name != "call"]

HANDLERS = {
    operation: handler
    for area in _AREAS
    for operation, handler in import_module(f"{__name__}.{area}").handles.table.items()
}
