"""How ids, states, times and amounts are put to people."""

import re
from datetime import UTC, datetime

from treadle.cli.terminal import Span, cyan, dim, green, red, yellow
from treadle_engine.client.blocking import Json

# Colour, cursor and title sequences, as programs put them in their output.
_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)|\(B)")
_ID_CHARS = 8
_GIST_CHARS = 100
_STATE_WORDS = {"cancelled": "stopped", "waiting": "waiting for you"}
_STATE_STYLES = {
    "succeeded": green,
    "finished": green,
    "ready": green,
    "online": green,
    "connecting": cyan,
    "offline": yellow,
    "revoked": dim,
    "passed": green,
    "answered": green,
    "proposed": yellow,
    "expired": yellow,
    "starting": cyan,
    "running": cyan,
    "working": cyan,
    "needs_you": yellow,
    "waiting": yellow,
    "signed_out": yellow,
    "interrupted": yellow,
    "uncertain": yellow,
    "held": yellow,
    "blocked": red,
    "failed": red,
    "idle": dim,
    "missing": dim,
}


def short(identifier: str) -> str:
    return identifier[:_ID_CHARS]


def spaced(name: str) -> str:
    return name.replace("_", " ")


def state(name: str) -> Span:
    words = _STATE_WORDS.get(name, spaced(name)).capitalize()
    return _STATE_STYLES.get(name, Span)(words)


def run_state(run: Json) -> Span:
    dropped = run["status"] == "cancelled" and not run["started_at"]
    return state("dropped" if dropped else run["status"])


def relayer(relayed: Json) -> str:
    """Who sent a relayed message."""
    if relayed["source"] is None:
        return "You"
    return f"From “{gist(relayed['title'] or '')}” ({short(relayed['source'])})"


def place(host: str, path: str) -> str:
    return path if host == "local" else f"{host}:{path}"


def run_ids(run: Json) -> str:
    return f"run {short(run['id'])} · thread {short(run['thread'])}"


def without_sequences(output: str) -> str:
    """A program's output as plain lines. Not for text that the user must see exactly."""
    return _SEQUENCE.sub("", output).replace("\r\n", "\n").replace("\r", "\n")


def gist(text: str) -> str:
    """The start of a text, on one line."""
    line = " ".join(text[: 10 * _GIST_CHARS].split())
    return line if len(line) <= _GIST_CHARS else line[: _GIST_CHARS - 1] + "…"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def lines_changed(added: int, removed: int) -> str:
    return f"+{added} -{removed}" if added or removed else ""


def size(amount: float) -> str:
    for unit, scale in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if amount >= scale:
            return f"{round(amount / scale, 1):g} {unit}"
    return count(int(amount), "byte")


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def between(start: str, end: str) -> str:
    return duration((datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds())


def local_time(moment: str) -> str:
    return datetime.fromisoformat(moment).astimezone().strftime("%Y-%m-%d %H:%M")


def ago(moment: str) -> str:
    then = datetime.fromisoformat(moment)
    minutes = int((datetime.now(UTC) - then).total_seconds() // 60)
    if minutes < 1:
        return "just now"
    if minutes < 60:
        return f"{minutes} min ago"
    if minutes < 24 * 60:
        return f"{minutes // 60} h ago"
    return then.astimezone().strftime("%Y-%m-%d")
