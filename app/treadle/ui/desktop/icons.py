"""Treadle's own icon, plain or with a mark."""

from importlib.resources import files
from typing import Literal

IconName = Literal["treadle", "treadle-working", "treadle-needs-you"]


def icon_path(name: IconName = "treadle") -> str:
    return str(files("treadle_resources") / f"icons/{name}.svg")
