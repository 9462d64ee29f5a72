"""The engine's values, in words."""

from datetime import UTC, datetime
from pathlib import Path

from treadle.ui.kit.controls import Tone
from treadle_engine.contracts.agents import Enforcement
from treadle_engine.contracts.base import Authority
from treadle_engine.contracts.threads import ThreadStatus

AUTHORITY_NAMES: dict[Authority, str] = {
    "read-only": "Read only",
    "ask": "Ask",
    "edit": "Edit",
    "full": "Full",
}
AUTHORITY_MEANINGS: dict[Authority, str] = {
    "read-only": "Changes nothing. Commands run only in a read-only sandbox.",
    "ask": "Asks before each edit, and before commands that do more than read.",
    "edit": "Edits the workspace unasked. Asks for commands outside a sandbox.",
    "full": "Edits files and runs any command without asking.",
}
ENFORCEMENTS: dict[Enforcement, str] = {
    "sandbox": "enforced by sandbox",
    "asking": "relies on the agent asking",
    "none": "no limits",
}
THREAD_STATUSES: dict[ThreadStatus, str] = {
    "idle": "",
    "queued": "Queued",
    "working": "Working",
    "needs_you": "Needs you",
    "failed": "Failed",
}

_NAME_CHARS = 32
_SIZE_UNITS = [(10**9, "GB"), (10**6, "MB"), (10**3, "kB")]
_AGE_UNITS = [(365 * 86400, "y"), (86400, "d"), (3600, "h"), (60, "min")]


def age(moment: datetime) -> str:
    return _elapsed(moment) or "now"


def ago(moment: datetime) -> str:
    return f"{elapsed} ago" if (elapsed := _elapsed(moment)) else "just now"


def _elapsed(moment: datetime) -> str | None:
    seconds = (datetime.now(UTC) - moment).total_seconds()
    for length, unit in _AGE_UNITS:
        if seconds >= length:
            return f"{int(seconds // length)} {unit}"
    return None


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def with_and(parts: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))


def size(byte_count: int) -> str:
    for length, unit in _SIZE_UNITS:
        if byte_count >= length:
            return f"{byte_count / length:,.1f} {unit}"
    return counted(byte_count, "byte")


def clipped(text: str, most: int = _NAME_CHARS) -> str:
    """By default for a name inside a sentence or a button, which cannot give way."""
    return text if len(text) <= most else f"{text[: most - 1]}…"


def line_counts(added: int, removed: int) -> list[tuple[str, Tone]]:
    """`+n` and `−n` where they are not zero, each with its colour token."""
    counts: list[tuple[int, str, Tone]] = [(added, "+", "success"), (removed, "−", "danger")]
    return [(f"{sign}{count:,}", token) for count, sign, token in counts if count]


def key_names(shortcut: str) -> str:
    """As the keys are labelled."""
    return shortcut.replace("Return", "Enter").replace("Pg", "Page ")


def short_path(path: str) -> str:
    if Path(path).is_relative_to(Path.home()):
        return str("~" / Path(path).relative_to(Path.home()))
    return path
