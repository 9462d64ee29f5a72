import itertools

import pytest
from PySide6.QtCore import Qt

from treadle.ui.kit.controls import label, restyle
from treadle.ui.theme import theme

SURFACES = ["canvas", "sidebar", "raised", "selected", "warning_surface", "danger_surface"]
INKS = ["text", "muted", "accent", "success", "warning", "danger"]
CODE_SURFACES = ["canvas", "raised", "added_surface", "removed_surface"]
CODE_INKS = INKS + [f"syntax_{kind}" for kind in ("keyword", "string", "number", "comment", "name")]
PAIRS = [
    *itertools.product(INKS, SURFACES),
    *itertools.product(CODE_INKS, CODE_SURFACES),
    ("on_primary", "primary"),
    ("text", "selection"),
    ("text", "added_word"),
    ("text", "removed_word"),
]


def luminance(token):
    red, green, blue = (
        part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4
        for part in theme().color(token).getRgbF()[:3]
    )
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def contrast(ink, surface):
    darker, lighter = sorted([luminance(ink), luminance(surface)])
    return (lighter + 0.05) / (darker + 0.05)


@pytest.mark.parametrize("mode", ["light", "dark"])
def test_text_meets_wcag_aa_on_every_surface(mode):
    theme().set_mode(mode)
    assert {pair: contrast(*pair) for pair in PAIRS if contrast(*pair) < 4.5} == {}


def test_a_new_mode_restyles_the_application(qapp, qtbot):
    with qtbot.waitSignal(theme().changed):
        theme().set_mode("dark")
    assert theme().dark
    assert qapp.palette().window().color() == theme().color("canvas")
    assert theme().color("canvas").name() in qapp.styleSheet()


def test_only_the_system_mode_follows_the_desktop(qapp, monkeypatch):
    hints = qapp.styleHints()

    def desktop_turns(scheme):
        monkeypatch.setattr(type(hints), "colorScheme", lambda _: scheme)
        hints.colorSchemeChanged.emit(scheme)

    desktop_turns(Qt.ColorScheme.Dark)
    assert not theme().dark
    theme().set_mode("system")
    assert theme().dark
    desktop_turns(Qt.ColorScheme.Light)
    assert not theme().dark


def test_a_text_size_outlasts_every_restyling(qtbot):
    title = label("Title", scale=1.5)
    qtbot.addWidget(title)
    title.show()
    usual = title.font().pointSizeF()
    try:
        theme().set_text_percent(130)
        theme().set_text_percent(200)
        theme().set_mode("dark")
        restyle(title, "tone", "danger")
        assert title.font().pointSizeF() == pytest.approx(2 * usual)
    finally:
        theme().set_text_percent(100)
    assert title.font().pointSizeF() == pytest.approx(usual)
