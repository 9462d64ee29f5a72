"""The Treadle engine.

The names in `__all__` are public, and so is what `treadle_engine.contracts` says. They load on
first use, so importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from treadle_engine.client.data_folder import default_home
    from treadle_engine.client.remote import connect
    from treadle_engine.embedded import restore, serve, start_engine
    from treadle_engine.host.daemon import control
    from treadle_engine.store.backups import rolling_backups

    host_daemon = control

__all__ = ["connect", "default_home", "restore", "rolling_backups", "serve", "start_engine"]

_MODULES = {
    "connect": "client.remote",
    "default_home": "client.data_folder",
    "restore": "embedded",
    "rolling_backups": "store.backups",
    "serve": "embedded",
    "start_engine": "embedded",
}


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    # Private: the way in for `treadle daemon` alone.
    if name == "host_daemon":
        return import_module(f"{__name__}.host.daemon.control")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
