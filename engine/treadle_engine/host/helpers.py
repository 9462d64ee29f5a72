"""How Treadle starts its own helper programs. Each is one file on the standard library alone."""

import sys
from pathlib import Path
from typing import Literal

Helper = Literal["shell", "terminal", "tools"]

IS_FROZEN = hasattr(sys, "frozen")

_MODULES: dict[Helper, str] = {
    "shell": "agents.shell_agent",
    "terminal": "terminals.launcher",
    "tools": "tools.bridge",
}


def helper_file(helper: Helper) -> Path:
    return Path(__file__).parent.joinpath(*_MODULES[helper].split(".")).with_suffix(".py")


def helper_command(helper: Helper) -> list[str]:
    if IS_FROZEN:
        # The build's entry point runs the module before it loads any of the app.
        return [sys.executable, "--helper", _MODULES[helper]]
    # Isolated mode: neither the workspace nor the user's PYTHONPATH can shadow an import.
    return [sys.executable, "-I", "-S", str(helper_file(helper))]
