"""What each operation of the contract does."""

from treadle_engine.work.operations import (
    actions,
    agents,
    attachments,
    attention,
    projects,
    routes,
    runs,
    search,
    system,
    terminals,
    threads,
)

_AREAS = (
    actions,
    agents,
    attachments,
    attention,
    projects,
    routes,
    runs,
    search,
    system,
    terminals,
    threads,
)

HANDLERS = {
    operation: handler for area in _AREAS for operation, handler in area.handles.table.items()
}
