"""A cell's colours in the current theme."""

from functools import lru_cache

from PySide6.QtGui import QColor
from pyte.screens import Char

from treadle.ui.terminal.styles import is_faint
from treadle.ui.theme import theme

READABLE_CONTRAST = 4.5
# Black, red, green, yellow, blue, magenta, cyan and white, and then the bright form of each.
_LIGHT = (
    *("#1b1d23", "#b62722", "#146f36", "#835800", "#2456c9", "#7a35c2", "#0b6c7a", "#d5d8df"),
    *("#5c6270", "#d1352e", "#188542", "#9a6a00", "#3568dc", "#9149dd", "#0e7f90", "#ffffff"),
)
_DARK = (
    *("#101114", "#f2756b", "#5fcd8c", "#ecba52", "#739df7", "#bb8ef8", "#56c5d6", "#d5d8df"),
    *("#7f8593", "#ff9c93", "#8be3ae", "#f7d488", "#a3c0ff", "#d7b9ff", "#8adeea", "#ffffff"),
)


def background(style: Char) -> str:
    return _named(style.fg, "text") if style.reverse else _named(style.bg, "canvas")


def foreground(style: Char) -> str:
    """As the program asked, which may not be readable."""
    colour = _named(style.bg, "canvas") if style.reverse else _named(style.fg, "text")
    return _mixed(colour, background(style), 0.4) if is_faint(style) else colour


@lru_cache(maxsize=1024)
def readable(colour: str, surface: str) -> str:
    """Programs choose colours for one theme, mostly a dark one. This keeps their hue."""
    extreme = max("#000000", "#ffffff", key=lambda each: contrast(each, surface))
    steps = (_mixed(colour, extreme, step / 20) for step in range(20))
    return next((each for each in steps if contrast(each, surface) >= READABLE_CONTRAST), extreme)


def contrast(one: str, other: str) -> float:
    darker, lighter = sorted((_luminance(one), _luminance(other)))
    return (lighter + 0.05) / (darker + 0.05)


def _named(colour: str, default_token: str) -> str:
    if colour == "default":
        return theme().color(default_token).name()
    return colour if colour[0] == "#" else (_DARK if theme().dark else _LIGHT)[int(colour)]


def _mixed(colour: str, other: str, share: float) -> str:
    pairs = zip(bytes.fromhex(colour[1:]), bytes.fromhex(other[1:]), strict=True)
    return "#" + bytes(round(ours + (theirs - ours) * share) for ours, theirs in pairs).hex()


def _luminance(name: str) -> float:
    colour = QColor(name)
    red, green, blue = (
        channel / 12.92 if channel <= 0.04045 else ((channel + 0.055) / 1.055) ** 2.4
        for channel in (colour.redF(), colour.greenF(), colour.blueF())
    )
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)
