"""The fixes that need a host's own sheet."""

from PySide6.QtWidgets import QWidget

from treadle.ui.hosts.sheet import open_host
from treadle.ui.link import EngineLink
from treadle_engine.contracts import operations
from treadle_engine.contracts.preflight import Fix


def apply_host_fix(link: EngineLink, parent: QWidget, fix: Fix) -> bool:
    """False for a fix of another kind."""
    if fix.kind == "open_host":
        open_host(link, parent, fix.subject or "")
    elif fix.operation == operations.HOST_INSTALL.name:
        if entry := open_host(link, parent, fix.request["host"]):
            entry.install()
    else:
        return False
    return True
