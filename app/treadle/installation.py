"""How this Treadle is installed: as the frozen build, or into a Python."""

import sys
from pathlib import Path

_IS_FROZEN = hasattr(sys, "frozen")

TREADLE = (sys.executable,) if _IS_FROZEN else (sys.executable, "-P", "-m", "treadle")
"""The command that starts this same Treadle, whatever is on PATH."""

NOTICES = Path(sys.executable).with_name("NOTICES.txt") if _IS_FROZEN else None
"""The licences of the libraries that the frozen build comes with."""

DESKTOP_NAME = "treadle"
"""By this a desktop matches the window and its notifications to the menu entry and the icon."""
