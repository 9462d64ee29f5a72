"""Keeps a route's key out of what an agent says."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from treadle_engine.contracts.events import (
    AgentEvent,
    AgentExited,
    ApprovalAsked,
    QuestionAsked,
    TextAdded,
    ToolUpdated,
    TurnEnded,
)

MARK = "[key hidden]"
# A shorter one is a stand-in such as `none`, and hiding it would garble ordinary words.
_SHORTEST_KEY = 8


class Redactor:
    def __init__(self, key: str | None) -> None:
        self.key = key if key and len(key) >= _SHORTEST_KEY else ""

    def text(self, text: str) -> str:
        return text.replace(self.key, MARK) if self.key else text

    def tail(self, text: str) -> str:
        """For the end of a longer text, which may begin in the middle of the key."""
        for start in range(1, len(self.key) - _SHORTEST_KEY // 2):
            if text.startswith(self.key[start:]):
                return self.text(self.key[:start] + text)
        return self.text(text)

    def json(self, value: Any) -> Any:
        if not self.key:
            return value
        if isinstance(value, dict):
            return {self.text(name): self.json(inner) for name, inner in value.items()}
        if isinstance(value, list):
            return [self.json(inner) for inner in value]
        return self.text(value) if isinstance(value, str) else value

    def beginning_at_end(self, text: str) -> int:
        """How many of the last characters could be the first of the key."""
        lengths = range(min(len(text), len(self.key) - 1), 0, -1)
        return next((length for length in lengths if text.endswith(self.key[:length])), 0)


@dataclass
class _Doubt:
    """The end of a text so far, which may turn out to begin the key."""

    last: TextAdded
    text: str
    shown: int
    """How much of it has been let through, because the text seemed to have ended."""


class StreamRedactor:
    """For a key that is split over the pieces of a text."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._doubts: dict[tuple[str, str], _Doubt] = {}

    def filter(self, event: AgentEvent) -> Iterator[AgentEvent]:
        if not self._redactor.key:
            yield event
            return
        for doubt in self._doubts.values():
            if doubt.shown < len(doubt.text) and _ends(event, doubt.last):
                rest, doubt.shown = doubt.text[doubt.shown :], len(doubt.text)
                yield doubt.last.model_copy(update={"text": rest, "replace": False})
        if isinstance(event, TurnEnded):
            self._doubts.clear()
        if not isinstance(event, TextAdded):
            yield event
        elif (text := self._safe_part(event)) or event.replace:
            yield event.model_copy(update={"text": text})

    def _safe_part(self, event: TextAdded) -> str:
        stream, key = (event.item, event.channel), self._redactor.key
        doubt = self._doubts.pop(stream, None)
        text, shown = event.text, 0
        if doubt is not None and not event.replace:
            text, shown = doubt.text + text, doubt.shown
        if 0 <= (found := text.find(key)) < shown:
            text, shown = text[found:], 0
        text = self._redactor.text(text)
        safe = len(text) - self._redactor.beginning_at_end(text)
        if safe < len(text):
            self._doubts[stream] = _Doubt(event, text[safe:], max(0, shown - safe))
        return text[shown:safe]


def _ends(event: AgentEvent, text: TextAdded) -> bool:
    """Whether the event makes it likely that no more of this text will come."""
    if isinstance(event, TurnEnded | AgentExited):
        return True
    if text.channel == "output":
        is_final = isinstance(event, ToolUpdated) and event.status not in (None, "running")
        return is_final and getattr(event, "item", None) == text.item
    if isinstance(event, TextAdded):
        return event.channel != "output" and event.item != text.item
    return isinstance(event, ToolUpdated | ApprovalAsked | QuestionAsked)
