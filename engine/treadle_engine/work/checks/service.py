"""Checks."""

from typing import TYPE_CHECKING

from treadle_engine.contracts.evidence import Check
from treadle_engine.contracts.runs import Run
from treadle_engine.store.tables import RunRow

if TYPE_CHECKING:
    from treadle_engine.work.workshop import Workshop


class Checks:
    def __init__(self, work: "Workshop") -> None:
        self._work = work

    def of_run(self, run: RunRow) -> list[Check]:
        return []

    async def with_staleness(self, runs: list[Run]) -> list[Run]:
        return runs
