"""Fits what was said to what a reader may get: redacted first, then cut."""

from collections.abc import Collection, Iterable
from itertools import islice
from typing import NamedTuple

from treadle_engine.contracts import limits
from treadle_engine.contracts.relay_models import ProjectedMessage
from treadle_engine.threads.secrets import redact
from treadle_engine.threads.wording import one_line

CUT_MARK = "\n[The rest was cut.]"
START_MARK = "[The start was cut.]\n"
# Enough to know a secret that crosses the cut.
_LOOK_AHEAD = 8 * 1024


class SafeText(NamedTuple):
    text: str
    cut: bool
    redacted: bool


def needed_chars(limit: int = limits.RELAY_CHARS) -> int:
    """How much of a text is looked at, so that no more need be fetched."""
    return limit + _LOOK_AHEAD


def safe_text(text: str, known_keys: Collection[str], limit: int = limits.RELAY_CHARS) -> SafeText:
    """At most `limit` characters, the mark of a cut included."""
    shown, redacted = redact(text[: needed_chars(limit)], known_keys, end=limit)
    if len(text) <= limit and len(shown) <= limit:
        return SafeText(shown, False, redacted)
    return SafeText(shown[: limit - len(CUT_MARK)] + CUT_MARK, True, redacted)


def safe_end(text: str, known_keys: Collection[str], limit: int) -> SafeText:
    """The same for its end, where an agent sums up."""
    end = text[-needed_chars(limit) :]
    shown, redacted = redact(end, known_keys, start=max(0, len(end) - limit))
    if len(text) <= limit and len(shown) <= limit:
        return SafeText(shown, False, redacted)
    return SafeText(START_MARK + shown[len(START_MARK) - limit :], True, redacted)


def safe_title(title: str, known_keys: Collection[str]) -> str:
    shown, _ = redact(title[: needed_chars(limits.NAME_CHARS)], known_keys, end=limits.NAME_CHARS)
    return one_line(shown, limits.NAME_CHARS)


def fit_page(
    newest_first: Iterable[ProjectedMessage], known_keys: Collection[str], limit: int
) -> list[ProjectedMessage]:
    """The newest messages that fit one page, oldest first. One always fits."""
    page, room = [], limits.RELAY_READ_CHARS
    for message in islice(newest_first, min(limit, limits.RELAY_READ_MESSAGES)):
        safe = safe_text(message.text, known_keys)
        room -= len(safe.text)
        if room < 0:
            break
        page.append(message.model_copy(update=safe._asdict()))
    return page[::-1]
