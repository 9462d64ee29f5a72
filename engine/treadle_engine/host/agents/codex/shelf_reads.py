"""Tells the commands that only read attachments. Codex reads by commands, and asks about each."""

import os
import re
import shlex
from pathlib import Path

# Words that any shell takes as they stand: nothing expands, redirects or begins another command.
_PLAIN_WORDS = re.compile(r"""(?:'[^'\\\n]*'|"[^"$`\\!\n]*"|[\w%+:,./ -])+""")
_READERS = ("cat", "head", "ls", "nl", "tail", "wc")
_OPTION = re.compile(r"-[a-zA-Z0-9]+|\+?[0-9]+|--")
_LINE_RANGE = re.compile(r"[0-9]+(,([0-9]+|\$))?p")


def only_reads(command: str, shelf: Path) -> bool:
    if not _PLAIN_WORDS.fullmatch(command):
        return False
    match shlex.split(command):
        case ["sed", "-n", lines, *paths] if _LINE_RANGE.fullmatch(lines):
            return _all_on(shelf, paths)
        case [program, *words] if program in _READERS:
            return _all_on(shelf, [word for word in words if not _OPTION.fullmatch(word)])
    return False


def _all_on(shelf: Path, paths: list[str]) -> bool:
    return bool(paths) and all(
        path.startswith("/") and Path(os.path.realpath(path)).is_relative_to(shelf)
        for path in paths
    )
