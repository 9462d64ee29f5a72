"""Keeps a route's key and the agent's own token out of what an agent says."""

import re
from collections.abc import Iterable, Iterator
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
_SHORT_ESCAPES = re.compile(r'["\\/\b\f\n\r\t]')


class Redactor:
    def __init__(self, key: str | None, tokens: Iterable[str] = ()) -> None:
        self._route_key = key or ""
        self.keys = [each for each in (self._route_key, *tokens) if len(each) >= _SHORTEST_KEY]
        # However JSON spells a key, it has the key's longest plain stretch or an escape by number.
        plain = [max(_SHORT_ESCAPES.split(key), key=len) for key in self.keys]
        self._signs = [b"\\u", *(each.encode(errors="replace") for each in plain)] if plain else []

    def may_be_in(self, json_line: bytes) -> bool:
        return any(map(json_line.__contains__, self._signs))

    def text(self, text: str) -> str:
        for key in self.keys:
            text = text.replace(key, MARK)
        return text

    def tail(self, text: str) -> str:
        """For the end of a longer text, which may begin in the middle of a key."""
        for key in self.keys:
            for start in range(1, len(key) - _SHORTEST_KEY // 2):
                if text.startswith(key[start:]):
                    return self.text(key[:start] + text)
        return self.text(text)

    def json(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.text(name): self.json(inner) for name, inner in value.items()}
        if isinstance(value, list):
            return [self.json(inner) for inner in value]
        return self.text(value) if isinstance(value, str) else value

    def beginning_at_end(self, text: str) -> int:
        """How many of the last characters could be the first of a key."""
        return max(_overlap(text, key) for key in self.keys)

    def may_show(self, beginning: str) -> bool:
        """Every agent has a token, so holding back its first letters would stall ordinary text."""
        return len(beginning) < _SHORTEST_KEY and not self._route_key.startswith(beginning)


def _overlap(text: str, key: str) -> int:
    start = max(0, len(text) - len(key) + 1)
    while (start := text.find(key[0], start)) >= 0:
        if key.startswith(text[start:]):
            return len(text) - start
        start += 1
    return 0


@dataclass
class _Doubt:
    """The end of a text so far, which may turn out to begin the key."""

    last: TextAdded
    text: str
    shown: int
    """How much of it has been let through, being harmless or because the text seemed to end."""


class StreamRedactor:
    """For a key that is split over the pieces of a text."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._doubts: dict[tuple[str, str], _Doubt] = {}

    def filter(self, event: AgentEvent) -> Iterator[AgentEvent]:
        if not self._redactor.keys:
            yield event
            return
        for doubt in self._doubts.values():
            if doubt.shown < len(doubt.text) and _ends(event, doubt.last):
                rest, doubt.shown = doubt.text[doubt.shown :], len(doubt.text)
                yield doubt.last.model_copy(update={"text": rest, "replace": False})
        if not isinstance(event, TextAdded):
            if isinstance(event, TurnEnded):
                self._doubts.clear()
            yield event
        elif (text := self._safe_part(event)) == event.text:
            yield event
        elif text or event.replace:
            yield event.model_copy(update={"text": text})

    def _safe_part(self, event: TextAdded) -> str:
        stream = (event.item, event.channel)
        doubt = self._doubts.pop(stream, None)
        text, shown = event.text, 0
        if doubt is not None and not event.replace:
            text, shown = doubt.text + text, doubt.shown
        for key in self._redactor.keys:
            if 0 <= (found := text.find(key)) < shown:
                text, shown = text[found:], 0
        text = self._redactor.text(text)
        safe = len(text) - self._redactor.beginning_at_end(text)
        end = len(text) if self._redactor.may_show(text[safe:]) else safe
        if safe < len(text):
            self._doubts[stream] = _Doubt(event, text[safe:], max(shown, end, safe) - safe)
        return text[shown:end]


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
