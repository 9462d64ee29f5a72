"""File names are bytes, and models hold text. The way between them loses nothing."""

import re

_ESCAPE = re.compile(rb"\\x([0-9a-f]{2})")


def to_text(name: bytes) -> str:
    r"""Spell bytes that are not UTF-8 as `\xe9`, and a backslash that would read so as `\x5c`."""
    return _ESCAPE.sub(rb"\\x5cx\1", name).decode(errors="backslashreplace")


def to_bytes(name: str) -> bytes:
    return _ESCAPE.sub(lambda escape: bytes([int(escape[1], 16)]), name.encode())


def is_inside(name: bytes) -> bool:
    """Whether this is a plain relative path, as a snapshot holds them."""
    return b"\0" not in name and {b"", b".", b".."}.isdisjoint(name.split(b"/"))


def parents(name: bytes) -> list[bytes]:
    """The folders above a relative path, nearest first."""
    found = []
    while name := name.rpartition(b"/")[0]:
        found.append(name)
    return found


def before_set_aside(path: bytes) -> bytes:
    """A merge moves a file that clashes with a folder or a link to `PATH~COMMIT`."""
    return re.sub(rb"~[0-9a-f]{40,64}$", b"", path)
