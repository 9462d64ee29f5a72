"""What each operation of the contract does: one module for each area."""

from collections.abc import Iterator
from importlib import import_module

from treadle_engine.work.operations.call import HandlerTable

# Those that a window needs in order to open come first.
_AREAS = (
    "system",
    "hosts",
    "agents",
    "projects",
    "threads",
    "attention",
    "checks",
    "landing",
    "runs",
    "actions",
    "jobs",
    "review",
    "search",
    "attachments",
    "terminals",
    "worktrees",
    "lifecycle",
    "lineage",
    "races",
    "routes",
    "sources",
    "health",
    "clients",
    "carrying",
    "claims",
    "mail",
    "subscriptions",
    "inbox",
    "nodes",
)


def handlers_by_area() -> Iterator[HandlerTable]:
    """Each area loads when it is reached."""
    for area in _AREAS:
        yield import_module(f"{__name__}.{area}").handles.table
