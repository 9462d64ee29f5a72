"""The text of `.treadle.toml`: what it says, where it is wrong, and how to add to it."""

import difflib
import re
import tomllib
from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache
from itertools import zip_longest
from typing import Any, NamedTuple

from treadle_engine.contracts import limits
from treadle_engine.contracts.checks import CONFIG_FILE
from treadle_engine.contracts.errors import Code, TreadleError

_TABLES = {"checks": None, "worktree": ["setup"], "limits": ["check_seconds"]}
_LONGEST_SECONDS = 24 * 60 * 60
_POSITION = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)$")
_LINES_TRIED = 200
_NO_CLOSING_QUOTE = "a closing quote is missing"
# It comes with text that is pasted from a page, looks like a space, and parts no words.
_NO_BREAK_SPACE = "\N{NO-BREAK SPACE}"
_RETYPE_SPACE = "there is a no-break space here. Type a plain space in its place"
_PLAIN_WORDS = {
    "Invalid statement": 'expected a [heading], a name = "command" or a # comment',
    "Found invalid character '\\r'": "lines end with a bare CR. Save the file with LF or CRLF",
    "Invalid value": 'a command goes in straight quotes, such as "make"',
    "Cannot overwrite a value": "this name is given twice",
    "Unescaped '\\' in a string": "a backslash is written twice, or inside single quotes",
    "Unterminated string": _NO_CLOSING_QUOTE,
    "Illegal character '\\n'": _NO_CLOSING_QUOTE,
    "Found invalid character '\\n'": _NO_CLOSING_QUOTE,
    'Expected "\'"': _NO_CLOSING_QUOTE,
    "Expected \"'''\"": _NO_CLOSING_QUOTE,
}


class ParsedConfig(NamedTuple):
    checks: dict[str, str] = {}
    setup: str | None = None
    check_seconds: int = limits.CHECK_SECONDS
    problem: str | None = None


class _MistakeError(Exception):
    def __init__(self, why: str, *keys: str) -> None:
        self.why = why
        self.keys = keys


@lru_cache(maxsize=64)
def parse(text: str) -> ParsedConfig:
    """A file with a mistake anywhere gives no command at all."""
    try:
        return _parse(text)
    except (ValueError, RecursionError):
        return ParsedConfig(problem=f"{CONFIG_FILE} holds a value that is too long or too deep.")


def _parse(text: str) -> ParsedConfig:
    try:
        return _validated(tomllib.loads(text))
    except _MistakeError as mistake:
        line, why = _line_of(text, mistake.keys), mistake.why
    except tomllib.TOMLDecodeError as error:
        line, why = _explain(text, str(error))
    return ParsedConfig(problem=f"{CONFIG_FILE}, line {line}: {why}")


def with_checks(text: str, checks: dict[str, str]) -> str:
    """Comments, order and line endings stay as the user has them."""
    import tomlkit.items

    present = parse(text).checks
    document = tomlkit.parse(text.replace("\r\n", "\n"))
    table = document.setdefault("checks", tomlkit.table())
    # The comments that close a table are mostly about the next one.
    closing = []
    while isinstance(table, tomlkit.items.Table) and table and table.value.body[-1][0] is None:
        closing.append(table.value.body.pop())
    for name, command in checks.items():
        if name not in present:
            table[name] = command
        elif present[name] != command:
            message = f"There is a check “{name}” already. Choose another name, or edit the file."
            raise TreadleError(Code.CONFLICT, message)
    for _, remark in reversed(closing):
        table.add(remark)
    changed = tomlkit.dumps(document).replace("\n", "\r\n" if "\r\n" in text else "\n")
    if len(changed.encode()) > limits.CONFIG_BYTES:
        message = f"{CONFIG_FILE} would be over the limit of {limits.CONFIG_BYTES // 1024} KiB."
        raise TreadleError(Code.LIMIT, message)
    if problem := parse(changed).problem:
        raise TreadleError(Code.INVALID, f"Nothing was added: {problem.partition(': ')[2]}")
    return changed


def _validated(document: dict[str, Any]) -> ParsedConfig:
    for name, table in document.items():
        if name not in _TABLES:
            raise _MistakeError(_unknown(name, [f"[{each}]" for each in _TABLES]), name)
        if not isinstance(table, dict):
            raise _MistakeError(f"“{name}” must be a table, headed [{name}].", name)
        for key in table:
            if (known := _TABLES[name]) and key not in known:
                raise _MistakeError(_unknown(key, known), name, key)
    checks = document.get("checks", {})
    for number, (name, command) in enumerate(checks.items(), start=1):
        if number > limits.CHECKS:
            raise _MistakeError(f"there can be at most {limits.CHECKS} checks.", "checks", name)
        if not (name and name == name.strip() and name.isprintable()):
            why = "a check's name must be plain text, with no space at either end."
            raise _MistakeError(why, "checks", name)
        if len(name) > limits.NAME_CHARS:
            why = f"a check's name can have at most {limits.NAME_CHARS} characters."
            raise _MistakeError(why, "checks", name)
        _require_command(command, "checks", name)
    setup = document.get("worktree", {}).get("setup")
    if setup is not None:
        _require_command(setup, "worktree", "setup")
    seconds = document.get("limits", {}).get("check_seconds", limits.CHECK_SECONDS)
    if type(seconds) is not int or not 1 <= seconds <= _LONGEST_SECONDS:
        why = f"“check_seconds” must be a whole number from 1 to {_LONGEST_SECONDS}, unquoted."
        raise _MistakeError(why, "limits", "check_seconds")
    return ParsedConfig(checks, setup, seconds)


def _require_command(value: object, table: str, key: str) -> None:
    if not isinstance(value, str):
        raise _MistakeError(f'“{key}” must be a command in quotes, such as "make".', table, key)
    if not value.strip():
        raise _MistakeError(f"the command of “{key}” is empty.", table, key)
    if _NO_BREAK_SPACE in value:
        raise _MistakeError(f"{_RETYPE_SPACE}.", table, key)
    if "\0" in value:
        raise _MistakeError(f"the command of “{key}” holds a NUL character.", table, key)


def _unknown(key: str, known: Collection[str]) -> str:
    if close := difflib.get_close_matches(key.lower(), known, n=1):
        return f"“{key}” is not known. Did you mean {close[0]}?"
    return f"“{key}” is not known. What can stand here: {', '.join(known)}."


def _explain(text: str, error: str) -> tuple[int, str]:
    position = _POSITION.search(error)
    line = int(position[1]) if position and position[1] else _line_left_open(text)
    if _NO_BREAK_SPACE in text.split("\n")[line - 1]:
        return line, f"{_RETYPE_SPACE}."
    why = _POSITION.sub("", error)
    why = _PLAIN_WORDS.get(why, why[:1].lower() + why[1:])
    return line, f"{why}."


def _line_left_open(text: str) -> int:
    """The parser notices only at the file's end, so go back until what comes before is whole."""
    lines = text.split("\n")
    starts = [index for index, line in enumerate(lines) if line.strip()]
    for index in reversed(starts[-_LINES_TRIED:]):
        with suppress(tomllib.TOMLDecodeError):
            tomllib.loads("\n".join([*lines[:index], ""]))
            return index + 1
    return len(lines)


def _line_of(text: str, keys: tuple[str, ...]) -> int:
    """No parser gives a key's position, but the first line that goes with the key is its own."""
    import tomlkit

    holder: Any = (document := tomlkit.parse(text))
    for key in keys[:-1]:
        holder = holder[key]
    del holder[keys[-1]]
    pairs = zip_longest(text.split("\n"), tomlkit.dumps(document).split("\n"))
    return next((number for number, (old, new) in enumerate(pairs, start=1) if old != new), 1)
