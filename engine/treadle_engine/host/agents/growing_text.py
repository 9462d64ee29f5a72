"""Text that an agent sends in pieces, as a whole again and again, or both."""

import hashlib
from typing import Literal

from treadle_engine.contracts.events import TextAdded
from treadle_engine.host.agents.adapter import Emit

Channel = Literal["message", "reasoning", "output"]

_OVERLAP_CHARS = 200


class GrowingText:
    """Emits only what is new, and holds a digest in place of the text."""

    def __init__(self, emit: Emit, item: str, channel: Channel) -> None:
        self._emit = emit
        self._item = item
        self._channel: Channel = channel
        self._digest = hashlib.sha256()
        self._tail = ""
        self.length = 0

    def add(self, text: str, *, replace: bool = False) -> None:
        if not text:
            return
        self._emit(TextAdded(item=self._item, channel=self._channel, text=text, replace=replace))
        if replace:
            self._digest, self.length = hashlib.sha256(), 0
        self._digest.update(text.encode())
        self.length += len(text)
        self._tail = (self._tail + text)[-_OVERLAP_CHARS:]

    def show(self, whole: str) -> None:
        """The text as it stands, or a window on its end. A redrawn text waits for `finish`."""
        if self._starts(whole):
            self.add(whole[self.length :])
        elif (overlap := whole.rfind(self._tail)) >= 0:
            self.add(whole[overlap + len(self._tail) :])
        self._tail = whole[-_OVERLAP_CHARS:] or self._tail

    def finish(self, whole: str) -> None:
        if self._starts(whole):
            self.add(whole[self.length :])
        else:
            self.add(whole, replace=True)

    def _starts(self, whole: str) -> bool:
        return hashlib.sha256(whole[: self.length].encode()).digest() == self._digest.digest()
