"""Lifecycle."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop


class Lifecycle:
    def __init__(self, work: "Workshop") -> None:
        self._work = work

    async def run(self) -> None: ...
