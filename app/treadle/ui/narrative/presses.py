"""Runs what buttons ask for. A second press while the first is being answered asks for nothing."""

from collections.abc import Callable, Coroutine, Hashable
from typing import Any

from PySide6.QtCore import QObject

from treadle.ui.link import EngineLink


class Presses:
    def __init__(self, link: EngineLink, owner: QObject) -> None:
        self._link = link
        self._owner = owner
        self._under_way: set[Hashable] = set()

    def answer(self, subject: Hashable, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        if subject not in self._under_way:
            self._under_way.add(subject)
            task = self._link.spawn(work(), self._owner)
            task.add_done_callback(lambda _: self._under_way.discard(subject))
