"""Splits a program's output into text and sequences, and applies them to a screen.

pyte's own stream prints the sequences that it does not know, and misreads or raises on others
that today's programs send. Its tables of what each sequence means are used as they are.
"""

import re
from collections.abc import Callable

from pyte import Stream, modes

from treadle.ui.terminal.screen import Screen
from treadle.ui.terminal.styles import restyled

_TOKEN = re.compile(
    r"""(?P<text>[^\x00-\x1f\x7f-\x9f]+)
    | (?P<control>[^\x1b])
    | \x1b\[ (?P<prefix>[<=>?]?) (?P<parameters>[0-9:;]{0,256}) (?P<command>[ -/]*[@-~])
    | \x1b (?P<string>[\]PX^_] [^\x07\x18\x1a\x1b]*) (?:\x1b\\ | [\x07\x18\x1a] | (?=\x1b.))
    | (?P<unfinished>\x1b (?:\[[ -?]* | [\]PX^_][^\x1b]*\x1b? | [ -/]*) \Z)
    | \x1b\[ [ -?]* [@-~]?
    | \x1b (?P<escape>[ -/]*[0-~])?
    """,
    re.VERBOSE | re.DOTALL,
)
_SEQUENCE_CHARS = 8192
_IGNORED_STRING = "\x1bX"
_LARGEST_PARAMETER = 2000

_ESCAPES = {**Stream.escape, "E": "next_line"}
_COMMANDS = {
    **Stream.csi,
    "S": "scroll_up",
    "T": "scroll_down",
    "`": "cursor_to_column",
    "b": "repeat_character",
}
_TWO_PARAMETERS = {"H", "f", "r"}
_FIXED_ANSWERS = {
    "c": "\x1b[?62;22c",
    "0c": "\x1b[?62;22c",
    ">c": "\x1b[>1;10;0c",
    ">0c": "\x1b[>1;10;0c",
    "5n": "\x1b[0n",
}
_COLOUR_QUERIES = {"10": "text", "11": "canvas"}


class Interpreter:
    def __init__(self, screen: Screen, colour_of: Callable[[str], str]) -> None:
        """`colour_of` gives a theme token's `#rrggbb`, for a program that asks."""
        self._screen = screen
        self._colour_of = colour_of
        self._controls = {code: getattr(screen, name) for code, name in Stream.basic.items()}
        self._unfinished = ""
        self._answers: list[str] = []

    def feed(self, output: str) -> str:
        """Returns the answers to the queries in it."""
        output, self._unfinished = self._unfinished + output, ""
        for token in _TOKEN.finditer(output):
            match token.lastgroup:
                case "text":
                    self._screen.draw(token[0])
                case "control" if token[0] in self._controls:
                    self._controls[token[0]]()
                case "command":
                    self._command(token["prefix"], token["parameters"], token["command"])
                case "string":
                    self._string(token["string"])
                case "escape":
                    self._escape(token["escape"])
                case "unfinished":
                    self._hold(token[0])
        answers, self._answers = self._answers, []
        return "".join(answers)

    def _hold(self, start: str) -> None:
        self._unfinished = start if len(start) <= _SEQUENCE_CHARS else _IGNORED_STRING + start[-1]

    def _command(self, prefix: str, parameters: str, command: str) -> None:
        screen = self._screen
        if command == "m" and not prefix:
            screen.cursor.attrs = restyled(screen.cursor.attrs, parameters)
            return
        numbers = [int(number or 0) for number in re.split("[;:]", parameters)]
        if command in ("c", "n", "t"):
            self._answers.append(self._answer(prefix + parameters + command))
        elif command in ("h", "l") and prefix in ("", "?"):
            getattr(screen, _COMMANDS[command])(*numbers, private=bool(prefix))
        elif prefix:
            return
        elif command == "s":
            screen.save_cursor()
        elif command == "u":
            screen.restore_cursor()
        elif command == "d":
            screen.cursor_position(numbers[0], screen.cursor.x + 1)
        elif command in _COMMANDS:
            taken = numbers[: 2 if command in _TWO_PARAMETERS else 1]
            getattr(screen, _COMMANDS[command])(*(min(n, _LARGEST_PARAMETER) for n in taken))

    def _answer(self, query: str) -> str:
        screen = self._screen
        if query == "6n":
            origin = screen.margins.top if screen.margins and modes.DECOM in screen.mode else 0
            return f"\x1b[{screen.cursor.y - origin + 1};{screen.cursor_at.column + 1}R"
        if query == "18t":
            return f"\x1b[8;{screen.lines};{screen.columns}t"
        return _FIXED_ANSWERS.get(query, "")

    def _string(self, string: str) -> None:
        """A program cannot reach the clipboard, or have its own text typed back to it."""
        kind, (code, _, argument) = string[0], string[1:].partition(";")
        if kind != "]":
            return
        if code == "8":
            self._screen.link = argument.partition(";")[2]
        elif code in _COLOUR_QUERIES and argument == "?":
            colour = self._colour_of(_COLOUR_QUERIES[code])
            channels = "/".join(colour[start : start + 2] * 2 for start in (1, 3, 5))
            self._answers.append(f"\x1b]{code};rgb:{channels}\x1b\\")

    def _escape(self, escape: str) -> None:
        if escape in _ESCAPES:
            getattr(self._screen, _ESCAPES[escape])()
        elif escape[0] in "()":
            self._screen.define_charset(escape[1:], mode=escape[0])
