"""The Treadle engine.

These names and `treadle_engine.contracts` are public; everything else is private. They load on
first use, so importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from treadle_engine.embedded import restore, rolling_backups, serve, start_engine
    from treadle_engine.host.daemon import control as host_daemon

__all__ = ["host_daemon", "restore", "rolling_backups", "serve", "start_engine"]


def __getattr__(name: str) -> Any:
    if name == "host_daemon":
        return import_module("treadle_engine.host.daemon.control")
    if name in __all__:
        return getattr(import_module("treadle_engine.embedded"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
