"""The colour tokens, and the theme that was last in use, for a window that has no engine yet."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

from treadle.ui.saved_state import saved_state

if TYPE_CHECKING:
    from treadle_engine.contracts.system import ThemeMode

THEMES = files("treadle_resources") / "themes"
_MODE_KEY = "theme"


@cache
def colors(*, dark: bool) -> dict[str, str]:
    tokens = tomllib.loads((THEMES / "tokens.toml").read_text("utf-8"))
    return {name: pair["dark" if dark else "light"] for name, pair in tokens.items()}


def last_mode() -> "ThemeMode":
    saved = saved_state().value(_MODE_KEY)
    return "dark" if saved == "dark" else "light" if saved == "light" else "system"


def remember_mode(mode: "ThemeMode") -> None:
    if mode != last_mode():
        saved_state().setValue(_MODE_KEY, mode)
