"""Text from agents and programs, with nothing left in it that acts or hides."""

import re
import unicodedata
from collections.abc import Iterator

_ESCAPE_SEQUENCE = re.compile(
    r"""\x1b(?:
        \[ [0-?]* [ -/]* (?:[@-~]|\Z)
      | [\]PX^_] [^\x07\x1b\n]* (?:\x07|\x1b\\)?
      | [ -/]* [0-~]
    )""",
    re.VERBOSE,
)
# The last two are how Qt marks the start and end of a frame within a document.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffc\ufdd0\ufdd1]")
_NOT_PLAIN_ASCII = re.compile(r"[^\t\n -~]")
_DRAWS_NOTHING = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\ufffc"
    "\U000e0100-\U000e01ef]"
)


def without_escapes(text: str) -> str:
    """What a terminal would leave on screen, less its colours."""
    text = _ESCAPE_SEQUENCE.sub("", text)
    if "\r" in text:
        # A progress bar redraws its line, and only the last drawing stays.
        text = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
    return _CONTROL.sub("", text)


def without_controls(text: str) -> str:
    return _CONTROL.sub("", _ESCAPE_SEQUENCE.sub("", text.replace("\r\n", "\n")))


def hidden_characters(text: str) -> Iterator[tuple[int, str]]:
    """The place and a name of each character that hides itself or reorders its neighbours."""
    for match in _NOT_PLAIN_ASCII.finditer(text):
        if _is_hidden(match[0]):
            yield match.start(), _name(match[0])


def spelled_out(text: str) -> str:
    return _NOT_PLAIN_ASCII.sub(lambda at: _name(at[0]) if _is_hidden(at[0]) else at[0], text)


def _name(character: str) -> str:
    return "⟨CR⟩" if character == "\r" else f"⟨U+{ord(character):04X}⟩"


def _is_hidden(character: str) -> bool:
    return unicodedata.category(character)[0] in "CZ" or bool(_DRAWS_NOTHING.match(character))
