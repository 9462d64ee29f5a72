"""How Treadle starts its own helper programs. Each is one file on the standard library alone."""

import sys
from pathlib import Path
from typing import Literal

Helper = Literal["shell", "terminal", "tools"]

_FILES: dict[Helper, str] = {
    "shell": "agents/shell_agent.py",
    "terminal": "terminals/launcher.py",
    "tools": "tools/bridge.py",
}


def helper_file(helper: Helper) -> Path:
    return Path(__file__).parent / _FILES[helper]


def helper_command(helper: Helper) -> list[str]:
    # Isolated mode: neither the workspace nor the user's PYTHONPATH can shadow an import.
    return [sys.executable, "-I", "-S", str(helper_file(helper))]
