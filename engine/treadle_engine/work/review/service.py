"""Review."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop


class Review:
    def __init__(self, work: "Workshop") -> None:
        self._work = work
