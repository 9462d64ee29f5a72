"""Mail."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop


class Mail:
    def __init__(self, work: "Workshop") -> None:
        self._work = work

    def recover(self) -> None:
        """At the start, before any call."""

    async def run(self) -> None: ...
