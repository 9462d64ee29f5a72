"""What output does to the screen."""

import random

import pytest

from treadle.ui.terminal import colours
from treadle.ui.terminal.interpreter import Interpreter
from treadle.ui.terminal.rows import BLANK, Position
from treadle.ui.terminal.screen import SCROLLBACK_ROWS, Screen
from treadle.ui.terminal.selection import everything, link_at, text_of
from treadle.ui.terminal.styles import restyled
from treadle.ui.theme import theme


def shown(*outputs, columns=10, lines=4):
    screen = Screen(columns, lines)
    interpreter = Interpreter(screen, {"text": "#112233", "canvas": "#ffeedd"}.get)
    screen.answers = "".join(interpreter.feed(output) for output in outputs)
    return screen


def text(screen):
    return text_of(screen, everything(screen))


CASES = {
    "a wrapped line is one line": ("0123456789abc\r\nnext", "0123456789abc\nnext"),
    "a full line is not wrapped": ("0123456789\r\nnext", "0123456789\nnext"),
    "a wide character wraps whole": ("012345678日本", "012345678日本"),
    "half a wide character": ("日本\x1b[2Gx", " x本"),
    "marks and joiners": ("e\u0301 ✔\ufe0f 👩\u200d💻 ok", "e\u0301 ✔\ufe0f 👩\u200d💻 ok"),
    "line drawing": ("\x1b(0lqk\x1b(Bq", "┌─┐q"),
    "unknown sequences": ("a\x1b[>4;2m\x1b[=1u\x1b[?2026$p\x1b[2 q\x1b=\x1b%Gb", "ab"),
    "strings": ("a\x1bP+q544e\x1b\\\x1b_Gi=1\x1b\\\x1b]0;title\x07\x1b]52;c;eA==\x07b", "ab"),
    "delete a line": ("a\r\n\r\nc\x1b[H\x1b[M", "\nc"),
    "scroll a region": ("a\r\nb\r\nc\r\nd\x1b[2;3r\x1b[S", "a\nc\n\nd"),
    "scroll down": ("a\r\nb\x1b[T", "\na\nb"),
    "repeat": ("-\x1b[4b", "-----"),
    "restore twice": ("a\x1b7bc\x1b8X\x1b8Y", "aYc"),
    "the alternate screen": ("main\x1b[?1049h\x1b[Hfull\n\n\n\n\n\x1b[?1049l!", "main!"),
    "clear": ("1\r\n2\r\n3\r\n4\r\n5\x1b[H\x1b[2J\x1b[3Jnew", "new"),
}


@pytest.mark.parametrize(("output", "expected"), CASES.values(), ids=CASES)
def test_output_shows_the_same_however_it_is_split(output, expected):
    assert text(shown(output)) == text(shown(*output)) == expected


@pytest.mark.parametrize(
    ("parameters", "changes"),
    [
        (
            "1;4;7;31;102",
            {"bold": True, "underscore": True, "reverse": True, "fg": "1", "bg": "10"},
        ),
        ("38;5;196;48;5;4", {"fg": "#ff0000", "bg": "4"}),
        ("38;2;1;2;3;1", {"fg": "#010203", "bold": True}),
        ("38:2::1:2:3;48:5:16;4:3", {"fg": "#010203", "bg": "#000000", "underscore": True}),
        ("58;2;1;3;4;38;5", {}),
        ("1;31;", {}),
    ],
)
def test_styles(parameters, changes):
    assert restyled(BLANK, parameters) == BLANK._replace(**changes)


@pytest.mark.parametrize("mode", ["light", "dark"])
def test_every_colour_is_readable(mode):
    theme().set_mode(mode)
    for index in range(256):
        for parameters in (f"38;5;{index}", f"48;5;{index}", f"2;7;38;5;{index}"):
            style = restyled(BLANK, parameters)
            behind = colours.background(style)
            ink = colours.readable(colours.foreground(style), behind)
            assert colours.contrast(ink, behind) >= 4.5


def test_a_string_too_long_to_hold_is_still_hidden():
    assert text(shown("a\x1b]1337;", *["x" * 5000] * 4, "x" * 5000 + "\x1b", "\\b")) == "ab"


def test_queries_are_answered():
    screen = shown("\x1b[2;3H\x1b[6n\x1b[c\x1b]11;?\x07\x1b[18t\x1b]0;title\x07\x1b[21t")
    assert screen.answers == "\x1b[2;3R\x1b[?62;22c\x1b]11;rgb:ffff/eeee/dddd\x1b\\\x1b[8;4;10t"


def test_resizing_loses_nothing():
    lines = ["one", "a line of 日本語 that is long", "", "two", "three", "$ typed"]
    screen = shown("\r\n".join(lines))
    for rows, columns in [(2, 3), (20, 80), (1, 2), (4, 7), (5, 11)]:
        screen.resize(rows, columns)
        assert text(screen) == "\n".join(lines)
    screen.draw("!")
    assert text(screen).endswith("$ typed!")


def test_scrollback_is_bounded():
    screen = shown("".join(f"{number}\r\n" for number in range(SCROLLBACK_ROWS + 103)))
    assert text(screen).split() == [str(number) for number in range(100, SCROLLBACK_ROWS + 103)]


@pytest.mark.parametrize(
    ("output", "address"),
    [
        ("(https://a.test/b_(c)?d=e).", "https://a.test/b_(c)?d=e"),
        ("https://a.\r\ntest/login\r\n?x=1\r\nnext", "https://a.test/login?x=1"),
        ("\x1b]8;;https://a.test/\x1b\\sign in to your account\x1b]8;;\x1b\\", "https://a.test/"),
        ("\x1b]8;;file:///etc/passwd\x1b\\sign in to your account\x1b]8;;\x1b\\", None),
        ("file:///etc/passwd", None),
    ],
)
def test_links_on_their_second_row(output, address):
    link = link_at(shown(output), Position(1, 2))
    assert (link and link.address) == address


def test_no_output_breaks_the_screen():
    chance = random.Random(7)
    pieces = [*"\x1b\r\n\t\b\x07\x0e;:?>[]日\u0301x", "\x1b[", "\x1b[", "\x1b[?", "\x1b7", "\x1b8"]
    pieces += ["0", "1", "2", "3", "4", "6", "7", "1049", "99999"]
    commands = "@ABCDEFGHJKLMPSTX`abcdefghlmnrstu"
    screen = Screen(10, 4)
    interpreter = Interpreter(screen, lambda token: "#000000")
    for step in range(6000):
        interpreter.feed("".join(chance.choices(pieces, k=3)) + chance.choice(commands))
        if step % 100 == 0:
            screen.resize(chance.randint(1, 6), chance.randint(2, 12))
        assert 0 <= screen.cursor.y < screen.lines and 0 <= screen.cursor.x <= screen.columns
    interpreter.feed("\x18\x1bcwell")
    assert text(screen).endswith("well")
