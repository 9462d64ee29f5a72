"""The rows of races."""

from typing import NamedTuple

from treadle_engine.store.table import Table


class RaceRow(NamedTuple):
    ordinal: int
    id: str
    project: str
    text: str
    winner: str | None
    started_at: float


RACES = Table("races", RaceRow)
