"""A browser that a sign-in starts is the user's, and must not end with the terminal."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

_OPENER = Path(__file__).with_name("opener") / "xdg-open"


def opener_variables(env: Mapping[str, str]) -> dict[str, str]:
    """Variables by which a program opens addresses through our opener. This blocks."""
    path = env.get("PATH", os.defpath)
    has_desktop = "DISPLAY" in env or "WAYLAND_DISPLAY" in env
    if not has_desktop or not all(shutil.which(name, path=path) for name in ("xdg-open", "setsid")):
        return {}
    return {
        "BROWSER": env.get("BROWSER", str(_OPENER)),
        "PATH": f"{_OPENER.parent}{os.pathsep}{path}",
        "TREADLE_OPENER_PATH": path,
    }
