"""What a terminal sends for a key or a paste."""

import re
import sys

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

_Key = Qt.Key
_Modifier = Qt.KeyboardModifier
# On macOS, Qt calls the Command key Control, and the Control key Meta.
_CONTROL, _COMMAND = (
    (_Modifier.MetaModifier, _Modifier.ControlModifier)
    if sys.platform == "darwin"
    else (_Modifier.ControlModifier, _Modifier.MetaModifier)
)

_CURSOR_KEYS: dict[int, str] = {
    _Key.Key_Up: "A",
    _Key.Key_Down: "B",
    _Key.Key_Right: "C",
    _Key.Key_Left: "D",
    _Key.Key_End: "F",
    _Key.Key_Home: "H",
}
_FIRST_FUNCTION_KEYS = {_Key.Key_F1 + index: letter for index, letter in enumerate("PQRS")}
_NUMBERED_KEYS: dict[int, int] = {
    _Key.Key_Insert: 2,
    _Key.Key_Delete: 3,
    _Key.Key_PageUp: 5,
    _Key.Key_PageDown: 6,
    **{_Key.Key_F5 + index: code for index, code in enumerate((15, 17, 18, 19, 20, 21, 23, 24))},
}
_PLAIN_KEYS: dict[int, str] = {
    _Key.Key_Return: "\r",
    _Key.Key_Enter: "\r",
    _Key.Key_Backspace: "\x7f",
    _Key.Key_Escape: "\x1b",
    _Key.Key_Tab: "\t",
    _Key.Key_Backtab: "\x1b[Z",
}
_CONTROL_KEYS: dict[int, str] = {
    **{key: chr(key - _Key.Key_At) for key in range(_Key.Key_At, _Key.Key_Underscore + 1)},
    _Key.Key_Space: "\x00",
    _Key.Key_Slash: "\x1f",
    _Key.Key_Backspace: "\x08",
    _Key.Key_Return: "\r",
    _Key.Key_Enter: "\r",
}
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def key_text(event: QKeyEvent, application_cursor: bool) -> str:
    """Empty for a key that is left to the window."""
    key, modifiers = event.key(), event.modifiers()
    shift = bool(modifiers & _Modifier.ShiftModifier)
    alt = bool(modifiers & _Modifier.AltModifier)
    control = bool(modifiers & _CONTROL)
    if modifiers & _COMMAND or (control and _is_for_window(key, shift)):
        return ""
    held = 1 + shift + 2 * alt + 4 * control
    if letter := _CURSOR_KEYS.get(key) or _FIRST_FUNCTION_KEYS.get(key):
        if held > 1:
            return f"\x1b[1;{held}{letter}"
        return (
            f"\x1b[{letter}" if key in _CURSOR_KEYS and not application_cursor else f"\x1bO{letter}"
        )
    if number := _NUMBERED_KEYS.get(key):
        return f"\x1b[{number};{held}~" if held > 1 else f"\x1b[{number}~"
    text = _control_text(event) if control else _PLAIN_KEYS.get(key, event.text())
    return f"\x1b{text}" if alt and text else text


def pasted_text(text: str, bracketed: bool) -> str:
    """With no control characters, a paste can neither end its brackets nor press keys."""
    text = re.sub(r"\r?\n", "\r", _CONTROL_CHARACTERS.sub("", text))
    return f"\x1b[200~{text}\x1b[201~" if bracketed and text else text


def _is_for_window(key: int, shift: bool) -> bool:
    return key in (_Key.Key_PageUp, _Key.Key_PageDown) or (
        shift and _Key.Key_A <= key <= _Key.Key_Z
    )


def _control_text(event: QKeyEvent) -> str:
    # On a layout with no Latin letters, only the event's text tells which control key it is.
    return _CONTROL_KEYS.get(event.key(), event.text() if event.text() < " " else "")
