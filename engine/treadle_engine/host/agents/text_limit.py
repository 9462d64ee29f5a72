"""Stops one item's text at its limit, so that a flood cannot fill the disk."""

from treadle_engine.contracts import limits
from treadle_engine.contracts.events import TextAdded


class TextLimit:
    def __init__(self) -> None:
        self._lengths: dict[str, int] = {}

    def begin_turn(self) -> None:
        """A command that is left running stays cut off."""
        limit = limits.ITEM_TEXT_CHARS
        self._lengths = {item: length for item, length in self._lengths.items() if length > limit}

    def admit(self, event: TextAdded) -> TextAdded | None:
        before = 0 if event.replace else self._lengths.get(event.item, 0)
        self._lengths[event.item] = before + len(event.text)
        room = limits.ITEM_TEXT_CHARS - before
        if room < 0:
            return None
        if len(event.text) <= room:
            return event
        mark = f"\n\n[Cut here: Treadle keeps the first {limits.ITEM_TEXT_CHARS:,} characters.]\n"
        return event.model_copy(update={"text": event.text[:room] + mark})
